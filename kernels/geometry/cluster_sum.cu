// Clusters, step 4: finds where each leaf's clusters go.
//
// Reads:  trees, sizes.
// Writes: sizes, as running sums; tree_sizes.
// There is one block, and a thread takes a run of leaves.
#include "common/block.cuh"
#include "geometry/forest.cuh"

constexpr u32 RUN = 8;

DEVICE LeafSize operator+(LeafSize one, LeafSize other) {
    return {one.extras + other.extras, one.units + other.units};
}

extern "C" __global__ void __launch_bounds__(ARRAY_THREADS)
    KERNEL_NAME(const __grid_constant__ LeafParams params) {
    const u32 count = params.sizes.length;
    LeafSize before = {};
    for (u32 start = 0; start < count; start += RUN * ARRAY_THREADS) {
        const u32 first = start + RUN * threadIdx.x;
        LeafSize sums[RUN], own = {};
#pragma unroll
        for (u32 i = 0; i < RUN; i++)
            sums[i] = own = own + (first + i < count ? params.sizes[first + i] : LeafSize{});
        const BlockSum extras = block_sum<ARRAY_THREADS>(own.extras);
        const BlockSum units = block_sum<ARRAY_THREADS>(own.units);
        const LeafSize base = before + LeafSize{extras.before, units.before};
#pragma unroll
        for (u32 i = 0; i < RUN; i++)
            if (first + i < count) params.sizes[first + i] = base + sums[i];
        before = before + LeafSize{extras.total, units.total};
    }
    __syncthreads();
    for (u32 index = threadIdx.x; index < params.forest.trees.length; index += ARRAY_THREADS) {
        const Tree tree = params.forest.trees[index];
        params.tree_sizes[index] = params.sizes[tree.first_leaf + leaf_count(tree) - 1];
    }
}
