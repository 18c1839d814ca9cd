// Hybrid in rounds, first of all: finds the depths that divide each view's nodes among the rounds,
// nearest first, and clears the frame. The division decides the speed, and never a pixel.
//
// Reads:  nodes, node_boxes, the frame's views and draws.
// Writes: views; the part's keys if it clears.
// A block takes one view, and a thread one node of an even sample of them. A round ends once the
// boxes so far cover the scene's share of the image several times over, so a view in which little
// overlaps has all in its first round.
#include "common/block.cuh"
#include "hybrid/clearing.cuh"
#include "hybrid/box_tests.cuh"

// The first round's boxes cover the scene this many times, and each later round doubles the sum.
constexpr f32 FIRST_LAYERS = 1.0f;
// Boxes may be nearly empty, so the first round also has at least this share of the clusters in
// view, which likewise doubles.
constexpr f32 FIRST_SHARE = 1.0f / 128;

// What one thread's node stands for. All is 0 if it cannot show.
struct alignas(16) Sampled {
    i32 nearest;
    f32 area, clusters;
};

struct BlockMemory {
    Sampled sampled[CULL_THREADS];
    Box whole; // holds the samples of them all
    i32 ends[MAX_ROUNDS];
};

DEVICE void sample_node(const RoundParams& params, u32 view, BlockMemory& memory) {
    const u64 count = params.nodes.length, shares = max(count, u64(CULL_THREADS));
    const u32 first = shares * threadIdx.x / CULL_THREADS;
    const u32 length = shares * (threadIdx.x + 1) / CULL_THREADS - first;
    memory.sampled[threadIdx.x] = {};
    if (first >= count) return;
    // A fixed stride could follow one row of a grid.
    const CullNode node = params.nodes[first + __umulhi(threadIdx.x * 0x9e3779b9u, length)];
    const auto [verdict, samples, nearest] = footprint_of(params, node, view);
    if (!may_show(verdict) || samples.is_empty()) return;
    memory.sampled[threadIdx.x] = {nearest, f32(length) * samples.width() * samples.height(),
                                   f32(length) * box_of(params, node).cluster_count};
    atomicMin(&memory.whole.x0, samples.x0);
    atomicMin(&memory.whole.y0, samples.y0);
    atomicMax(&memory.whole.x1, samples.x1);
    atomicMax(&memory.whole.y1, samples.y1);
}

// Ends each round that is complete without this thread's node.
DEVICE void end_rounds(const RoundParams& params, BlockMemory& memory) {
    const i32 nearest = memory.sampled[threadIdx.x].nearest;
    if (!nearest) return;
    f32 area_before = 0, clusters_before = 0, clusters = 0;
#pragma unroll 8
    for (const Sampled other : memory.sampled) {
        if (other.nearest > nearest) area_before += other.area, clusters_before += other.clusters;
        clusters += other.clusters;
    }
    const f32 layers = area_before / (memory.whole.width() * memory.whole.height());
    const f32 progress = fminf(layers / FIRST_LAYERS, clusters_before / clusters / FIRST_SHARE);
    for (u32 round = 0; round + 1 < params.round_count && progress >= 1 << round; round++)
        atomicMax(&memory.ends[round], nearest);
}

extern "C" __global__ void __launch_bounds__(CULL_THREADS)
    KERNEL_NAME(const __grid_constant__ RoundParams params) {
    __shared__ BlockMemory memory;
    wait_for_previous_kernel();
    const Part& part = params.hybrid.part;
    for (u32 view = blockIdx.x; view < part.view_count; view += gridDim.x) {
        if (threadIdx.x == 0) memory.whole = {NO_TEXEL, NO_TEXEL, 0, 0};
        if (threadIdx.x < MAX_ROUNDS) memory.ends[threadIdx.x] = 0;
        __syncthreads();
        sample_node(params, view_at(params.hybrid, view), memory);
        __syncthreads();
        end_rounds(params, memory);
        __syncthreads();
        if (threadIdx.x >= MAX_ROUNDS) continue;
        params.views[view].ends[threadIdx.x] = memory.ends[threadIdx.x];
        params.views[view].is_needed[threadIdx.x] = 0;
    }
    clear_keys(params.hybrid);
}
