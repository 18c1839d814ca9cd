// The clipper of common/clip.cuh for one lane alone. Triangles that need clipping tend to be
// neighbours in draw order, where a warp that shared each would take them one after another.
#pragma once
#include "common/clip.cuh"

constexpr u32 MAX_CORNERS = MAX_PIECES + 2;

// A clipped triangle's snapped corners. Piece i of its fan has corners 0, i + 1 and i + 2.
struct Fan {
    Vertex corners[MAX_CORNERS];
    u32 usable; // a bit for each corner

    DEVICE bool has_piece(u32 piece) const { return (usable & 1) && (usable >> piece & 6) == 6; }
};

// Returns the number of corners that are left in `after`.
DEVICE u32 cut_in_lane(const Frame& frame, u32 plane, const Polygon* before, u32 count,
                       Polygon* after) {
    u32 left = 0;
    const auto add = [&](const Polygon& corner) {
        if (left < MAX_CORNERS) after[left++] = corner;
    };
#pragma unroll 1
    for (u32 corner = 0; corner < count; corner++) {
        const Polygon a = before[corner], b = before[corner + 1 < count ? corner + 1 : 0];
        const f64 at_a = distance_inside(frame, a, plane), at_b = distance_inside(frame, b, plane);
        if (at_a >= 0) add(a);
        if ((at_a >= 0) != (at_b >= 0)) add(cut_edge(a, at_a, b, at_b));
    }
    return left;
}

DEVICE void clip_in_lane(const Frame& frame, const float4 (&clip)[3], int2 sample_offset,
                         Fan& fan) {
    Polygon polygons[2][MAX_CORNERS];
    for (u32 i = 0; i < 3; i++)
        polygons[0][i] = {clip[i].x, clip[i].y, clip[i].z, clip[i].w};
    u32 count = 3;
#pragma unroll 1
    for (u32 plane = 0; plane < 5; plane++)
        count = cut_in_lane(frame, plane, polygons[plane % 2], count, polygons[1 - plane % 2]);
    fan.usable = 0;
#pragma unroll 1
    for (u32 i = 0; i < count; i++)
        fan.usable |= snap_clipped(frame, polygons[1][i], sample_offset, fan.corners[i]) << i;
}
