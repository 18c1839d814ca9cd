// The fine stage at its plainest. Its contract is at the top of kernels/stages/tiled_fine.cu.
//
// A warp takes one tile and a lane one pixel, twice over. Every lane walks the whole list.
#include "include/block.cuh"
#include "include/mask_test.cuh"
#include "include/tile.cuh"

static_assert(STAGE_CONTRACT == 1);

DEVICE bool covers(const TiledParams& params, const Triangle& triangle, const Tile& tile,
                   u32 pixel) {
    const u64 mask = params.conservative ? overlap_mask(triangle, tile.box, tile.box)
                                         : coverage_mask(triangle, tile.box);
    return mask >> pixel & 1;
}

extern "C" __global__ void KERNEL_NAME(const __grid_constant__ TiledParams params) {
    wait_for_previous_kernel();
    const Frame& frame = params.frame;
    const Tile tile(params, blockIdx.x * (FINE_THREADS / 32) + warp_index());
    if (!tile.is_drawn(params)) return;

    for (u32 pixel = lane_index(); pixel < TILE_PIXELS; pixel += 32) {
        const i32 x = tile.x_of(pixel), y = tile.y_of(pixel);
        const bool in_image = tile.in_image(frame, pixel);
        u64 nearest = BACKGROUND_KEY;
        if (in_image && !params.part.clears) nearest = key_at(frame, tile.view, x, y);
        for (u32 place = 0; place < tile.length; place++) {
            const Triangle triangle = tile.triangle(params, place);
            const f32 depth = depth_at(triangle, x, y);
            u64 key = make_key(depth, triangle.origin.id);
            if (covers(params, triangle, tile, pixel) && depth > 0 &&
                passes_mask(frame, triangle.origin, x, y, key))
                nearest = max(nearest, key);
        }
        if (in_image) key_at(frame, tile.view, x, y) = nearest;
    }
}
