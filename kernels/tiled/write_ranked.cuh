// The `ranked` write order: lanes that hit one pixel find each other, and write in turn.
#pragma once
#include "common/warp.cuh"

// The lanes of `active` whose `value` equals this lane's. A vote for each bit takes constant time,
// whereas the match instruction slows with the number of different values.
template <u32 BITS>
DEVICE u32 lanes_matching(u32 active, u32 value) {
#pragma unroll
    for (u32 bit = 0; bit < BITS; bit++) {
        const bool set = value >> bit & 1;
        const u32 lanes = ballot(set);
        active &= set ? lanes : ~lanes;
    }
    return active;
}

// Calls `write()` in each active lane, the lower lane first where two have the same pixel. All
// lanes call this together.
template <u32 PIXEL_BITS, typename Write>
DEVICE void write_ranked(bool active, u32 pixel, Write write) {
    const u32 lanes = ballot(active);
    if (!lanes) return;
    const u32 rank = rank_among(lanes_matching<PIXEL_BITS>(lanes, pixel));
    const i32 last_turn = warp_max(active ? rank : 0);
    for (i32 turn = 0; turn <= last_turn; turn++) {
        if (active && rank == turn) write();
        __syncwarp();
    }
}
