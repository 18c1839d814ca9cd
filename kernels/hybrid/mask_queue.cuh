// Alpha-masked fragments wait here until all else is drawn. A mask test is a long chain of loads,
// so a warp that met many would hold up its whole stage; and by the end most are hidden anyway.
// A QUEUE_ONLY kernel drops what does not fit, and the frame is then drawn again without it.
#pragma once
#include "shading/mask_test.cuh"
#include "common/warp.cuh"

DEVICE bool is_masked(u32 draw_and_flags) {
    return FULL && draw_and_flags & ALPHA_MASKED;
}

// Places in a queue, which run past its end if it is full.
struct MaskPlaces {
    u32 first, end; // indices into masked_fragments

    // Takes `count` places for each lane, with one atomic. All lanes call this together.
    static DEVICE MaskPlaces reserve(const HybridParams& params, u32 count) {
        const u32 queue = (blockIdx.x + warp_index() * (QUEUES / 4)) % QUEUES;
        const u32 capacity = params.masked_fragments.length / QUEUES, sum = warp_running_sum(count);
        u64 taken = 0;
        if (lane_index() == 31 && sum)
            taken = atomicAdd(&params.queue_lengths[queue].fragments, u64(sum));
        const u32 start = from_lane(u32(min(taken, u64(capacity))), 31);
        return {queue * capacity + start + sum - count, (queue + 1) * capacity};
    }

    // Queues a fragment at place `index`, or tests it at once if there is no room. Returns true if
    // the caller is to draw it, with the key that is left in `key`.
    DEVICE bool offer(const HybridParams& params, u32 index, const Origin& origin, i32 x, i32 y,
                      u64& key) const {
        if (i64(key) >> 32 <= 0) key = 0;
        if (first + index >= end)
            return !QUEUE_ONLY && key && passes_mask(params.frame, origin, x, y, key);
        params.masked_fragments[first + index] = {key, origin.view, u32(x | y << 16)};
        return false;
    }
};
