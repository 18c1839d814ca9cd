//! The parts of glTF's JSON that are read. Whatever else a file holds is skipped.

use std::collections::HashMap;

use serde::Deserialize;

use crate::json::{Optional, Whole, finite_or_absent};

/// Declares JSON objects whose keys are in camel case and may be left out.
macro_rules! objects {
    ($($name:ident { $($(#[$note:meta])* $field:ident: $type:ty,)* })*) => {$(
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "camelCase", expecting = "an object")]
        pub struct $name { $($(#[$note])* pub $field: $type,)* }
    )*};
}

/// Accessors by attribute name.
pub type Attributes = HashMap<String, Whole>;

objects! {
    Preamble {
        asset: Option<Asset>,
    }
    Document {
        asset: Option<Asset>,
        extensions_used: Vec<String>,
        extensions_required: Vec<String>,
        extensions: DocumentExtensions,
        scene: Option<Whole>,
        scenes: Vec<Scene>,
        nodes: Vec<Node>,
        meshes: Vec<Mesh>,
        skins: Vec<Skin>,
        animations: Vec<Animation>,
        cameras: Vec<Camera>,
        accessors: Vec<Accessor>,
        buffer_views: Vec<BufferView>,
        buffers: Vec<Buffer>,
        materials: Vec<Material>,
        textures: Vec<Texture>,
        samplers: Vec<Sampler>,
        images: Vec<Image>,
    }
    Asset {
        version: serde_json::Value,
        min_version: Option<String>,
    }
    DocumentExtensions {
        #[serde(rename = "KHR_lights_punctual")]
        punctual: Lights,
        #[serde(rename = "KHR_materials_variants")]
        variants: Optional<Variants>,
    }
    Variants {
        variants: Vec<Variant>,
    }
    Variant {
        name: String,
    }

    Scene {
        name: Option<String>,
        nodes: Vec<Whole>,
    }
    Node {
        name: Option<String>,
        children: Vec<Whole>,
        matrix: Option<[f64; 16]>,
        translation: Option<[f64; 3]>,
        rotation: Option<[f64; 4]>,
        scale: Option<[f64; 3]>,
        weights: Option<Vec<f32>>,
        mesh: Option<Whole>,
        skin: Option<Whole>,
        camera: Option<Whole>,
        extensions: NodeExtensions,
    }
    NodeExtensions {
        #[serde(rename = "KHR_lights_punctual")]
        punctual: NodeLight,
        #[serde(rename = "EXT_mesh_gpu_instancing")]
        instancing: Instancing,
        #[serde(rename = "KHR_node_visibility")]
        visibility: Visibility,
    }
    NodeLight {
        light: Option<Whole>,
    }
    Instancing {
        attributes: Attributes,
    }
    Visibility {
        visible: Option<bool>,
    }

    Mesh {
        name: Option<String>,
        primitives: Vec<Primitive>,
        weights: Vec<f32>,
    }
    Primitive {
        attributes: Attributes,
        indices: Option<Whole>,
        material: Option<Whole>,
        mode: Option<Whole>,
        targets: Vec<Attributes>,
        extensions: PrimitiveExtensions,
    }
    PrimitiveExtensions {
        #[serde(rename = "KHR_draco_mesh_compression")]
        draco: Option<Draco>,
        #[serde(rename = "KHR_materials_variants")]
        variants: Optional<Mappings>,
    }
    Mappings {
        mappings: Vec<Mapping>,
    }
    Mapping {
        material: Option<Whole>,
        variants: Vec<Whole>,
    }
    Draco {
        buffer_view: Whole,
        attributes: Attributes,
    }
    Skin {
        joints: Vec<Whole>,
        inverse_bind_matrices: Option<Whole>,
    }

    Animation {
        name: Option<String>,
        channels: Vec<Channel>,
        samplers: Vec<Curve>,
    }
    Channel {
        sampler: Whole,
        target: Target,
    }
    Target {
        node: Option<Whole>,
        path: String,
    }
    Curve {
        input: Whole,
        output: Whole,
        interpolation: String,
    }

    Camera {
        name: Option<String>,
        #[serde(rename = "type")]
        kind: String,
        perspective: Option<Frustum>,
        orthographic: Option<Frustum>,
    }
    Frustum {
        yfov: f64,
        ymag: f64,
        znear: f64,
        #[serde(deserialize_with = "finite_or_absent")]
        zfar: Option<f64>,
    }
    Lights {
        lights: Vec<Light>,
    }
    Light {
        #[serde(rename = "type")]
        kind: String,
        color: Option<[f32; 3]>,
        intensity: Option<f32>,
        #[serde(deserialize_with = "finite_or_absent")]
        range: Option<f32>,
        spot: Spot,
    }
    Spot {
        inner_cone_angle: f32,
        outer_cone_angle: Option<f32>,
    }

    Accessor {
        buffer_view: Option<Whole>,
        byte_offset: Whole,
        component_type: Whole,
        normalized: bool,
        count: Whole,
        #[serde(rename = "type")]
        shape: String,
        sparse: Option<Sparse>,
    }
    Sparse {
        count: Whole,
        indices: SparsePart,
        values: SparsePart,
    }
    SparsePart {
        buffer_view: Whole,
        byte_offset: Whole,
        component_type: Whole,
    }
    BufferView {
        buffer: Whole,
        byte_offset: Whole,
        byte_length: Whole,
        byte_stride: Option<Whole>,
        extensions: BufferViewExtensions,
    }
    BufferViewExtensions {
        #[serde(rename = "EXT_meshopt_compression", alias = "KHR_meshopt_compression")]
        meshopt: Option<Meshopt>,
    }
    Meshopt {
        buffer: Whole,
        byte_offset: Whole,
        byte_length: Whole,
        byte_stride: Whole,
        count: Whole,
        mode: String,
        filter: Option<String>,
    }
    Buffer {
        uri: Option<String>,
    }

    Material {
        name: Option<String>,
        pbr_metallic_roughness: MetallicRoughness,
        normal_texture: Option<TextureInfo>,
        occlusion_texture: Option<TextureInfo>,
        emissive_texture: Option<TextureInfo>,
        emissive_factor: Vec<f32>,
        alpha_mode: Option<String>,
        alpha_cutoff: Option<f32>,
        double_sided: Option<bool>,
        extensions: MaterialExtensions,
    }
    MetallicRoughness {
        base_color_factor: Vec<f32>,
        base_color_texture: Option<TextureInfo>,
        metallic_factor: Option<f32>,
        roughness_factor: Option<f32>,
        metallic_roughness_texture: Option<TextureInfo>,
    }
    MaterialExtensions {
        #[serde(rename = "KHR_materials_unlit")]
        unlit: Option<serde::de::IgnoredAny>,
        #[serde(rename = "KHR_materials_emissive_strength")]
        emission: Emission,
        #[serde(rename = "KHR_materials_pbrSpecularGlossiness")]
        specular_glossiness: Option<SpecularGlossiness>,
        #[serde(rename = "KHR_materials_ior")]
        ior: Optional<Ior>,
        #[serde(rename = "KHR_materials_specular")]
        specular: Optional<Specular>,
        #[serde(rename = "KHR_materials_sheen")]
        sheen: Optional<Sheen>,
        #[serde(rename = "KHR_materials_clearcoat")]
        clearcoat: Optional<Clearcoat>,
        #[serde(rename = "KHR_materials_transmission")]
        transmission: Optional<Transmission>,
        #[serde(rename = "KHR_materials_volume")]
        volume: Optional<Volume>,
        #[serde(rename = "KHR_materials_iridescence")]
        iridescence: Optional<Iridescence>,
        #[serde(rename = "KHR_materials_anisotropy")]
        anisotropy: Optional<Anisotropy>,
    }
    Ior {
        ior: Option<f32>,
    }
    Specular {
        specular_factor: Option<f32>,
        specular_texture: Option<TextureInfo>,
        specular_color_factor: Vec<f32>,
        specular_color_texture: Option<TextureInfo>,
    }
    Sheen {
        sheen_color_factor: Vec<f32>,
        sheen_color_texture: Option<TextureInfo>,
        sheen_roughness_factor: Option<f32>,
        sheen_roughness_texture: Option<TextureInfo>,
    }
    Clearcoat {
        clearcoat_factor: Option<f32>,
        clearcoat_texture: Option<TextureInfo>,
        clearcoat_roughness_factor: Option<f32>,
        clearcoat_roughness_texture: Option<TextureInfo>,
        clearcoat_normal_texture: Option<TextureInfo>,
    }
    Transmission {
        transmission_factor: Option<f32>,
        transmission_texture: Option<TextureInfo>,
    }
    Volume {
        thickness_factor: Option<f32>,
        thickness_texture: Option<TextureInfo>,
        #[serde(deserialize_with = "finite_or_absent")]
        attenuation_distance: Option<f32>,
        attenuation_color: Vec<f32>,
    }
    Iridescence {
        iridescence_factor: Option<f32>,
        iridescence_texture: Option<TextureInfo>,
        iridescence_ior: Option<f32>,
        iridescence_thickness_minimum: Option<f32>,
        iridescence_thickness_maximum: Option<f32>,
        iridescence_thickness_texture: Option<TextureInfo>,
    }
    Anisotropy {
        anisotropy_strength: Option<f32>,
        anisotropy_rotation: Option<f32>,
        anisotropy_texture: Option<TextureInfo>,
    }
    Emission {
        emissive_strength: Option<f32>,
    }
    SpecularGlossiness {
        diffuse_factor: Vec<f32>,
        diffuse_texture: Option<TextureInfo>,
        specular_factor: Vec<f32>,
        glossiness_factor: Option<f32>,
        specular_glossiness_texture: Option<TextureInfo>,
    }
    TextureInfo {
        /// Some exporters write -1 for no texture.
        index: Option<f64>,
        tex_coord: Whole,
        scale: Option<f32>,
        strength: Option<f32>,
        extensions: TextureInfoExtensions,
    }
    TextureInfoExtensions {
        #[serde(rename = "KHR_texture_transform")]
        transform: TextureTransform,
    }
    TextureTransform {
        offset: [f32; 2],
        rotation: f32,
        scale: Option<[f32; 2]>,
        tex_coord: Option<Whole>,
    }
    Texture {
        source: Option<Whole>,
        /// Some exporters write -1 for the default sampler.
        sampler: Option<f64>,
        extensions: TextureExtensions,
    }
    TextureExtensions {
        #[serde(rename = "EXT_texture_webp")]
        webp: TextureSource,
        #[serde(rename = "KHR_texture_basisu")]
        basisu: TextureSource,
    }
    TextureSource {
        source: Option<Whole>,
    }
    Sampler {
        mag_filter: Option<f64>,
        min_filter: Option<f64>,
        wrap_s: Option<f64>,
        wrap_t: Option<f64>,
    }
    Image {
        uri: Option<String>,
        buffer_view: Option<Whole>,
    }
}
