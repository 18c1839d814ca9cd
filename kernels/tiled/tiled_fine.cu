// Tiled, stage 4: draws each tile's opaque triangles in order.
//
// Reads:  tile_runs, tile_entries, `triangles`; keys, unless the part clears.
// Writes: keys: at each pixel the greatest of a fragment that has a depth over 0 and passes its
// mask. A warp takes one tile and keeps it in shared memory. A lane stands for a triangle while it
// makes a coverage mask, and then for a fragment. Fragments are written in draw order.
#include "shading/mask_test.cuh"
#include "common/block.cuh"
#include "common/keys.cuh"
#include "common/tally.cuh"
#include "tiled/tile.cuh"
#include "tiled/write_ranked.cuh"

constexpr u32 WARPS = FINE_THREADS / 32;

struct WarpMemory {
    u64 keys[TILE_PIXELS];
    Triangle batch[32];
};

DEVICE void load_tile(const TiledParams& params, const Tile& tile, WarpMemory& memory) {
    for (u32 pixel = lane_index(); pixel < TILE_PIXELS; pixel += 32) {
        // Pixels off the image count as nearest, so that they never hold back `farthest_depth`.
        u64 key = make_key(1.0f, 0);
        if (tile.in_image(params.frame, pixel))
            key = params.part.clears
                      ? BACKGROUND_KEY
                      : key_at(params.frame, tile.view, tile.x_of(pixel), tile.y_of(pixel));
        memory.keys[pixel] = key;
    }
    __syncwarp();
}

DEVICE void store_tile(const Frame& frame, const Tile& tile, const WarpMemory& memory) {
    for (u32 pixel = lane_index(); pixel < TILE_PIXELS; pixel += 32)
        if (tile.in_image(frame, pixel))
            key_at(frame, tile.view, tile.x_of(pixel), tile.y_of(pixel)) = memory.keys[pixel];
}

DEVICE f32 farthest_depth(const WarpMemory& memory) {
    const f32 own =
        fminf(depth_of(memory.keys[lane_index()]), depth_of(memory.keys[lane_index() + 32]));
    return __int_as_float(warp_min(__float_as_int(own)));
}

DEVICE void draw_fragments(const Frame& frame, const Tile& tile, WarpMemory& memory,
                           const TileFragment& fragment) {
    const Triangle& triangle = memory.batch[fragment.source];
    const i32 x = tile.x_of(fragment.pixel), y = tile.y_of(fragment.pixel);
    const f32 depth = depth_at(triangle, x, y);
    u64& stored = memory.keys[fragment.pixel];
    // Keys, not depths, are compared, since an earlier pass may have drawn higher ids.
    u64 key = make_key(depth, triangle.origin.id);
    const bool passes = fragment.exists && depth > 0 && key > stored &&
                        passes_mask(frame, triangle.origin, x, y, key);
    TALLY(frame, fragments, fragment.exists);
    TALLY(frame, fragment_lanes, 1);
    __syncwarp();
    write_ranked<2 * TILE_SHIFT>(passes, fragment.pixel, [&] {
        if (key > stored) stored = key;
    });
}

// No pixel will be farther than this after the batch, as one of the lanes' triangles covers them
// all.
DEVICE f32 nearest_cover(const Triangle& triangle, const Box& tile) {
    const bool covers =
        !(triangle.origin.draw_and_flags & ALPHA_MASKED) &&
        edges_from(triangle, tile.x0, tile.y0).narrowed(TILE_SIDE, TILE_SIDE).contain(0, 0);
    return __int_as_float(warp_max(covers ? __float_as_int(farthest_depth_in(triangle, tile)) : 0));
}

// Draws the 32 triangles from `first` in the tile's list.
DEVICE void draw_batch(const TiledParams& params, const Tile& tile, WarpMemory& memory, u32 first) {
    const bool exists = first + lane_index() < tile.length;
    const Triangle triangle = tile.triangle(params, exists ? first + lane_index() : first);
    const f32 farthest = fmaxf(farthest_depth(memory), nearest_cover(triangle, tile.box));
    const bool may_show =
        exists && nearest_depth_in(triangle, box_of(triangle).within(tile.box)) >= farthest;
    u64 mask = 0;
    if (may_show)
        mask = FULL && params.conservative ? overlap_mask(triangle, tile.box, tile.box)
                                           : coverage_mask(triangle, tile.box);
    TALLY(params.frame, tile_pairs_tested, exists);
    TALLY(params.frame, tile_pairs_drawn, mask != 0);
    memory.batch[lane_index()] = triangle;
    __syncwarp();
    const PackedFragments packed(mask);
    for (u32 place = 0; place < packed.total; place += 32)
        draw_fragments(params.frame, tile, memory, packed.at(place + lane_index()));
    __syncwarp();
}

extern "C" __global__ void __launch_bounds__(FINE_THREADS)
    KERNEL_NAME(const __grid_constant__ TiledParams params) {
    __shared__ WarpMemory memories[WARPS];
    wait_for_previous_kernel();
    const u32 warp = uniform_warp_index();
    WarpMemory& memory = memories[warp];
    const Tile tile(params, blockIdx.x * WARPS + warp);
    if (!tile.is_drawn(params) || (!tile.length && !params.part.clears)) return;
    load_tile(params, tile, memory);
    for (u32 first = 0; first < tile.length; first += 32)
        draw_batch(params, tile, memory, first);
    store_tile(params.frame, tile, memory);
}
