// Tiled, stage 4 for the `coverage` and `overdraw` outputs.
//
// Reads:  the tile lists; both outputs, unless the part clears.
// Writes: both outputs.
// A warp takes one tile. A lane stands for a triangle while it makes a coverage mask, and then owns
// two pixels. Order does not matter.
#include "common/block.cuh"
#include "shading/mask_test.cuh"
#include "tiled/samples.cuh"

constexpr u32 WARPS = FINE_THREADS / 32;

struct Counts {
    u32 coverage, overdraw;
};

// Adds the fragments at pixel (x, y) of those triangles of `batch` that are in `sources`.
DEVICE void count(const CountParams& params, const Triangle (&batch)[32], u32 sources, i32 x, i32 y,
                  Counts& counts) {
    while (sources) {
        const Triangle& triangle = batch[take_any_bit(sources)];
        u32 samples = covered_samples(params.lists, triangle, x, y, params.pattern);
        for (u32 sample = 0; sample < params.pattern.count; sample++)
            if (!(depth_at_sample(triangle, x, y, params.pattern.offsets[sample]) > 0))
                samples &= ~(1u << sample);
        f32 depth = 1;
        if (!samples || !passes_mask(params.lists.frame, triangle.origin, x, y, depth)) continue;
        counts.coverage |= samples;
        counts.overdraw += counts.overdraw != ~0u;
    }
}

extern "C" __global__ void __launch_bounds__(FINE_THREADS)
    KERNEL_NAME(const __grid_constant__ CountParams params) {
    __shared__ Triangle batches[WARPS][32];
    wait_for_previous_kernel();
    const u32 warp = uniform_warp_index();
    const TiledParams& lists = params.lists;
    const Tile tile(lists, blockIdx.x * WARPS + warp);
    if (!tile.is_drawn(lists)) return;
    auto& batch = batches[warp];
    const u32 camera = lists.frame.views[tile.view].camera;
#pragma unroll 1
    for (u32 first_pixel = 0; first_pixel < TILE_PIXELS; first_pixel += 32) {
        const u32 pixel = first_pixel + lane_index();
        const i32 x = tile.x_of(pixel), y = tile.y_of(pixel);
        const u64 place = place_in_stack(lists.frame, camera, x, y);
        const bool in_image = tile.in_image(lists.frame, pixel);
        Counts counts = {};
        if (in_image && !lists.part.clears)
            counts = {params.coverage[place], params.overdraw[place]};
        for (u32 first = 0; first < tile.length; first += 32) {
            const bool exists = first + lane_index() < tile.length;
            const Triangle own = tile.triangle(lists, exists ? first + lane_index() : first);
            const Box half = tile.rows(first_pixel, 32);
            const u64 mask = exists ? pixels_touched(lists, own, tile, half, params.pattern) : 0;
            batch[lane_index()] = own;
            __syncwarp();
            count(params, batch, transposed(u32(mask >> first_pixel)), x, y, counts);
            __syncwarp();
        }
        if (!in_image) continue;
        params.coverage[place] = counts.coverage;
        params.overdraw[place] = counts.overdraw;
    }
}
