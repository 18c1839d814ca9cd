// A cluster's vertices and its box.
#pragma once
#include "common/warp.cuh"
#include "geometry/cluster.cuh"

// A box of this extent proves nothing, so each of its triangles is judged on its own.
constexpr u32 NOT_A_NUMBER = 0x7fc00000;

struct Range {
    f32 low = __uint_as_float(NOT_A_NUMBER), high = low; // fminf and fmaxf pass over these

    DEVICE void include(f32 other_low, f32 other_high) {
        low = fminf(low, other_low);
        high = fmaxf(high, other_high);
    }

    DEVICE void include_other_lanes() {
        for (u32 flip = 16; flip; flip /= 2)
            include(__shfl_xor_sync(ALL_LANES, low, flip), __shfl_xor_sync(ALL_LANES, high, flip));
    }

    DEVICE f32 centre() const { return low * 0.5f + high * 0.5f; }

    // One step up, as the subtraction may round down.
    DEVICE f32 extent() const {
        return __uint_as_float(__float_as_uint(fabsf(fmaxf(high - centre(), centre() - low))) + 1);
    }
};

// A warp copies the vertices from `positions`, and fits the box to them.
DEVICE void fit(const ClusterRecord& cluster, ClusterBounds& box, const ClusterSources& sources,
                const Span<Position>& positions) {
    Range ranges[3];
    bool finite = true;
    for (u32 place = lane_index(); place < cluster.vertex_count; place += 32) {
        const Position point = positions[sources.vertices[place]];
        cluster.set_position(place, point);
        ranges[0].include(point.x, point.x);
        ranges[1].include(point.y, point.y);
        ranges[2].include(point.z, point.z);
        finite &= isfinite(point.x) && isfinite(point.y) && isfinite(point.z);
    }
    for (u32 spare = cluster.vertex_count + lane_index();
         cluster.is_expanded() && spare < CLUSTER_VERTICES; spare += 32)
        cluster.set_position(spare,
                             cluster.vertex_count ? positions[sources.vertices[0]] : Position{});
    const bool is_bounded = !any_lane(!finite);
    for (Range& range : ranges)
        range.include_other_lanes();
    if (lane_index() != 0) return;
    for (u32 axis = 0; axis < 3; axis++) {
        box.centre[axis] = ranges[axis].centre();
        box.extent[axis] = is_bounded ? ranges[axis].extent() : __uint_as_float(NOT_A_NUMBER);
    }
}
