// Makes a kernel of a function of one thread, for the GPU or the host. On the host a block is a
// loop, so these kernels use no barrier, no shared memory and no warp operation.
#pragma once
#include "common/layouts.cuh"

#ifdef RASTRUM_HOST

#define EACH_LIGHT_THREAD(Params, function)                                                        \
    extern "C" [[gnu::flatten]] void KERNEL_NAME(const void* bytes, u32 block) {                   \
        Params params;                                                                             \
        __builtin_memcpy(&params, bytes, sizeof params);                                           \
        for (u32 thread = 0; thread < LIGHT_THREADS; thread++)                                     \
            function(params, block* LIGHT_THREADS + thread);                                       \
    }

DEVICE u32 take_next(u32& count) {
    return __atomic_fetch_add(&count, 1, __ATOMIC_RELAXED);
}

#else

#define EACH_LIGHT_THREAD(Params, function)                                                        \
    extern "C" __global__ void __launch_bounds__(LIGHT_THREADS)                                    \
        KERNEL_NAME(const __grid_constant__ Params params) {                                       \
        function(params, blockIdx.x* LIGHT_THREADS + threadIdx.x);                                 \
    }

DEVICE u32 take_next(u32& count) {
    return atomicAdd(&count, 1u);
}

#endif
