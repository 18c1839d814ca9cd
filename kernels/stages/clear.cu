// Clears the frame.
#include "include/layouts.cuh"

extern "C" __global__ void __launch_bounds__(CLEAR_THREADS) KERNEL_NAME(const ClearParams params) {
    for (u64 i = blockIdx.x * CLEAR_THREADS + threadIdx.x; i < params.keys.length;
         i += gridDim.x * CLEAR_THREADS)
        params.keys[i] = 0;
}
