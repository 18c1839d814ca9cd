// What the host provides. The records are those of layouts.rs.

struct DrawRecord {
    normal_matrix: mat3x3f,
    tangent_matrix: mat3x3f,
    tint: vec3f,
    first_id: u32,
    handedness: f32,
}

struct LightRecord {
    eye_position: vec3f,
    has_position: u32,
    toward: vec3f,
    inverse_range_squared: f32,
    intensity: vec3f,
    softness: f32,
    cone: vec2f,
}

struct ViewRecord {
    eye_from_clip: mat4x4f,
    output_from_world: mat3x3f,
    toward_camera: vec3f,
    light_count: u32,
    lit: u32,
    tonemap: u32,
    width: u32,
    opacity: f32,
    wire_color: vec3f,
    wire_width: f32,
    up: vec3f,
    exposure: f32,
    inverse_size: vec2f,
    sky_strength: f32,
    lights: array<LightRecord>,
}

struct TextureRecord {
    u_row: vec3f,
    uv_set: u32,
    v_row: vec3f,
    present: u32,
}

struct MaterialRecord {
    base_color: vec4f,
    emissive: vec3f,
    metallic: f32,
    roughness: f32,
    normal_scale: f32,
    occlusion_strength: f32,
    cutoff: f32,
    unlit: u32,
    keeps_alpha: u32,
    base_wrap: vec2u,
    base_filters: vec4u,
    textures: array<TextureRecord, 5>,
}

const BASE = 0;
const METAL_ROUGH = 1;
const NORMAL = 2;
const OCCLUSION = 3;
const EMISSIVE = 4;

// The instance index of a draw call is the draw's place in the scene.
@group(0) @binding(0) var<storage> draws: array<DrawRecord>;

@group(1) @binding(0) var<storage> clip_from_model: array<mat4x4f>;
@group(1) @binding(1) var<storage> view: ViewRecord;

@group(2) @binding(0) var<uniform> material: MaterialRecord;
@group(2) @binding(1) var base_texture: texture_2d<f32>;
@group(2) @binding(2) var base_sampler: sampler;
@group(2) @binding(3) var metal_rough_texture: texture_2d<f32>;
@group(2) @binding(4) var metal_rough_sampler: sampler;
@group(2) @binding(5) var normal_texture: texture_2d<f32>;
@group(2) @binding(6) var normal_sampler: sampler;
@group(2) @binding(7) var occlusion_texture: texture_2d<f32>;
@group(2) @binding(8) var occlusion_sampler: sampler;
@group(2) @binding(9) var emissive_texture: texture_2d<f32>;
@group(2) @binding(10) var emissive_sampler: sampler;

@group(3) @binding(0) var<storage, read_write> counts: array<atomic<u32>>;
