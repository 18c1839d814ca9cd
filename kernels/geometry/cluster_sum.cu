// Clusters, step 4: finds where each leaf's clusters go.
//
// Reads:  trees, extras.
// Writes: extras, as running sums; tree_extras.
// There is one block, and a thread takes a run of leaves.
#include "common/block.cuh"
#include "geometry/forest.cuh"

constexpr u32 RUN = 8;

extern "C" __global__ void __launch_bounds__(ARRAY_THREADS)
    KERNEL_NAME(const __grid_constant__ LeafParams params) {
    const u32 count = params.extras.length;
    for (u32 start = 0, before = 0; start < count; start += RUN * ARRAY_THREADS) {
        const u32 first = start + RUN * threadIdx.x;
        u32 sums[RUN], own = 0;
#pragma unroll
        for (u32 i = 0; i < RUN; i++)
            sums[i] = own += first + i < count ? params.extras[first + i] : 0;
        const BlockSum sum = block_sum<ARRAY_THREADS>(own);
#pragma unroll
        for (u32 i = 0; i < RUN; i++)
            if (first + i < count) params.extras[first + i] = before + sum.before + sums[i];
        before += sum.total;
    }
    __syncthreads();
    for (u32 index = threadIdx.x; index < params.forest.trees.length; index += ARRAY_THREADS) {
        const Tree tree = params.forest.trees[index];
        params.tree_extras[index] = params.extras[tree.first_leaf + leaf_count(tree) - 1];
    }
}
