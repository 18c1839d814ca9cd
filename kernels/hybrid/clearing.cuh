// What the cull stages reset. All threads of the grid call each of these.
#pragma once
#include "common/keys.cuh"
#include "hybrid/sample_views.cuh"

// The last blocks go first, as they are the least likely to have had anything to cull.
DEVICE u32 clearing_thread() {
    return (gridDim.x - 1 - blockIdx.x) * CULL_THREADS + threadIdx.x;
}

DEVICE void clear_queues(const HybridParams& params) {
    const u32 thread = clearing_thread();
    for (u32 cell = thread; cell < params.list_lengths.length; cell += gridDim.x * CULL_THREADS)
        params.list_lengths[cell] = 0;
    if (thread < QUEUES)
        params.queue_lengths[thread].triangles = params.queue_lengths[thread].fragments = 0;
}

DEVICE void clear_keys(const HybridParams& params) {
    if (!params.part.clears) return;
    const u32 threads = gridDim.x * CULL_THREADS;
    const u64 pixels = params.frame.width * params.frame.height;
    const u64 first = params.part.first_view * pixels,
              end = view_at(params, params.part.view_count) * pixels;
#pragma unroll 4
    for (u64 pixel = first + clearing_thread(); pixel < end; pixel += threads)
        params.frame.keys[pixel] = BACKGROUND_KEY;
}
