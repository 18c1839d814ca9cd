// Hybrid in rounds, stage 1c: culls the clusters of the groups that are left.
//
// Reads:  listed_groups, placed_groups, bounds, the pyramid.
// Writes: visible and counters.clusters.
// A warp takes one group, and a lane one cluster. No order is kept, and the queue is never full.
#include "common/block.cuh"
#include "hybrid/box_tests.cuh"

constexpr u32 WARPS = CULL_THREADS / 32;
// A warp gathers survivors until it has this many, as atomics on one counter take turns.
constexpr u32 GATHERED = 96;

// Culls this lane's cluster of `group`, and returns whether it survives.
DEVICE bool cull_cluster(const RoundParams& params, const ListedGroup group,
                         VisibleCluster& survivor) {
    const HybridParams& hybrid = params.hybrid;
    if (lane_index() >= group.cluster_count) return false;
    const u32 cluster = group.first_cluster + lane_index();
    const ClusterBounds box = hybrid.bounds[cluster];
    const PlacedGroup& placed = hybrid.placed_groups[group.placed];
    const BoxFootprint footprint = footprint_of(
        hybrid.frame, box, *reinterpret_cast<const Matrix*>(placed.clip_from_model),
        make_int2(placed.sample_offset[0], placed.sample_offset[1]), spread_of(hybrid));
    const Verdict verdict = judge_in_round(params, group.view, footprint);
    TALLY(hybrid.frame, boxes_tested, 1);
    note_clusters(hybrid, group.placed, lane_index(), 1, verdict);
    survivor = {box.address,
                group.placed << 9 | (verdict == Verdict::Unknown) << 8 | box.vertex_count};
    return may_show(verdict);
}

DEVICE void copy_out(const HybridParams& params, const VisibleCluster* gathered, u32 count,
                     u32 start) {
    __syncwarp();
    for (u32 index = lane_index(); index < count; index += 32)
        params.visible[start + index] = gathered[index];
    __syncwarp();
}

extern "C" __global__ void __launch_bounds__(CULL_THREADS)
    KERNEL_NAME(const __grid_constant__ RoundParams params) {
    __shared__ VisibleCluster memories[WARPS][GATHERED + 32];
    wait_for_previous_kernel();
    Counters& counters = params.hybrid.part.counters[0];
    // Each entry is fetched before it is known to be needed, to hide the wait for it.
    const auto fetch = [&](u32 index) {
        return params.listed_groups[min(index, u32(params.listed_groups.length) - 1)];
    };
    const u32 count = counters.groups, stride = gridDim.x * WARPS;
    VisibleCluster* const gathered = memories[uniform_warp_index()];
    u32 index = blockIdx.x * WARPS + uniform_warp_index(), held = 0;
    for (ListedGroup next = fetch(index); index < count; index += stride) {
        const ListedGroup group = next;
        next = fetch(index + stride);
        VisibleCluster survivor;
        const bool survives = cull_cluster(params, group, survivor);
        const u32 lanes = ballot(survives);
        if (survives) gathered[held + rank_among(lanes)] = survivor;
        held += __popc(lanes);
        if (held < GATHERED) continue;
        const u32 start = lane_index() == 0 ? atomicAdd(&counters.clusters, held) : 0;
        copy_out(params.hybrid, gathered, held, from_lane(start, 0));
        held = 0;
    }
    const BlockSum sum = block_sum<CULL_THREADS>(lane_index() == 31 ? held : 0);
    copy_out(params.hybrid, gathered, held,
             block_reserve(&counters.clusters, sum.total) + sum.before);
}
