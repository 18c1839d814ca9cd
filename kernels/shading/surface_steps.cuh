// The steps from an element's corners to what a shader is given, which both ways to interpolate
// share: surface.cuh and planes.cuh.
#pragma once
#include "shading/element.cuh"

// Leaves `direction` as it is if `vector` is too short or not finite.
DEVICE bool set_direction(float3& direction, float3 vector) {
    const f32 squared_length = dot(vector, vector);
    const bool usable = (squared_length >= 1e-30f) & isfinite(squared_length);
    if (usable) direction = vector * fast_rsqrt(squared_length);
    return usable;
}

// The edges from corner 0 in model space, scaled so that their largest component is 1.
DEVICE void edges_of(const SurfaceElement& element, float3& first, float3& second) {
    first = element.position(1) - element.position(0);
    second = element.position(2) - element.position(0);
    const auto reach = [](float3 a) { return max_component({fabsf(a.x), fabsf(a.y), fabsf(a.z)}); };
    const f32 scale = element.is_triangle() ? 1 / fmaxf(reach(first), reach(second)) : 0;
    first = first * scale;
    second = second * scale;
}

// Of any length.
DEVICE float3 flat_normal_of(const SurfaceElement& element) {
    float3 a, b;
    edges_of(element, a, b);
    // Not fused, so that a sliver's normal is the one that the CPU back end finds.
    const float3 across = {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
    return rotate(element.instance().normal_matrix, across);
}

// The unit normal on the camera's side, from `flat_normal_of`.
DEVICE float3 facing_camera(float3 flat_normal, float3 toward_camera) {
    float3 normal = toward_camera;
    set_direction(normal, flat_normal);
    return dot(normal, toward_camera) < 0 ? -normal : normal;
}

// A stored tangent along the world's axes, and the sign of its bitangent.
DEVICE float4 placed_tangent(const SurfaceElement& element, float4 stored) {
    const f32 sign = (stored.w < 0) == element.is_mirrored() ? 1 : -1;
    return extend(rotate(element.instance().tangent_matrix, xyz(stored)), sign);
}

// The tangent that follows from the way that coordinates run over a triangle.
struct UvTangent {
    float3 along_u;
    float3 across; // the edges' cross product
    f32 orientation;

    DEVICE UvTangent(const SurfaceElement& element, const float2 (&uvs)[3]) {
        float3 first, second;
        edges_of(element, first, second);
        first = rotate(element.instance().tangent_matrix, first);
        second = rotate(element.instance().tangent_matrix, second);
        const float2 b = uvs[1] - uvs[0], c = uvs[2] - uvs[0];
        orientation = b.x * c.y - b.y * c.x < 0 ? -1 : 1;
        along_u = (first * c.y - second * b.y) * orientation;
        across = cross(first, second);
    }

    // The tangent, and the sign of the bitangent.
    DEVICE float4 at(float3 normal) const {
        return extend(along_u, dot(normal, across) > 0 ? -orientation : orientation);
    }
};

// The axes of a map round the unit `normal`. `along_u` has the bitangent's sign last.
DEVICE bool find_map_axes(float3 normal, float4 along_u, float3& tangent, float3& bitangent) {
    if (!set_direction(tangent, mad(normal, -dot(normal, xyz(along_u)), xyz(along_u))))
        return false;
    bitangent = cross(normal, tangent * along_u.w);
    return true;
}

// Turns the unit `normal` by a normal map's `texel`, whose x and y are multiplied by `strength`.
DEVICE void apply_normal_map(float3& normal, float4 along_u, float4 texel, const f32& strength) {
    const float3 bent = mad(xyz(texel), 2, splat(-1));
    // Left unset, these would hold registers all through a caller's loop.
    float3 tangent = {}, bitangent = {};
    if (!find_map_axes(normal, along_u, tangent, bitangent)) return;
    const float3 sideways = mad(bitangent, bent.y, tangent * bent.x);
    set_direction(normal, mad(sideways, strength, normal * bent.z));
}

// Alpha is 1 unless the material is blended.
DEVICE float4 usable_base_color(const ShadeUniforms& frame, u32 material_flags, float4 color) {
    const f32 alpha = material_flags & MATERIAL_BLENDED ? __saturatef(color.w) : 1;
    return extend(at_least(xyz(color), 0), frame.opacity < 0 ? alpha : frame.opacity);
}

// From the eye, for the point at the centre of `pixel` that has these clip coordinates.
DEVICE float3 position_at(const ShadeUniforms& frame, const ShadeView& view, uint2 pixel,
                          f32 clip_z, f32 clip_w) {
    const f32 x = fmaf(f32(i32(2 * pixel.x + 1)), frame.inverse_size[0], -1);
    const f32 y = fmaf(f32(i32(2 * pixel.y + 1)), -frame.inverse_size[1], 1);
    const float4 clip = {x * clip_w, y * clip_w, clip_z, clip_w};
    const float4* rows = view.eye_from_clip;
    return {dot(rows[0], clip), dot(rows[1], clip), dot(rows[2], clip)};
}
