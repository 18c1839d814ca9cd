// Hybrid, stage 5: draws the queued fragments that pass their alpha masks. Only a frame with masks
// has this stage.
//
// Reads:  queue_lengths, masked_fragments, the frame's surfaces.
// Writes: keys, by atomic maximum; counters.masks_overflowed.
// A thread takes one fragment. No order is kept.
#include "shading/alpha_mask.cuh"
#include "common/block.cuh"
#include "common/keys.cuh"

DEVICE void draw(const Frame& frame, const MaskedFragment fragment) {
    const u32 x = fragment.pixel & 0xffff, y = fragment.pixel >> 16;
    const u32 camera = frame.views[fragment.view].camera;
    u64& stored = key_at(frame, fragment.view, x, y);
    if (fragment.key <= __ldcg(&stored)) return;
    const u32 id = id_of(fragment.key);
    const f32 verdict = mask_verdict(frame.surfaces, camera, id, x, y);
    if (verdict > 0) atomicMax(&stored, WRITES_DEPTH ? make_key(verdict, id) : fragment.key);
}

extern "C" __global__ void __launch_bounds__(MASK_THREADS)
    KERNEL_NAME(const __grid_constant__ HybridParams params) {
    wait_for_previous_kernel();
    const u64 capacity = params.masked_fragments.length / QUEUES;
    const u32 shares = max(gridDim.x / QUEUES, 1u);
    for (u32 task = blockIdx.x; task < shares * QUEUES; task += gridDim.x) {
        const u32 queue = task % QUEUES;
        const u64 offered = params.queue_lengths[queue].fragments;
        const u32 count = min(offered, capacity);
        if (offered > capacity && threadIdx.x == 0) params.part.counters[0].masks_overflowed = 1;
        for (u32 place = task / QUEUES * MASK_THREADS + threadIdx.x; place < count;
             place += shares * MASK_THREADS)
            draw(params.frame, params.masked_fragments[queue * capacity + place]);
    }
}
