// Lines and points as pairs of snapped triangles: "Lines and points" in
// docs/reference/ordered-output.md.
#pragma once
#include "common/clip.cuh"

// Cuts a line by the near plane and the guard band, and snaps its ends. Returns false if it is
// gone.
DEVICE bool clip_line(const Frame& frame, float4 from, float4 to, int2 sample_offset,
                      Vertex (&ends)[2]) {
    Polygon a = {from.x, from.y, from.z, from.w, 1}, b = {to.x, to.y, to.z, to.w, 1};
#pragma unroll 1
    for (u32 plane = 0; plane < 5; plane++) {
        const f64 at_a = distance_inside(frame, a, plane), at_b = distance_inside(frame, b, plane);
        const bool keeps_a = at_a >= 0, keeps_b = at_b >= 0;
        if (!keeps_a && !keeps_b) return false;
        if (keeps_a && keeps_b) continue;
        const Polygon cut = cut_edge(a, at_a, b, at_b);
        a = keeps_a ? a : cut;
        b = keeps_a ? cut : b;
    }
    return snap_clipped(frame, a, sample_offset, ends[0]) &&
           snap_clipped(frame, b, sample_offset, ends[1]);
}

// The snapped ends of a line, or of the level line that a point stands for. Returns false if it is
// dropped. One that is beside the image is kept, as its width may reach in.
DEVICE bool segment_ends(const Frame& frame, float4 from, float4 to, bool is_point, i32 half_width,
                         int2 sample_offset, Vertex (&ends)[2]) {
    const u32 outcodes =
        snap_any(frame, from, sample_offset, ends[0]) | snap_any(frame, to, sample_offset, ends[1]);
    if (outcodes & NOT_FINITE) return false;
    if (outcodes & NEEDS_CLIP) return !is_point && clip_line(frame, from, to, sample_offset, ends);
    ends[0].x -= is_point ? half_width : 0;
    ends[1].x += is_point ? half_width : 0;
    return !(outcodes & UNPROJECTABLE);
}

// Whether the line's major axis is x.
DEVICE bool is_level(const Vertex (&ends)[2]) {
    return abs(ends[1].x - ends[0].x) >= abs(ends[1].y - ends[0].y);
}

// Triangle 0 or 1 of the parallelogram that the line sweeps along its minor axis.
DEVICE void segment_piece(const Vertex (&ends)[2], i32 half_width, u32 index, Vertex (&piece)[3]) {
    const Vertex a = ends[0], b = ends[1];
    const bool level = is_level(ends);
    const auto moved = [&](Vertex end, i32 by) {
        return Vertex{end.x + (level ? 0 : by), end.y + (level ? by : 0), end.z};
    };
    piece[0] = moved(a, -half_width);
    piece[1] = moved(b, index ? half_width : -half_width);
    piece[2] = moved(index ? a : b, half_width);
}
