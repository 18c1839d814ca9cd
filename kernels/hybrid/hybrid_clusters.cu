// Hybrid, stage 2: transforms clusters and draws their tiny triangles.
//
// Reads:  visible, placed_groups, clusters.
// Writes: keys, by atomic maximum; larger or masked triangles to `triangles`, and those that need
//         clipping to clip_jobs, with their counters.
// A warp takes one cluster. A lane stands for a vertex, then for a triangle, then for a triangle
// whose box holds a sample. No order is kept. What does not fit a queue is only counted.
#include "common/block.cuh"
#include "hybrid/cluster_vertices.cuh"
#include "shading/moved.cuh"

constexpr u32 WARPS = CLUSTER_THREADS / 32;
constexpr u32 BLOCKS_PER_MULTIPROCESSOR = MOVES_VERTICES ? 4 : MULTISAMPLE ? 7 : FULL ? 4 : 8;

// What a warp knows of its cluster.
struct Job {
    ClusterRecord cluster;
    const PlacedGroup& group;
};

DEVICE Matrix matrix_of(const PlacedGroup& group) {
    const float4* rows = reinterpret_cast<const float4*>(group.clip_from_model);
    return {rows[0], rows[1], rows[2], rows[3]};
}

// Packs the triangles that need setup into memory.survivors, and returns their number.
template <bool MAY_CLIP>
DEVICE u32 select_triangles(const HybridParams& params, const Job& job, WarpMemory& memory) {
    const uint4 words = load_cluster<MAY_CLIP>(params.frame, job.cluster, matrix_of(job.group),
                                               offset_ahead(job.group.sample_offset), memory);
    const u32 triangles[4] = {words.x, words.y, words.z, words.w};
    u32 count = 0;
#pragma unroll
    for (const u32 triangle : triangles) {
        bool survives = holds_any_sample(params, memory, triangle);
        if (MAY_CLIP)
            survives &=
                is_unclipped(params, job.group.origin, memory, triangle, true, [&](u32 corner) {
                    const u32 vertex = triangle >> 8 * corner & 255;
                    return transform(matrix_of(job.group), job.cluster.position(vertex));
                });
        count = keep_survivors(memory, count, triangle, survives);
    }
    __syncwarp();
    return count;
}

// The same for the 32 triangles from `first`, under a shader that moves vertices. A cluster merges
// corners that have one position, which the shader may part.
DEVICE u32 select_moved_triangles(const HybridParams& params, const Job& job, u32 first, u32 count,
                                  WarpMemory& memory) {
    const u32 element = job.cluster.element(min(first + lane_index(), count - 1));
    const Origin& origin = job.group.origin;
    float4 clip[3];
    load_moved_corners(params.frame, origin.view, origin.id + element, clip);
    return select_own_triangles(params, origin, offset_ahead(job.group.sample_offset), element,
                                first + lane_index() < count, clip, memory);
}

DEVICE void draw_cluster(const HybridParams& params, VisibleCluster visible, u32 turn,
                         WarpMemory& memory) {
    const Job job = {ClusterRecord(params.clusters, visible.cluster, visible.packed & 255),
                     params.placed_groups[visible.packed >> 9]};
    if constexpr (MOVES_VERTICES) {
        const u32 total = job.cluster.triangle_count();
        for (u32 first = 0; first < total; first += 32) {
            const u32 count = select_moved_triangles(params, job, first, total, memory);
            draw_survivors(params, job.group.origin, count, turn + first / 2, memory);
        }
    } else {
        const u32 count = visible.packed & 256 ? select_triangles<true>(params, job, memory)
                                               : select_triangles<false>(params, job, memory);
        draw_survivors(params, job.group.origin, count, turn, memory);
    }
}

extern "C" __global__ void __launch_bounds__(CLUSTER_THREADS, BLOCKS_PER_MULTIPROCESSOR)
    KERNEL_NAME(const __grid_constant__ HybridParams params) {
    __shared__ WarpMemory memories[WARPS];
    wait_for_previous_kernel();
    // Each entry is fetched before it is known to be needed, to hide the wait for it.
    const auto fetch = [&](u32 index) {
        return params.visible[min(index, u32(params.visible.length) - 1)];
    };
    const u32 count = params.part.counters[0].clusters, stride = gridDim.x * WARPS;
    const u32 warp = uniform_warp_index();
    WarpMemory& memory = memories[warp];
    u32 index = spread_warp_index();
    for (VisibleCluster next = fetch(index); index < count; index += stride) {
        const VisibleCluster visible = next;
        next = fetch(index + stride);
        draw_cluster(params, visible, index, memory);
    }
}
