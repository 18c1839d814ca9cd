// The queues through which `hybrid` hands on the triangles that are not tiny. They are interleaved
// in `triangles`. What does not fit is only counted.
#pragma once
#include "common/layouts.cuh"
#include "common/warp.cuh"

// Appends the triangles of `lanes` to `queue`. A lane stores 16 bytes at a time, which is half a
// sector of the cache, so partners write their two triangles together.
DEVICE void append_triangles(const HybridParams& params, u32 queue, u32 lanes,
                             const Triangle& triangle) {
    constexpr u32 SECTORS = sizeof(Triangle) / 32;
    if (!lanes) return;
    const u32 side = lane_index() % 2;
    const uint4* own = reinterpret_cast<const uint4*>(&triangle);
    uint4 halves[2][SECTORS]; // this lane's side of each sector of the pair's triangles
#pragma unroll
    for (u32 sector = 0; sector < SECTORS; sector++) {
        const uint4 low = own[2 * sector], high = own[2 * sector + 1];
        const uint4 traded = from_partner(side ? low : high);
        halves[0][sector] = side ? traded : low;
        halves[1][sector] = side ? high : traded;
    }
    const u32 start =
        warp_append(&params.queue_lengths[queue].triangles, lanes) - rank_among(lanes);
#pragma unroll
    for (u32 member = 0; member < 2; member++) {
        const u32 owner = lane_index() - side + member;
        const u32 place = start + __popc(lanes & ((1u << owner) - 1));
        if (!(lanes >> owner & 1) || place >= params.queue_capacity) continue;
        uint4* stored = reinterpret_cast<uint4*>(&params.triangles[place * QUEUES + queue]) + side;
#pragma unroll
        for (u32 sector = 0; sector < SECTORS; sector++)
            stored[2 * sector] = halves[member][sector];
    }
}
