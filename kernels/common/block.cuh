// Operations across a block, and between launches. All threads must call each of them together.
#pragma once
#include "common/warp.cuh"

// Waits until the launch before this one has ended. It does nothing in a launch that was not
// allowed to start early.
DEVICE void wait_for_previous_kernel() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

struct BlockSum {
    u32 before; // over the threads before this one
    u32 total;
};

// Holds a barrier, and may be called again at once.
template <u32 THREADS>
DEVICE BlockSum block_sum(u32 value) {
    __shared__ u32 warp_totals[THREADS / 32];
    const u32 running = warp_running_sum(value);
    __syncthreads();
    if (lane_index() == 31) warp_totals[warp_index()] = running;
    __syncthreads();
    BlockSum sum = {running - value, 0};
#pragma unroll
    for (u32 warp = 0; warp < THREADS / 32; warp++) {
        if (warp < warp_index()) sum.before += warp_totals[warp];
        sum.total += warp_totals[warp];
    }
    return sum;
}

// Takes `count` places in a queue, with one atomic, and returns the first. Between two calls there
// must be a barrier, such as that of `block_sum`.
template <typename Length>
DEVICE Length block_reserve(Length* length, u32 count) {
    __shared__ Length first;
    if (threadIdx.x == 0) first = count ? atomicAdd(length, Length(count)) : 0;
    __syncthreads();
    return first;
}
