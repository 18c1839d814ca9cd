// What a fine stage is built from: a warp's tile, its list, coverage masks and packed fragments.
#pragma once
#include "common/bits.cuh"
#include "common/edges.cuh"

constexpr i32 TILE_SIDE = 1 << TILE_SHIFT;
constexpr u32 TILE_PIXELS = TILE_SIDE * TILE_SIDE;

// The 8 × 8 pixels that a warp draws, and their list. Under a larger `--tile-size` several warps
// share a list, whose triangles may then miss this one. All lanes call everything here together.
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
        constexpr i32 SHARING = LIST_SHIFT - TILE_SHIFT;
        const u32 list = (tile / BIN_TILES >> SHARING) * BIN_LISTS + (tile % BIN_TILES >> SHARING);
        const u64 slice = u64(bin) * params.slices + lane_index();
        if (lane_index() < params.slices)
            run = params.tile_runs[slice * (BIN_LISTS * BIN_LISTS) + list];
        run_ends = warp_running_sum<MAX_SLICES>(fitted ? run.count : 0);
        length = from_lane(run_ends, MAX_SLICES - 1);
    }

    // The triangle at `place` in the list, which is in draw order.
    DEVICE const Triangle& triangle(const TiledParams& params, u32 place) const {
        return params.triangles[entry(params, place)];
    }

    // Calls `visit(triangle, exists)` for 32 triangles at a time. A lane past the end gets the
    // last.
    template <typename Visit>
    DEVICE void for_each_batch(const TiledParams& params, Visit visit) const {
        if (!length) return;
        // Entries are fetched a batch ahead, to hide the wait for them.
        u32 next = entry(params, min(lane_index(), length - 1));
#pragma unroll 1
        for (u32 first = 0; first < length; first += 32) {
            const Triangle own = params.triangles[next];
            if (first + 32 < length)
                next = entry(params, min(first + 32 + lane_index(), length - 1));
            visit(own, first + lane_index() < length);
        }
    }

    DEVICE i32 x_of(u32 pixel) const {
        return box.x0 + pixel % TILE_SIDE;
    }
    DEVICE i32 y_of(u32 pixel) const {
        return box.y0 + pixel / TILE_SIDE;
    }

    // The whole rows that `count` pixels from `first` make.
    DEVICE Box rows(u32 first, u32 count) const {
        return {box.x0, y_of(first), box.x1, y_of(first + count)};
    }

    DEVICE bool in_image(const Frame& frame, u32 pixel) const {
        return x_of(pixel) < frame.width && y_of(pixel) < frame.height;
    }

    // Whether it is in the rows of the image that this part draws.
    DEVICE bool is_drawn(const TiledParams& params) const {
        return box.x0 < params.frame.width && box.y0 >= params.rows[0] && box.y0 < params.rows[1];
    }

  private:
    DEVICE u32 entry(const TiledParams& params, u32 place) const {
        const u32 slice = lane_holding<MAX_SLICES>(run_ends, place);
        return params.tile_entries[place + from_lane(run.start + run.count - run_ends, slice)];
    }
};

// Bit 8 y + x is set if `edges` contain that pixel of `tile`, and it is in `box`, which is at most
// COLUMNS wide.
template <i32 COLUMNS = TILE_SIDE>
DEVICE u64 mask_within(const Edges& edges, const Box& tile, const Box& box) {
    if (box.is_empty()) return 0;
    const i32 left = box.x0 - tile.x0;
    const u32 columns = (1u << box.width()) - 1;
    u64 mask = 0;
#pragma unroll 1
    for (i32 y = box.y0 - tile.y0; y < box.y1 - tile.y0; y++) {
        const Edges row = edges.moved(left, y);
        u32 outside = 0;
#pragma unroll
        for (i32 x = COLUMNS - 1; x >= 0; x--)
            outside =
                __funnelshift_l(row.at(0, x, 0) | row.at(1, x, 0) | row.at(2, x, 0), outside, 1);
        mask |= u64(~outside & columns) << (TILE_SIDE * y + left);
    }
    return mask;
}

// The same in fewer steps if all lanes' boxes are narrow. All lanes call this together.
DEVICE u64 masks_in_warp(const Edges& edges, const Box& tile, const Box& box) {
    const i32 widest = warp_max(box.width());
    if (widest <= 2) return mask_within<2>(edges, tile, box);
    return widest <= 4 ? mask_within<4>(edges, tile, box) : mask_within(edges, tile, box);
}

// The pixels of `tile` whose sample the triangle covers. It must be in the tile's list.
DEVICE u64 coverage_mask(const Triangle& triangle, const Box& tile) {
    return mask_within(edges_from(triangle, tile.x0, tile.y0), tile, box_of(triangle).within(tile));
}

// One edge function of rule 4, exact, at a pixel's sample.
struct EdgeStart {
    i64 value;
    i32 step_x, step_y; // for each sub-pixel
};

DEVICE EdgeStart edge_start(const Triangle& triangle, u32 from, i32 x, i32 y) {
    const u32 to = (from + 1) % 3;
    const i32 step_x = triangle.y[from] - triangle.y[to],
              step_y = triangle.x[to] - triangle.x[from];
    return {i64(step_x) * (x * SUBPIXELS - triangle.x[from]) +
                i64(step_y) * (y * SUBPIXELS - triangle.y[from]),
            step_x, step_y};
}

// Puts an edge into `edges` for a grid whose pitch is 2^shift sub-pixels. The grid's points are
// inside where the function plus `bias` is not negative.
DEVICE void set_edge(Edges& edges, u32 index, const EdgeStart& edge, i64 bias, i32 shift) {
    constexpr i64 LIMIT = 1 << 30;
    edges.value[index] = i32(min(max((edge.value + bias) >> shift, -LIMIT), LIMIT));
    edges.step_x[index] = edge.step_x;
    edges.step_y[index] = edge.step_y;
}

// Conservative coverage: the pixels of `area`, some rows of `tile`, whose square it overlaps.
DEVICE u64 overlap_mask(const Triangle& triangle, const Box& tile, const Box& area) {
    Edges edges;
#pragma unroll
    for (u32 from = 0; from < 3; from++) {
        const EdgeStart edge = edge_start(triangle, from, tile.x0, tile.y0);
        const i64 to_corner = i64(abs(edge.step_x) + abs(edge.step_y)) * (SUBPIXELS / 2);
        set_edge(edges, from, edge, to_corner - 1, SUBPIXEL_BITS);
    }
    return mask_within(edges, tile, box_of(triangle).within(area));
}

struct TileFragment {
    bool exists;
    u32 source; // the lane whose mask it is from
    u32 pixel;
};

// The set bits of all lanes' masks, numbered in order of lane.
struct PackedFragments {
    u64 mask;
    u32 count, ends, total;

    DEVICE explicit PackedFragments(u64 mask)
        : mask(mask), count(__popcll(mask)), ends(warp_running_sum(count)),
          total(from_lane(ends, 31)) {}

    DEVICE TileFragment at(u32 place) const {
        const u32 source = lane_holding(ends, place);
        const u32 rank = place - from_lane(ends - count, source);
        return {place < total, source, nth_set_bit(from_lane(mask, source), rank)};
    }
};
