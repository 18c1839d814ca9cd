// Hybrid, stage 2 where there are no clusters: transforms triangles straight from their indices,
// and draws the tiny ones.
//
// Reads:  groups, meshes, the frame's views and draws.
// Writes: what hybrid_clusters.cu does.
// A warp takes a run of CLUSTER_TRIANGLES consecutive triangles in one view, and a lane one
// triangle at a time. No order is kept. What does not fit a queue is only counted.
#include "common/block.cuh"
#include "hybrid/survivors.cuh"
#include "shading/moved.cuh"

constexpr u32 WARPS = CLUSTER_THREADS / 32;
constexpr u32 BLOCKS_PER_MULTIPROCESSOR = MOVES_VERTICES || (FULL && !MULTISAMPLE) ? 4 : 6;

DEVICE void draw_run(const HybridParams& params, u32 task, WarpMemory& memory) {
    const Frame& frame = params.frame;
    const u32 view_index = view_at(params, task / params.part.item_count);
    const u32 run = params.part.first_item + task % params.part.item_count;
    const Group group = params.groups[last_where(params.groups.length, [&](u32 index) {
        return params.groups[index].first_cluster <= run;
    })];
    const View& view = frame.views[view_index];
    const DrawRecord& draw = draw_in(frame, view, group.draw);
    if (is_hidden(draw)) return;
    const Origin origin = {draw.first_id, view_index, group.draw << DRAW_FLAG_BITS | draw.flags};
    const Matrix matrix = gather_matrix(compose_entry(view, draw, lane_index() % 16));
    const int2 offset = offset_ahead(view.sample_offset);
    const u32 first_index = draw.first_index, first_vertex = draw.first_vertex;

    const u32 start = (run - group.first_cluster) * CLUSTER_TRIANGLES;
    const u32 end = min(start + CLUSTER_TRIANGLES, draw.element_count);
#pragma unroll 1
    for (u32 first = start; first < end; first += 32) {
        const u32 element = min(first + lane_index(), end - 1);
        float4 clip[3];
#pragma unroll
        for (u32 corner = 0; corner < 3; corner++) {
            const u32 vertex = params.meshes.indices[first_index + 3 * element + corner];
            clip[corner] = transform(matrix, params.meshes.positions[first_vertex + vertex]);
        }
        load_moved_corners(frame, view_index, origin.id + element, clip);
        const bool exists = element == first + lane_index();
        const u32 count =
            select_own_triangles(params, origin, offset, element, exists, clip, memory);
        draw_survivors<32>(params, origin, count, task + (first - start) / 2, memory);
    }
}

extern "C" __global__ void __launch_bounds__(CLUSTER_THREADS, BLOCKS_PER_MULTIPROCESSOR)
    KERNEL_NAME(const __grid_constant__ HybridParams params) {
    __shared__ WarpMemory memories[WARPS];
    wait_for_previous_kernel();
    WarpMemory& memory = memories[uniform_warp_index()];
    const u32 count = params.part.view_count * params.part.item_count;
    for (u32 task = spread_warp_index(); task < count; task += gridDim.x * WARPS)
        draw_run(params, task, memory);
}
