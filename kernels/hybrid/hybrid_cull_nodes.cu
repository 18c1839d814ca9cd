// Hybrid in rounds, stage 1a: culls the round's nodes by their boxes.
//
// Reads:  nodes, node_boxes, views, the pyramid, the frame's views and draws.
// Writes: group_runs and its counter; node_rounds and views.is_needed; zeroes queue_lengths and
//         list_lengths.
// A thread takes one node in one view. The first round gives each node its round, in which it is
// tested. No order is kept, and the queue is never full.
#include "common/bits.cuh"
#include "common/block.cuh"
#include "hybrid/clearing.cuh"
#include "hybrid/box_tests.cuh"

// In node_rounds: the node has been dropped.
constexpr u32 NO_ROUND = 255;

DEVICE u32 round_by_depth(const ViewRounds& rounds, i32 nearest) {
    u32 round = 0;
    for (const i32 end : rounds.ends)
        round += nearest <= end;
    return round;
}

// Returns the node's groups in the part as one long run, which is empty if none is due now.
DEVICE GroupRun cull_node(const RoundParams& params, u32 view_in_part, const CullNode& node) {
    const HybridParams& hybrid = params.hybrid;
    const Part& part = hybrid.part;
    const u32 view = view_at(hybrid, view_in_part), first = max(node.first_group, part.first_item);
    const u32 end = min(node.first_group + node.group_count, part.first_item + part.item_count);
    GroupRun run = {view_in_part * part.item_count + (first - part.first_item),
                    node.first_box + (first - node.first_group), node.draw, u16(end - first), 0};
    u8& round = params.node_rounds[view_in_part * hybrid.groups.length + first];
    if (params.round > 0) {
        if (!rounds_of(params, view).is_needed[params.round]) return {};
        run.is_late = round + 1 == params.round;
        if (run.is_late) return run;
        if (round != params.round) return {};
    }

    const BoxFootprint footprint = footprint_of(params, node, view);
    const Verdict verdict = judge_in_round(params, view, footprint);
    if (params.round == 0 && may_show(verdict)) {
        round = round_by_depth(rounds_of(params, view), footprint.nearest);
        ask_for_round(params, view, round);
        if (round > 0) return {};
    }
    TALLY(hybrid.frame, boxes_tested, 1);
    if (may_show(verdict)) return run;
    round = NO_ROUND;
    for (u32 group = 0; group < run.count && hybrid.frame.tally.length; group++)
        note_clusters(hybrid, run.first_placed + group, 0,
                      hybrid.groups[first + group].cluster_count, verdict);
    return {};
}

extern "C" __global__ void __launch_bounds__(CULL_THREADS)
    KERNEL_NAME(const __grid_constant__ RoundParams params) {
    wait_for_previous_kernel();
    const Part& part = params.hybrid.part;
    const u32 index = blockIdx.x * CULL_THREADS + threadIdx.x, view = index / params.node_count;
    GroupRun all = {};
    if (view < part.view_count)
        all = cull_node(params, view, params.nodes[params.first_node + index % params.node_count]);
    const BlockSum sum = block_sum<CULL_THREADS>(divide_up(all.count, 32));
    const u32 start = block_reserve(&part.counters[0].group_runs, sum.total) + sum.before;
    for (u32 first = 0; first < all.count; first += 32)
        params.group_runs[start + first / 32] = {all.first_placed + first, all.first_box + first,
                                                 all.draw, u16(min(all.count - first, 32u)),
                                                 all.is_late};
    clear_queues(params.hybrid);
}
