// Tiled, before the sieve: clears its marks.
//
// Writes: marks.
// A thread takes one chunk at a time.
#include "common/block.cuh"
#include "common/layouts.cuh"

extern "C" __global__ void __launch_bounds__(SIEVE_THREADS)
    KERNEL_NAME(const __grid_constant__ MarkParams params) {
    wait_for_previous_kernel();
    for (u64 chunk = blockIdx.x * SIEVE_THREADS + threadIdx.x; chunk < params.marks.chunks.length;
         chunk += gridDim.x * SIEVE_THREADS)
        params.marks.chunks[chunk] = {};
}
