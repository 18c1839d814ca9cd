// The vertex shaders: one for bare ids, and one for everything that needs a surface.

struct Bare {
    @builtin(position) position: vec4f,
    @location(0) @interpolate(flat) first_id: u32,
}

// An attribute that a primitive lacks is bound to a constant.
struct Vertex {
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) tangent: vec4f,
    @location(3) uv0: vec2f,
    @location(4) uv1: vec2f,
    @location(5) color: vec4f,
}

struct Surface {
    @builtin(position) position: vec4f,
    @location(0) @interpolate(flat) first_id: u32,
    @location(1) eye_position: vec3f,
    @location(2) normal: vec3f,
    @location(3) tangent: vec4f,
    @location(4) uvs: vec4f,
    @location(5) color: vec4f,
    // Only a draw without indices gives each corner its own weight.
    @location(6) corner_weights: vec3f,
    // The largest magnitude among a corner's clip x, y and w.
    @location(7) reach: f32,
}

// The number of corners of an element.
override CORNERS: u32 = 3u;

// Rule 1.
fn transform(draw: u32, p: vec3f) -> vec4f {
    let m = clip_from_model[draw];
    return fma(m[0], p.xxxx, fma(m[1], p.yyyy, fma(m[2], p.zzzz, m[3])));
}

@vertex
fn bare_vertex(@location(0) position: vec3f, @builtin(instance_index) draw: u32) -> Bare {
    return Bare(transform(draw, position), draws[draw].first_id);
}

@vertex
fn surface_vertex(
    vertex: Vertex,
    @builtin(instance_index) draw: u32,
    @builtin(vertex_index) index: u32,
) -> Surface {
    let record = draws[draw];
    let clip = transform(draw, vertex.position);
    return Surface(
        clip,
        record.first_id,
        (view.eye_from_clip * clip).xyz,
        record.normal_matrix * vertex.normal,
        vec4f(record.tangent_matrix * vertex.tangent.xyz, vertex.tangent.w * record.handedness),
        vec4f(vertex.uv0, vertex.uv1),
        vertex.color * vec4f(record.tint, 1.0),
        vec3f(vec3u(index % CORNERS) == vec3u(0u, 1u, 2u)),
        max(max(abs(clip.x), abs(clip.y)), abs(clip.w)),
    );
}
