// Hybrid in rounds, stage 1b: culls the groups of the nodes that are left.
//
// Reads:  group_runs, groups, group_boxes, the pyramid, the frame's views and draws.
// Writes: listed_groups and its counter; placed_groups; views.is_needed.
// A warp takes one run, and a lane one group. No order is kept, and the queue is never full.
#include "common/block.cuh"
#include "common/vector.cuh"
#include "hybrid/box_tests.cuh"

constexpr u32 WARPS = CULL_THREADS / 32;
// A group faces away if its mean normal has this much of the direction in which it is seen.
constexpr f32 FACING_AWAY = 0.05f;

// The far side of a dense mesh is likely to be hidden by its near side, so it waits for the next
// round. It may not be dropped for its normals, as snapping can flip a sliver.
DEVICE bool is_put_off(const CullBox& box, const Matrix& matrix, const BoxFootprint& footprint) {
    const auto [x, y, z] = box.bounds.centre;
    const float4 clip = transform(matrix, {x, y, z});
    // The direction in the model in which a coordinate over w grows.
    const auto gradient = [&](float4 row, f32 value) {
        return mad(xyz(matrix.w), -value / clip.w, xyz(row));
    };
    const float3 sight = cross(gradient(matrix.x, clip.x), gradient(matrix.y, clip.y));
    const f32 along = dot(sight, make_float3(box.normal[0], box.normal[1], box.normal[2]));
    const f32 away = dot(sight, gradient(matrix.z, clip.z)) < 0 ? along : -along;
    return footprint.verdict == Verdict::Unclipped &&
           footprint.samples.width() * footprint.samples.height() <
               i32(box.bounds.triangle_count) &&
           away > FACING_AWAY * sqrtf(dot(sight, sight));
}

// Culls this lane's group of `run`, and returns whether it survives.
DEVICE bool cull_group(const RoundParams& params, const GroupRun run, ListedGroup& survivor) {
    const HybridParams& hybrid = params.hybrid;
    const Frame& frame = hybrid.frame;
    const u32 view_index = view_at(hybrid, run.first_placed / hybrid.part.item_count);
    const u32 own = min(lane_index(), run.count - 1u), placed = run.first_placed + own;
    const Group group =
        hybrid.groups[hybrid.part.first_item + run.first_placed % hybrid.part.item_count + own];
    const CullBox box = params.group_boxes[run.first_box + own];
    const View& view = frame.views[view_index];
    const Matrix matrix =
        gather_matrix(compose_entry(view, draw_in(frame, view, run.draw), lane_index() % 16));
    const DrawRecord& draw = draw_in(frame, view, group.draw);
    const Origin origin = {draw.first_id, view_index, group.draw << DRAW_FLAG_BITS | draw.flags};
    if (lane_index() >= run.count) return false;

    const int2 sample_offset = sample_offset_of(view);
    const BoxFootprint footprint =
        footprint_of(frame, box.bounds, matrix, sample_offset, spread_of(hybrid));
    const bool is_late =
        params.round - run.is_late + 1 < params.round_count && is_put_off(box, matrix, footprint);
    if (is_late && !run.is_late) ask_for_round(params, view_index, params.round + 1);
    if (is_late != bool(run.is_late)) return false;

    const Verdict verdict = judge_in_round(params, view_index, footprint);
    TALLY(frame, boxes_tested, 1);
    if (!may_show(verdict)) {
        note_clusters(hybrid, placed, 0, group.cluster_count, verdict);
        return false;
    }
    PlacedGroup record = {{}, {sample_offset.x, sample_offset.y}, origin};
    *reinterpret_cast<Matrix*>(record.clip_from_model) = matrix;
    hybrid.placed_groups[placed] = record;
    survivor = {placed, view_index, group.first_cluster, group.cluster_count};
    return true;
}

extern "C" __global__ void __launch_bounds__(CULL_THREADS)
    KERNEL_NAME(const __grid_constant__ RoundParams params) {
    wait_for_previous_kernel();
    Counters& counters = params.hybrid.part.counters[0];
    const u32 count = counters.group_runs;
    for (u32 first = blockIdx.x * WARPS; first < count; first += gridDim.x * WARPS) {
        const u32 index = first + uniform_warp_index();
        ListedGroup survivor;
        const bool survives =
            index < count && cull_group(params, params.group_runs[index], survivor);
        const BlockSum sum = block_sum<CULL_THREADS>(survives);
        const u32 start = block_reserve(&counters.groups, sum.total);
        if (survives) params.listed_groups[start + sum.before] = survivor;
    }
}
