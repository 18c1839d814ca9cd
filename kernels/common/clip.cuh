// Which triangles need clipping, and the clipper: section 2 of docs/reference/rasterization.md.
#pragma once
#include "common/bits.cuh"
#include "common/transform.cuh"

// An outcode has a bit for each side of the view that its vertex is beyond, and these.
constexpr u32 BEYOND_ANY_SIDE = 63;
constexpr u32 NEEDS_CLIP = 64;
constexpr u32 NOT_FINITE = 128;
constexpr u32 UNPROJECTABLE = 256;

enum class Fate { Drop, Draw, Clip };

DEVICE bool is_projectable(float4 clip, const Vertex& vertex) {
    return clip.w >= MIN_CLIP_W && vertex.z >= MIN_VERTEX_DEPTH;
}

// Snaps a vertex of which nothing is known, and returns its outcode.
DEVICE u32 snap_any(const Frame& frame, float4 clip, int2 sample_offset, Vertex& vertex) {
    const auto [x, y, z, w] = clip;
    vertex = snap(frame, clip, 1.0f / w, sample_offset);
    const bool inside =
        z <= w && fabsf(x) <= frame.guard_band[0] * w && fabsf(y) <= frame.guard_band[1] * w;
    // Zero times a number is NaN unless the number is finite.
    const bool finite = fmaf(x, 0.0f, fmaf(y, 0.0f, fmaf(z, 0.0f, w * 0.0f))) == 0;
    return (x > w) | (x < -w) << 1 | (y > w) << 2 | (y < -w) << 3 | (z > w) << 4 | (z < 0) << 5 |
           (inside ? 0 : NEEDS_CLIP) | (finite ? 0 : NOT_FINITE) |
           (is_projectable(clip, vertex) ? 0 : UNPROJECTABLE);
}

DEVICE Fate fate_of(u32 outcode_0, u32 outcode_1, u32 outcode_2) {
    const u32 all = outcode_0 & outcode_1 & outcode_2, any = outcode_0 | outcode_1 | outcode_2;
    if ((all & BEYOND_ANY_SIDE) || (any & NOT_FINITE)) return Fate::Drop;
    if (any & NEEDS_CLIP) return Fate::Clip;
    return any & UNPROJECTABLE ? Fate::Drop : Fate::Draw;
}

// A polygon across a warp: lane i holds vertex i.
struct Polygon {
    f64 x, y, z, w;
    u32 count;
};

DEVICE f64 distance_inside(const Frame& frame, const Polygon& vertex, u32 plane) {
    if (plane == 0) return vertex.w - vertex.z;
    const f64 along = plane <= 2 ? vertex.x : vertex.y;
    const f64 band = plane <= 2 ? frame.guard_band[0] : frame.guard_band[1];
    return fma(band, vertex.w, plane % 2 ? along : -along);
}

// Where a plane cuts the edge between two vertices at these distances, of which one is inside.
DEVICE Polygon cut_edge(const Polygon& a, f64 at_a, const Polygon& b, f64 at_b) {
    const bool keeps_a = at_a >= 0;
    const Polygon kept = keeps_a ? a : b, lost = keeps_a ? b : a;
    const f64 t = (keeps_a ? at_a : at_b) / (keeps_a ? at_a - at_b : at_b - at_a);
    return {fma(t, lost.x - kept.x, kept.x), fma(t, lost.y - kept.y, kept.y),
            fma(t, lost.z - kept.z, kept.z), fma(t, lost.w - kept.w, kept.w), 1};
}

DEVICE void cut(Polygon& polygon, f64 distance) {
    const u32 lane = lane_index(), count = polygon.count;
    const u32 kept = ballot(lane < count && distance >= 0);
    if (__popc(kept) == count) return;
    const auto after = [&](u32 vertex) { return vertex + 1 < count ? vertex + 1 : 0; };
    const auto is_kept = [&](u32 vertex) { return (kept >> vertex & 1) != 0; };

    // The new vertices in order: bit 2a stands for vertex a, and bit 2a + 1 for the edge from it.
    const bool crosses = is_kept(lane / 2) != is_kept(after(lane / 2));
    const u32 sources = ballot(lane / 2 < count && (lane % 2 ? crosses : is_kept(lane / 2)));
    const u32 source = nth_set_bit(sources, lane), from = source / 2;
    const u32 kept_end = is_kept(from) ? from : after(from);
    const u32 cut_end = is_kept(from) ? after(from) : from;

    const f64 kept_distance = from_lane(distance, kept_end);
    const f64 span = kept_distance - from_lane(distance, cut_end);
    // Idle lanes divide by 1: a division of odd values takes a slow path for the whole warp.
    const bool is_new = source % 2 && lane < __popc(sources);
    const f64 t = (is_new ? kept_distance : 1.0) / (is_new ? span : 1.0);
    const auto move = [&](f64 value) {
        const f64 start = from_lane(value, kept_end), end = from_lane(value, cut_end);
        return is_new ? fma(t, end - start, start) : start;
    };
    polygon = {move(polygon.x), move(polygon.y), move(polygon.z), move(polygon.w),
               min(u32(__popc(sources)), MAX_PIECES + 2)};
}

DEVICE i32 clamp_to_guard_band(i32 subpixel, f32 half_viewport) {
    const i32 centre = i32(half_viewport);
    return min(max(subpixel, centre - GUARD_BAND_SUBPIXELS), centre + GUARD_BAND_SUBPIXELS);
}

// Snaps a vertex that clipping has left, and returns whether it can be drawn.
DEVICE bool snap_clipped(const Frame& frame, const Polygon& corner, int2 sample_offset,
                         Vertex& vertex) {
    const float4 clip = make_float4(corner.x, corner.y, corner.z, corner.w);
    vertex = snap(frame, clip, 1.0f / clip.w, make_int2(0, 0));
    vertex.x = clamp_to_guard_band(vertex.x, frame.half_viewport[0]) - sample_offset.x;
    vertex.y = clamp_to_guard_band(vertex.y, frame.half_viewport[1]) - sample_offset.y;
    return is_projectable(clip, vertex);
}

// The whole warp clips one triangle, whose corners lanes 0 to 2 give. Lane i gets piece i of the
// fan, and true if there is one.
DEVICE bool clip_in_warp(const Frame& frame, float4 corner, int2 sample_offset,
                         Vertex (&piece)[3]) {
    Polygon polygon = {corner.x, corner.y, corner.z, corner.w, 3};
#pragma unroll 1
    for (u32 plane = 0; plane < 5; plane++)
        cut(polygon, distance_inside(frame, polygon, plane));

    Vertex vertex;
    const bool is_usable = snap_clipped(frame, polygon, sample_offset, vertex);
    const u32 usable = ballot(lane_index() < polygon.count && is_usable);
#pragma unroll
    for (u32 i = 0; i < 3; i++) {
        const u32 lane = i ? lane_index() + i : 0;
        piece[i] = {from_lane(vertex.x, lane), from_lane(vertex.y, lane),
                    from_lane(vertex.z, lane)};
    }
    return (usable & 1) && (usable >> lane_index() & 6) == 6;
}
