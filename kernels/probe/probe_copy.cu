// Copies with loads and stores, which is how mapped host memory crosses the bus.
//
// Reads:  each job's `from`.
// Writes: each job's `to`.
// Even blocks do one job and odd blocks the other, so that both run at once. The grid is even.
#include "common/layouts.cuh"

extern "C" __global__ void __launch_bounds__(COPY_THREADS)
    KERNEL_NAME(const __grid_constant__ CopyParams params) {
    const CopyJob& job = params.jobs[blockIdx.x % 2];
    const u64 first = blockIdx.x / 2 * COPY_THREADS + threadIdx.x;
    for (u64 index = first; index < job.from.length; index += gridDim.x / 2 * COPY_THREADS)
        job.to[index] = job.from[index];
}
