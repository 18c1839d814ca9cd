// A triangle that is set up once for a square of 16 × 16 pixels, so that a pixel is left with two
// multiplications for each attribute and no chain of loads. The squares are fixed in the image, so
// a pixel's colour does not depend on its neighbours.
#pragma once
#include "shading/core_texels.cuh"
#include "shading/surface_steps.cuh"

// Beside the material's own flags: the bitangent is reversed; planes cannot serve this element.
constexpr u32 PLANES_FLIPPED = 64, PLANES_UNUSABLE = 128;
static_assert(MATERIAL_VERTEX_COLORS < PLANES_FLIPPED && PLANES_UNUSABLE < MATERIAL_TEXTURE);

// The pixel from which the planes of the square that holds `pixel` are measured.
DEVICE uint2 plane_origin(uint2 pixel) {
    constexpr u32 SQUARE = ~u32(2 * PLANE_REACH - 1);
    return {(pixel.x & SQUARE) + PLANE_REACH, (pixel.y & SQUARE) + PLANE_REACH};
}

// Directions are along the world's axes, and reversed on a back face.
struct alignas(16) TrianglePlanes {
    float3 inverse_w;
    u32 flags;
    float3 uv[2];
    u32 material;
    f32 alpha_factor;
    float3 normal[3], clip_z;
    float3 base_factor;
    // The tangent under a normal map, and otherwise any vertex colour.
    float3 extra[3];
};
// So neighbours in shared memory use different banks.
static_assert(sizeof(TrianglePlanes) / 16 % 2 == 1);

DEVICE void set_planes(float3 (&planes)[3], const WeightPlanes& weights,
                       const float3 (&corners)[3]) {
    planes[0] = weights.of(corners[0].x, corners[1].x, corners[2].x);
    planes[1] = weights.of(corners[0].y, corners[1].y, corners[2].y);
    planes[2] = weights.of(corners[0].z, corners[1].z, corners[2].z);
}

// Whether planes hold all that `element` needs: it is a triangle whose textures all follow its
// first coordinates, and whose vertex colours, if any, need neither alpha nor the tangent's place.
DEVICE bool suits_planes(const SurfaceElement& element) {
    const u32 flags = element.material().flags;
    return element.is_triangle() && !irregular_slots(flags) &&
           !(element.has_colors() && flags & (MATERIAL_BLENDED | MATERIAL_TEXTURE << NORMAL_MAP));
}

// The corners' normals, or the flat one. Returns false if some pixels may need each.
DEVICE bool find_corner_normals(const SurfaceElement& element, float3 (&normals)[3]) {
    if (element.draw.flags & SURFACE_NORMALS) {
        for (int i = 0; i < 3; i++)
            normals[i] = rotate(element.instance().normal_matrix, element.normal(i));
    } else {
        normals[0] = normals[1] = normals[2] = flat_normal_of(element);
    }
    // They cannot add up to nothing if all lean the way of their sum.
    const float3 sum = normals[0] + normals[1] + normals[2];
    const float3 leanings = {dot(sum, normals[0]), dot(sum, normals[1]), dot(sum, normals[2])};
    return -max_component(-leanings) >= 1e-12f && dot(sum, sum) <= 1e12f;
}

// The corners' tangents. Returns the sign of their bitangents, or 0 if they differ in that.
DEVICE f32 find_corner_tangents(const SurfaceElement& element, const float2 (&uvs)[3],
                                const float3 (&normals)[3], float3 (&tangents)[3]) {
    float4 found[3];
    if (const u32 row = element.draw.tangent_row) {
        for (int i = 0; i < 3; i++)
            found[i] = placed_tangent(element, element.row(i, row));
    } else {
        const UvTangent tangent(element, uvs);
        for (int i = 0; i < 3; i++)
            found[i] = tangent.at(normals[i]);
    }
    for (int i = 0; i < 3; i++)
        tangents[i] = xyz(found[i]);
    return found[0].w == found[1].w && found[0].w == found[2].w ? found[0].w : 0;
}

// Finds those of element `id` for the square that holds `pixel`. Each is stored as soon as it is
// known, which spares registers.
DEVICE void set_up_planes(const ShadeUniforms& frame, u32 camera, u32 id, uint2 pixel,
                          TrianglePlanes& planes) {
    const Surfaces& surfaces = frame.surfaces;
    const SurfaceElement element(surfaces, camera, id);
    planes.flags = PLANES_UNUSABLE;
    if (frame.wireframe_reach > 0 || !suits_planes(element)) return;
    planes.material = element.material_index();
    const float4 base_factor = element.base_factor();
    planes.base_factor = xyz(base_factor);
    planes.alpha_factor = base_factor.w;

    float4 clip[3];
    element.to_clip(clip);
    bool counter_clockwise;
    const auto [x, y] = plane_origin(pixel);
    const WeightPlanes weights =
        ProjectedElement<FOR_SHADING>(surfaces, clip, true).planes(x, y, counter_clockwise);
    float2 uvs[3];
    element.uvs(0u, uvs);
    planes.inverse_w = weights.sum;
    planes.uv[0] = weights.of(uvs[0].x, uvs[1].x, uvs[2].x);
    planes.uv[1] = weights.of(uvs[0].y, uvs[1].y, uvs[2].y);
    planes.clip_z = weights.of(clip[0].z, clip[1].z, clip[2].z);

    const f32 side = counter_clockwise != element.is_mirrored() ? 1 : -1;
    const WeightPlanes sided = {weights.second * side, weights.third * side, weights.sum * side};
    float3 normals[3], extra[3];
    bool is_usable = find_corner_normals(element, normals) && weights.are_precise;
    set_planes(planes.normal, sided, normals);
    u32 flags = element.material().flags & ~MATERIAL_VERTEX_COLORS;
    if (flags & MATERIAL_TEXTURE << NORMAL_MAP) {
        const f32 sign = find_corner_tangents(element, uvs, normals, extra) * side;
        is_usable &= sign != 0;
        if (sign < 0) flags |= PLANES_FLIPPED;
        set_planes(planes.extra, sided, extra);
    } else if (element.has_colors()) {
        for (int i = 0; i < 3; i++)
            extra[i] = xyz(element.row(i, element.draw.color_row));
        flags |= MATERIAL_VERTEX_COLORS;
        set_planes(planes.extra, weights, extra);
    }
    if (is_usable) planes.flags = flags;
}
