// The three ways to keep a warp's writes to a tile in draw order. See
// docs/internals/write-order.md.
//
// A write order is two things: how a batch's fragments are dealt to lanes, and how lanes that were
// dealt the same pixel take turns. All lanes call everything here together.
#pragma once
#include "tiled/tile.cuh"
#include "tiled/write_race.cuh"
#include "tiled/write_ranked.cuh"

// Calls `visit(fragment)` in all lanes until each set bit of each lane's mask has been dealt. A
// pixel's fragments come in order of their source.
template <typename Visit>
DEVICE void deal_fragments(u32 order, u64 mask, Visit visit) {
    const bool is_owner = order == ORDER_OWNER;
    const PackedFragments packed(mask);
    // Bit 32 half + source stands for that source's fragment at pixel 32 half + lane.
    u64 owned = is_owner ? transposed(u32(mask)) | u64(transposed(u32(mask >> 32))) << 32 : 0;
    const u32 rounds = is_owner ? warp_max(__popcll(owned)) : divide_up(packed.total, 32);
    // The lane that would win a race gets the earliest fragment.
    const u32 seat = order == ORDER_RACE_HIGHEST ? 31 - lane_index() : lane_index();
    for (u32 round = 0; round < rounds; round++) {
        const u32 bit = owned ? __ffsll(owned) - 1 : 0;
        visit(is_owner ? TileFragment{owned != 0, bit % 32, bit / 32 * 32 + lane_index()}
                       : packed.at(32 * round + seat));
        owned &= owned - 1;
    }
}

// Calls `write()` in each active lane, in the order in which a pixel's fragments were dealt.
template <typename Write>
DEVICE void write_in_order(u32 order, bool active, u32 pixel, u32 (&tags)[TILE_PIXELS],
                           Write write) {
    if (order == ORDER_RANKED)
        write_ranked<2 * TILE_SHIFT>(active, pixel, write);
    else if (order != ORDER_OWNER)
        write_racing(active, tags[pixel], write);
    else if (active)
        write();
}
