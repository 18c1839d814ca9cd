// Makes a kernel of a function of one thread, for the GPU or the host. On the host a block is a
// loop, so these kernels use no barrier, no shared memory and no warp operation.
#pragma once
#include "common/layouts.cuh"

#ifdef RASTRUM_HOST

// Defines the kernel, in which each thread calls `function(params, its index in the grid)`.
#define EACH_THREAD_OF(block_threads, Params, function)                                            \
    extern "C" [[gnu::flatten]] void KERNEL_NAME(const void* bytes, u32 block) {                   \
        Params params;                                                                             \
        __builtin_memcpy(&params, bytes, sizeof params);                                           \
        for (u32 thread = 0; thread < block_threads; thread++)                                     \
            function(params, block* block_threads + thread);                                       \
    }

template <typename T>
DEVICE T atomic_add(T& target, T value) {
    return __atomic_fetch_add(&target, value, __ATOMIC_RELAXED);
}

#else

#define EACH_THREAD_OF(block_threads, Params, function)                                            \
    extern "C" __global__ void __launch_bounds__(block_threads)                                    \
        KERNEL_NAME(const __grid_constant__ Params params) {                                       \
        function(params, blockIdx.x* block_threads + threadIdx.x);                                 \
    }

template <typename T>
DEVICE T atomic_add(T& target, T value) {
    return atomicAdd(&target, value);
}

#endif
