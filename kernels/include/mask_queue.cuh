// Alpha-masked fragments wait here until all else is drawn. A mask test is a long chain of loads,
// so a warp that met many would hold up its whole stage; and by the end most are hidden anyway.
#pragma once
#include "include/mask_test.cuh"
#include "include/warp.cuh"

// Whether the caller is to draw the fragment now. A masked one is queued if there is room, and is
// otherwise tested at once. Any set of lanes may call this.
DEVICE bool draws_now(const HybridParams& params, const Origin& origin, i32 x, i32 y, u64 key) {
    if (!FULL || !(origin.draw_and_flags & ALPHA_MASKED)) return true;
    const u32 queue = (blockIdx.x + warp_index() * (QUEUES / 4)) % QUEUES;
    const u64 capacity = params.masked_fragments.length / QUEUES;
    const u64 place = atomicAdd(&params.queue_lengths[queue].fragments, 1ull);
    if (place >= capacity) return passes_mask(params.frame, origin, x, y);
    params.masked_fragments[queue * capacity + place] = {key, origin.view, u32(x | y << 16)};
    return false;
}
