// Lines and points as pairs of snapped triangles: "Lines and points" in docs/ordered-output.md.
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
        const Polygon kept = keeps_a ? a : b, lost = keeps_a ? b : a;
        const f64 t = keeps_a ? at_a / (at_a - at_b) : at_b / (at_b - at_a);
        const Polygon cut = {fma(t, lost.x - kept.x, kept.x), fma(t, lost.y - kept.y, kept.y),
                             fma(t, lost.z - kept.z, kept.z), fma(t, lost.w - kept.w, kept.w), 1};
        a = keeps_a ? a : cut;
        b = keeps_a ? cut : b;
    }
    const auto project = [&](const Polygon& end, Vertex& vertex) {
        const float4 clip = make_float4(end.x, end.y, end.z, end.w);
        vertex = snap(frame, clip, 1.0f / clip.w, make_int2(0, 0));
        vertex.x = clamp_to_guard_band(vertex.x, frame.half_viewport[0]) - sample_offset.x;
        vertex.y = clamp_to_guard_band(vertex.y, frame.half_viewport[1]) - sample_offset.y;
        return is_projectable(clip, vertex);
    };
    return project(a, ends[0]) && project(b, ends[1]);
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
