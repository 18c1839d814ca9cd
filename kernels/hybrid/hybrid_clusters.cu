// Hybrid, stage 2: transforms clusters and draws their tiny triangles.
//
// Reads:  visible, placed_groups, clusters.
// Writes: keys, by atomic maximum; larger or masked triangles to `triangles`, and those that need
//         clipping to clip_jobs, with their counters.
// A warp takes one cluster. A lane stands for a vertex, then for a triangle, then for a triangle
// whose box holds a sample. No order is kept. What does not fit a queue is only counted.
#include "common/block.cuh"
#include "hybrid/survivors.cuh"
#include "shading/moved.cuh"

constexpr u32 WARPS = CLUSTER_THREADS / 32;
constexpr u32 BLOCKS_PER_MULTIPROCESSOR = FULL || MOVES_VERTICES ? 4 : 8;
// Rounds of 32 vertices that are fetched at once. Few clusters have more.
constexpr u32 USUAL_ROUNDS = 3;

// What a warp knows of its cluster.
struct Job {
    const Cluster& cluster;
    const PlacedGroup& group;
    u32 vertex_count;
};

DEVICE Position position_in(const Cluster& cluster, u32 vertex) {
    return {cluster.x[vertex], cluster.y[vertex], cluster.z[vertex]};
}

DEVICE Matrix matrix_of(const PlacedGroup& group) {
    const float4* rows = reinterpret_cast<const float4*>(group.clip_from_model);
    return {rows[0], rows[1], rows[2], rows[3]};
}

DEVICE void snap_any_vertices(const Frame& frame, const Job& job, WarpMemory& memory) {
    const Matrix matrix = matrix_of(job.group);
#pragma unroll 1
    for (u32 index = lane_index(); index < job.vertex_count; index += 32) {
        const float4 clip = transform(matrix, position_in(job.cluster, index));
        Corner corner;
        corner.outcode =
            snap_any(frame, clip, offset_ahead(job.group.sample_offset), corner.vertex);
        keep_corner(memory, index, corner);
    }
}

// Spare places repeat a vertex, so no lane needs a test.
DEVICE void snap_unclipped_vertices(const Frame& frame, const Job& job, WarpMemory& memory) {
    const Matrix matrix = matrix_of(job.group);
    const int2 offset = offset_ahead(job.group.sample_offset);
    const auto snap_vertex = [&](u32 index, Position position) {
        const float4 clip = transform(matrix, position);
        keep_corner(memory, index, {snap(frame, clip, reciprocal_in_range(clip.w), offset)});
    };
    Position positions[USUAL_ROUNDS];
#pragma unroll
    for (u32 round = 0; round < USUAL_ROUNDS; round++)
        positions[round] = position_in(job.cluster, 32 * round + lane_index());
    // No load may move past this, so they all wait for memory together.
    __syncwarp();
#pragma unroll
    for (u32 round = 0; round < USUAL_ROUNDS; round++)
        snap_vertex(32 * round + lane_index(), positions[round]);
    static_assert(CLUSTER_VERTICES == 32 * (USUAL_ROUNDS + 1));
    const u32 last = 32 * USUAL_ROUNDS + lane_index();
    if (job.vertex_count > 32 * USUAL_ROUNDS) snap_vertex(last, position_in(job.cluster, last));
}

// Packs the triangles that need setup into memory.survivors, and returns their number.
template <bool MAY_CLIP>
DEVICE u32 select_triangles(const HybridParams& params, const Job& job, WarpMemory& memory) {
    const uint4 words = reinterpret_cast<const uint4*>(job.cluster.triangles)[lane_index()];
    const uint4 elements = reinterpret_cast<const uint4*>(job.cluster.elements)[lane_index()];
    if (MAY_CLIP)
        snap_any_vertices(params.frame, job, memory);
    else
        snap_unclipped_vertices(params.frame, job, memory);
    reinterpret_cast<uint4*>(memory.elements)[lane_index()] = elements;
    __syncwarp();
    const u32 triangles[4] = {words.x, words.y, words.z, words.w};
    u32 count = 0;
#pragma unroll
    for (const u32 triangle : triangles) {
        bool survives = box_holds_sample(memory, triangle);
        if (MAY_CLIP)
            survives &=
                is_unclipped(params, job.group.origin, memory, triangle, true, [&](u32 corner) {
                    const u32 vertex = triangle >> 8 * corner & 255;
                    return transform(matrix_of(job.group), position_in(job.cluster, vertex));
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
    const u32 element = job.cluster.elements[min(first + lane_index(), count - 1)];
    const Origin& origin = job.group.origin;
    float4 clip[3];
    load_moved_corners(params.frame, origin.view, origin.id + element, clip);
    return select_own_triangles(params, origin, offset_ahead(job.group.sample_offset), element,
                                first + lane_index() < count, clip, memory);
}

DEVICE void draw_cluster(const HybridParams& params, VisibleCluster visible, u32 turn,
                         WarpMemory& memory) {
    const Job job = {params.clusters[visible.cluster], params.placed_groups[visible.packed >> 9],
                     visible.packed & 255};
    if constexpr (MOVES_VERTICES) {
        const u32 total = params.bounds[visible.cluster].triangle_count;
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
