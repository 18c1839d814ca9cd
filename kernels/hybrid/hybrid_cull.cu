// Hybrid, stage 1: culls clusters by their boxes, and clears the frame.
//
// Reads:  groups, bounds, the frame's views and draws.
// Writes: visible and counters.clusters; placed_groups; zeroes queue_lengths and list_lengths,
//         and the part's keys if it clears.
// A warp takes one group in one view, and a lane one cluster. No order is kept. `visible` has room
// for every cluster, so it is never full. Boxes prove nothing if the shader moves vertices.
#include "common/block.cuh"
#include "hybrid/clearing.cuh"
#include "hybrid/verdicts.cuh"

constexpr u32 WARPS = CULL_THREADS / 32;

// Culls this lane's cluster of the group `placed`, and returns whether it survives.
DEVICE bool cull_group(const HybridParams& params, u32 placed, VisibleCluster& survivor) {
    const Frame& frame = params.frame;
    const u32 lane = lane_index(), view_index = view_at(params, placed / params.part.item_count);
    const Group group = params.groups[params.part.first_item + placed % params.part.item_count];
    const u32 cluster = group.first_cluster + min(lane, group.cluster_count - 1);
    const ClusterBounds box = params.bounds[cluster];
    const View& view = frame.views[view_index];
    const DrawRecord& draw = draw_in(frame, view, group.draw);
    if (is_hidden(draw)) return false;
    const Origin origin = {draw.first_id, view_index, group.draw << DRAW_FLAG_BITS | draw.flags};
    const int2 sample_offset = sample_offset_of(view);

    const f32 entry = compose_entry(view, draw, lane % 16);
    const Verdict verdict = MOVES_VERTICES ? Verdict::Unknown
                                           : judge_bounds(frame, box, gather_matrix(entry),
                                                          sample_offset, spread_of(params));
    const bool exists = lane < group.cluster_count, may_clip = verdict == Verdict::Unknown;
    const bool survives = exists && may_show(verdict);
    TALLY(frame, boxes_tested, exists);
    if (exists) note_clusters(params, placed, lane, 1, verdict);

    if (any_lane(survives)) {
        PlacedGroup& record = params.placed_groups[placed];
        if (lane < 16) record.clip_from_model[lane] = entry;
        if (lane == 0) {
            record.sample_offset[0] = sample_offset.x;
            record.sample_offset[1] = sample_offset.y;
            record.origin = origin;
        }
    }
    survivor = {box.address, placed << 9 | may_clip << 8 | box.vertex_count};
    return survives;
}

DEVICE void cull(const HybridParams& params) {
    const u32 count = params.part.view_count * params.part.item_count;
    for (u32 first = blockIdx.x * WARPS; first < count; first += gridDim.x * WARPS) {
        const u32 placed = first + uniform_warp_index();
        VisibleCluster survivor;
        const bool survives = placed < count && cull_group(params, placed, survivor);
        const BlockSum sum = block_sum<CULL_THREADS>(survives);
        const u32 start = block_reserve(&params.part.counters[0].clusters, sum.total);
        if (survives) params.visible[start + sum.before] = survivor;
    }
}

extern "C" __global__ void __launch_bounds__(CULL_THREADS)
    KERNEL_NAME(const __grid_constant__ HybridParams params) {
    wait_for_previous_kernel();
    cull(params);
    clear_queues(params);
    clear_keys(params);
}
