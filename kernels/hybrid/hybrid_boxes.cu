// Fits the boxes of groups around their clusters' boxes, or those of nodes around their groups'.
// It knows no camera, and runs only when the clusters are new or have moved.
//
// Reads:  contents; `inner`, or clusters and bounds.
// Writes: boxes.
// A warp takes one box, and a lane every 32nd of those inside it.
#include "common/vector.cuh"
#include "geometry/fit.cuh"

template <typename T>
DEVICE T sum_over_lanes(T value) {
    for (u32 flip = 16; flip; flip /= 2)
        value += __shfl_xor_sync(ALL_LANES, value, flip);
    return value;
}

DEVICE const ClusterBounds& content_at(const BoxesParams& params, u32 index) {
    return params.inner.length ? params.inner[index].bounds : params.bounds[index];
}

// The extent is measured from the centre as it was rounded, and allows for its own two roundings.
DEVICE void fit_axis(const BoxesParams& params, Run run, u32 axis, ClusterBounds& box) {
    Range range, reach;
    bool finite = true;
    for (u32 index = lane_index(); index < run.count; index += 32) {
        const ClusterBounds& inner = content_at(params, run.start + index);
        const f32 low = inner.centre[axis] - inner.extent[axis];
        const f32 high = inner.centre[axis] + inner.extent[axis];
        range.include(low, high);
        finite &= isfinite(low) && isfinite(high);
    }
    range.include_other_lanes();
    for (u32 index = lane_index(); index < run.count; index += 32) {
        const ClusterBounds& inner = content_at(params, run.start + index);
        reach.include(0, fabsf(inner.centre[axis] - range.centre()) + inner.extent[axis]);
    }
    reach.include_other_lanes();
    box.centre[axis] = range.centre();
    box.extent[axis] =
        any_lane(!finite) ? __uint_as_float(NOT_A_NUMBER) : reach.high * (1 + 0x1p-21f);
}

// From a few triangles of each cluster. It only decides in which round a group is drawn.
DEVICE void find_normal(const BoxesParams& params, Run run, CullBox& box) {
    f32 sum[3] = {}, area = 0;
    for (u32 triangle = 0; triangle < CLUSTER_TRIANGLES && lane_index() < run.count;
         triangle += 40) {
        const ClusterRecord cluster(params.clusters, params.bounds[run.start + lane_index()]);
        const auto corner = [&](u32 index) {
            const Position point = cluster.position(cluster.corner(triangle, index));
            return make_float3(point.x, point.y, point.z);
        };
        const auto [x, y, z] = cross(corner(1) - corner(0), corner(2) - corner(0));
        sum[0] += x, sum[1] += y, sum[2] += z;
        area += sqrtf(x * x + y * y + z * z);
    }
    area = sum_over_lanes(area);
    for (u32 axis = 0; axis < 3; axis++)
        box.normal[axis] = sum_over_lanes(sum[axis]) / area;
}

extern "C" __global__ void __launch_bounds__(CULL_THREADS)
    KERNEL_NAME(const __grid_constant__ BoxesParams params) {
    const u32 index = blockIdx.x * (CULL_THREADS / 32) + warp_index();
    if (index >= params.boxes.length) return;
    const Run run = params.contents[index];
    CullBox box = {};
    for (u32 axis = 0; axis < 3; axis++)
        fit_axis(params, run, axis, box.bounds);
    u32 triangle_count = 0;
    for (u32 at = run.start + lane_index(); at < run.start + run.count; at += 32) {
        if (!params.inner.length) triangle_count += params.bounds[at].triangle_count;
        box.cluster_count += params.inner.length ? params.inner[at].cluster_count : 1;
    }
    box.bounds.triangle_count = sum_over_lanes(triangle_count);
    box.cluster_count = sum_over_lanes(box.cluster_count);
    if (!params.inner.length) find_normal(params, run, box);
    if (lane_index() == 0) params.boxes[index] = box;
}
