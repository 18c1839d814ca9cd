// What the two draw kernels share. They follow docs/reference/rasterization.md, except that row 0
// is the bottom, the later triangle wins a tie, and depth is -z/w, which goes on to -1 at the far
// plane.
#pragma once
#include "common/clip.cuh"
#include "common/edges.cuh"
#include "diff/mesh.cuh"

namespace diff {

constexpr i32 TO_CENTRE = SUBPIXELS / 2;
// The bit of an outcode.
constexpr u32 BEYOND_FAR_PLANE = 1 << 5;

DEVICE Frame frame_of(const DrawParams& params) {
    Frame frame = {};
    frame.width = params.stack.width;
    frame.height = params.stack.height;
#pragma unroll
    for (u32 axis = 0; axis < 2; axis++) {
        frame.half_viewport[axis] = params.half_viewport[axis];
        frame.guard_band[axis] = params.guard_band[axis];
    }
    return frame;
}

// A triangle in a view, in the clip space of the rules.
struct Item {
    Origin origin;
    float4 clip[3];
    Vertex snapped[3];
    Fate fate;
};

DEVICE Item load_item(const DrawParams& params, u32 index) {
    u32 range, triangle;
    if (params.repeated_items) {
        range = index / params.repeated_items;
        triangle = params.first_triangles[0] + index - range * params.repeated_items;
    } else {
        range =
            last_where(params.range_count, [&](u32 at) { return params.first_items[at] <= index; });
        triangle = params.first_triangles[range] + index - params.first_items[range];
    }
    Item item;
    item.origin = {triangle + 1, params.first_view + range,
                   KEEP_CLOCKWISE | KEEP_COUNTER_CLOCKWISE};
    item.fate = Fate::Drop;
    u32 vertices[3], outcodes[3];
    if (index >= params.items || !find_vertices(params.mesh.faces, triangle, vertices)) return item;
#pragma unroll
    for (u32 k = 0; k < 3; k++) {
        const float4 given = position_of(params.mesh, item.origin.view, vertices[k]);
        item.clip[k] = {given.x, -given.y, -given.z, given.w};
        outcodes[k] =
            snap_any(frame_of(params), item.clip[k], {TO_CENTRE, TO_CENTRE}, item.snapped[k]);
        if (given.z <= given.w) outcodes[k] &= ~BEYOND_FAR_PLANE;
    }
    item.fate = fate_of(outcodes[0], outcodes[1], outcodes[2]);
    return item;
}

// Sets a triangle up from its lowest corner, so that its depths do not depend on the order of its
// vertices: a surface that is there twice is then peeled once.
DEVICE bool set_up_canonical(const DrawParams& params, const Vertex (&v)[3], const Origin& origin,
                             Triangle& triangle) {
    const auto is_before = [](Vertex a, Vertex b) {
        return a.y < b.y || (a.y == b.y && a.x < b.x);
    };
    Vertex turned[3] = {v[0], v[1], v[2]};
#pragma unroll
    for (u32 k = 1; k < 3; k++) {
        const Vertex first = turned[0], other = turned[k];
        if (is_before(other, first)) turned[0] = other, turned[k] = first;
    }
    return set_up(frame_of(params), turned, origin, triangle);
}

DEVICE void draw_fragment(const DrawParams& params, const Triangle& triangle, i32 x, i32 y) {
    const f32 depth = depth_at(triangle, x, y);
    const u32 pixel = triangle.origin.view * params.stack.image_pixels + y * params.stack.width + x;
    // Bits that order as the depths do, with the two zeros as one.
    const u32 bits = __float_as_uint(depth), rank = depth < 0 ? ~bits : bits | 1u << 31;
    if (!(depth >= -1) || (params.peeled.length && rank >= params.peeled[pixel] >> 32)) return;
    atomic_max(params.keys[pixel], u64(rank) << 32 | triangle.origin.id);
}

} // namespace diff
