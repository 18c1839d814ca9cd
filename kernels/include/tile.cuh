// What a fine stage is built from: a warp's tile, its list, coverage masks and packed fragments.
#pragma once
#include "include/bits.cuh"
#include "include/edges.cuh"

constexpr i32 TILE_SIDE = 1 << TILE_SHIFT;
constexpr u32 TILE_PIXELS = TILE_SIDE * TILE_SIDE;

// A tile and its list. All lanes of a warp call everything here together.
struct Tile {
    u32 view;
    Box box;    // may reach past the image
    u32 length; // of the list: 0 if a queue was full, as the frame will be drawn again
    Run run;    // lane i holds slice i's
    u32 run_ends;

    // Tiles are numbered by view, then bin, then within the bin.
    DEVICE Tile(const TiledParams& params, u32 index) {
        constexpr u32 TILES = BIN_TILES * BIN_TILES;
        const u32 bin = index / TILES, tile = index % TILES, bin_row = bin / params.bin_columns;
        view = params.part.first_view + bin_row / params.bin_rows;
        box = square((bin % params.bin_columns * BIN_TILES + tile % BIN_TILES) * TILE_SIDE,
                     (bin_row % params.bin_rows * BIN_TILES + tile / BIN_TILES) * TILE_SIDE,
                     TILE_SIDE);
        const Counters& counters = params.part.counters[0];
        const bool fitted = counters.triangles <= params.triangles.length &&
                            counters.bin_entries <= params.bin_entries.length &&
                            counters.tile_entries <= params.tile_entries.length;
        run = {};
        if (fitted && lane_index() < params.slices)
            run = params.tile_runs[(u64(bin) * params.slices + lane_index()) * TILES + tile];
        run_ends = warp_running_sum(run.count);
        length = from_lane(run_ends, 31);
    }

    // The triangle at `place` in the list, which is in draw order.
    DEVICE const Triangle& triangle(const TiledParams& params, u32 place) const {
        const u32 slice = lane_holding(run_ends, place);
        return params.triangles
            [params.tile_entries[place + from_lane(run.start + run.count - run_ends, slice)]];
    }

    DEVICE i32 x_of(u32 pixel) const { return box.x0 + pixel % TILE_SIDE; }
    DEVICE i32 y_of(u32 pixel) const { return box.y0 + pixel / TILE_SIDE; }
};

// Bit 8 y + x is set if the triangle covers that pixel of `tile`, and the pixel is in the image.
DEVICE u64 coverage_mask(const Triangle& triangle, const Box& tile) {
    const Box box = box_of(triangle).within(tile);
    const Edges edges = edges_from(triangle, tile.x0, tile.y0);
    const u32 columns = (1u << (box.x1 - tile.x0)) - 1;
    u64 mask = 0;
    for (i32 y = box.y0 - tile.y0; y < box.y1 - tile.y0; y++) {
        const Edges row = edges.moved(0, y);
        u32 outside = 0;
#pragma unroll
        for (i32 x = TILE_SIDE - 1; x >= 0; x--)
            outside =
                __funnelshift_l(row.at(0, x, 0) | row.at(1, x, 0) | row.at(2, x, 0), outside, 1);
        mask |= u64(~outside & columns) << TILE_SIDE * y;
    }
    return mask;
}

struct Fragment {
    bool exists;
    u32 source; // the lane whose mask it is from
    u32 pixel;
};

// Packs the set bits of all lanes' masks 32 to a warp, in order of lane. All lanes call
// `visit(fragment)` together.
template <typename Visit>
DEVICE void for_each_fragment(u64 mask, Visit visit) {
    const u32 count = __popcll(mask), ends = warp_running_sum(count), total = from_lane(ends, 31);
    for (u32 first = 0; first < total; first += 32) {
        const u32 place = first + lane_index(), source = lane_holding(ends, place);
        const u32 rank = place - from_lane(ends - count, source);
        visit(Fragment{place < total, source, nth_set_bit(from_lane(mask, source), rank)});
    }
}
