// Tiled, stage 0 of a large pass: marks the triangles that may cover a sample, so that setup can
// pass over the rest. It works through clusters, which keep no order, and its marks are in order.
//
// Reads:  draws, clusters, bounds, the frame's views and draws.
// Writes: marks, by atomic or.
// A warp takes `task_clusters` consecutive clusters in one view. A lane stands for a cluster's box,
// then for a vertex, and then for a triangle.
#include "common/block.cuh"
#include "hybrid/bounds.cuh"
#include "hybrid/cluster_vertices.cuh"

constexpr u32 WARPS = SIEVE_THREADS / 32;
constexpr u32 BLOCKS_PER_MULTIPROCESSOR = FULL ? 4 : 8;

// One draw in one view. It is in shared memory, which leaves the registers to the triangles.
struct alignas(16) PlacedDraw {
    Matrix matrix;
    int2 offset; // from `offset_ahead`
    u32 flags;
    u32 first_chunk; // an index into the marks
};

DEVICE void mark(const MarkParams& params, const PlacedDraw& draw, const WarpMemory& memory,
                 u32 triangle) {
    const u32 element = pick<3>(memory.elements, triangle);
    ChunkMarks& chunk = params.marks.chunks[draw.first_chunk + element / CHUNK_TRIANGLES];
    atomicOr(&chunk.words[element % CHUNK_TRIANGLES / 32], 1u << element % 32);
}

// For a tiny triangle the answer is exact. All lanes call this together.
DEVICE bool may_cover(const Frame& frame, const WarpMemory& memory, u32 flags, u32 triangle) {
    Vertex v[3];
    load_corners(memory, triangle, v);
    const i64 area = signed_area(v);
    const bool faces = keeps_facing({0, 0, flags}, area);
    if (!any_lane(faces)) return false;
    const Box box = sample_box(v, 0);
    const i32 side = max(box.width(), box.height());
    measure_from(v, box.x0, box.y0);
    orient(v, i32(area));
    const u32 coverage = tiny_coverage(v, any_lane(faces && side > 2 && side <= TINY_SIDE));
    return faces && !box.within(image_box(frame)).is_empty() && (side > TINY_SIDE || coverage);
}

template <bool MAY_CLIP>
DEVICE void sieve_cluster(const MarkParams& params, const PlacedDraw& draw,
                          const ClusterRecord& cluster, WarpMemory& memory) {
    const uint4 words =
        load_cluster<MAY_CLIP>(params.frame, cluster, Matrix(draw.matrix), draw.offset, memory);
    const u32 triangles[4] = {words.x, words.y, words.z, words.w};
    u32 count = 0;
#pragma unroll
    for (const u32 triangle : triangles) {
        const Fate fate = MAY_CLIP ? fate_of(pick<0>(memory.corners, triangle).outcode,
                                             pick<1>(memory.corners, triangle).outcode,
                                             pick<2>(memory.corners, triangle).outcode)
                                   : Fate::Draw;
        if (fate == Fate::Clip) mark(params, draw, memory, triangle);
        const bool survives = box_holds_sample(memory, triangle) & (fate == Fate::Draw);
        count = keep_survivors(memory, count, triangle, survives);
    }
    __syncwarp();
#pragma unroll 1
    for (u32 first = 0; first < count; first += 32) {
        const u32 triangle = survivor_at(memory, first, count);
        if (may_cover(params.frame, memory, draw.flags, triangle))
            mark(params, draw, memory, triangle);
    }
    __syncwarp();
}

// Sieves `count` clusters of one draw, from `first`.
DEVICE void sieve_clusters(const MarkParams& params, const PlacedDraw& draw, u32 first, u32 count,
                           WarpMemory& memory) {
    const Frame& frame = params.frame;
    const ClusterBounds box = params.bounds[first + min(lane_index(), count - 1)];
    const Verdict verdict = judge_bounds(frame, box, draw.matrix,
                                         make_int2(draw.offset.x + AHEAD, draw.offset.y + AHEAD));
    const bool exists = lane_index() < count, may_clip = verdict == Verdict::Unknown;
    const bool survives = exists && (may_clip || verdict == Verdict::Unclipped);
    TALLY(frame, boxes_tested, exists);
    TALLY(frame, clusters_outside, exists && verdict == Verdict::Outside);
    TALLY(frame, clusters_between_samples, exists && verdict == Verdict::BetweenSamples);
    TALLY(frame, clusters_drawn, survives);
    const u32 own = may_clip << 8 | box.vertex_count;
    for (u32 lanes = ballot(survives); lanes;) {
        const u32 lane = take_any_bit(lanes), packed = from_lane(own, lane);
        const ClusterRecord cluster(params.clusters, from_lane(box.address, lane), packed & 255);
        if (packed & 256)
            sieve_cluster<true>(params, draw, cluster, memory);
        else
            sieve_cluster<false>(params, draw, cluster, memory);
    }
}

DEVICE void place_draw(const MarkParams& params, u32 view_in_part, const SievedDraw& sieved,
                       PlacedDraw& placed) {
    const View& view = params.frame.views[params.first_view + view_in_part];
    const DrawRecord& draw = draw_in(params.frame, view, sieved.draw);
    __syncwarp();
    if (lane_index() < 16)
        reinterpret_cast<f32*>(&placed.matrix)[lane_index()] =
            compose_entry(view, draw, lane_index());
    if (lane_index() == 16) {
        placed.offset = offset_ahead(view.sample_offset);
        placed.flags = draw.flags;
        placed.first_chunk =
            view_in_part * params.marks.view_chunks + sieved.first_chunk - params.marks.first_chunk;
    }
    __syncwarp();
}

extern "C" __global__ void __launch_bounds__(SIEVE_THREADS, BLOCKS_PER_MULTIPROCESSOR)
    KERNEL_NAME(const __grid_constant__ MarkParams params) {
    __shared__ WarpMemory memories[WARPS];
    __shared__ PlacedDraw placed[WARPS];
    wait_for_previous_kernel();
    const u32 warp = uniform_warp_index(), task = blockIdx.x * WARPS + warp;
    const u32 view_tasks = divide_up(params.cluster_count, params.task_clusters);
    const u32 view = task / view_tasks, start = task % view_tasks * params.task_clusters;
    if (view >= params.view_count) return;
    u32 first = params.clusters_before + start;
    const u32 end = first + min(params.task_clusters, params.cluster_count - start);
    u32 index = warp_last_where(
        params.draws.length, [&](u32 draw) { return params.draws[draw].clusters_before <= first; });
    for (; first < end; index++) {
        const SievedDraw sieved = params.draws[index];
        const u32 own = first - sieved.clusters_before;
        const u32 count = min(end - first, sieved.cluster_count - own);
        if (!count) continue;
        place_draw(params, view, sieved, placed[warp]);
        sieve_clusters(params, placed[warp], sieved.first_cluster + own, count, memories[warp]);
        first += count;
    }
}
