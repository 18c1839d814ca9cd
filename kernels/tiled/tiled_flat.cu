// Tiled, stage 4 for the plainest blending: draws of one colour each, in DrawState::BLENDED, with
// one sample in a pixel. It gives what tiled_ordered.cu would.
//
// Reads:  the tile lists; states; the sample store, unless samples start empty.
// Writes: the image, or else the sample store.
// A warp takes one tile. A lane stands for a triangle while it makes a coverage mask, and then owns
// two pixels, in registers. With nothing to shade, walking every triangle beats dealing fragments.
#include "common/block.cuh"
#include "tiled/merge.cuh"
#include "tiled/samples.cuh"

constexpr u32 WARPS = FINE_THREADS / 32;

struct Layer {
    float4 color; // premultiplied
    u64 mask;
};

extern "C" __global__ void __launch_bounds__(FINE_THREADS)
    KERNEL_NAME(const __grid_constant__ OrderedParams params) {
    __shared__ Layer all_layers[WARPS][32];
    __shared__ f32 all_depths[WARPS][TILE_PIXELS];
    wait_for_previous_kernel();
    const u32 warp = uniform_warp_index();
    const Tile tile(params.lists, blockIdx.x * WARPS + warp);
    const TileTarget target(params, tile);
    if (!tile.is_drawn(params.lists) || target.is_unchanged()) return;

    const u32 lane = lane_index();
    auto& layers = all_layers[warp];
    auto& depths = all_depths[warp];
    Sample upper = target.load(lane, 0), lower = target.load(lane + 32, 0);
    depths[lane] = upper.depth;
    depths[lane + 32] = lower.depth;
    for (u32 first = 0; first < tile.length; first += 32) {
        const u32 count = min(tile.length - first, 32u);
        const Triangle triangle = tile.triangle(params.lists, first + min(lane, count - 1));
        __syncwarp();
        layers[lane] = {premultiply(params.states[draw_of(triangle.origin)].flat_color),
                        visible_pixels(triangle, lane < count, tile, depths)};
        __syncwarp();
#pragma unroll 4
        for (u32 index = 0; index < count; index++) {
            const Layer layer = layers[index];
            if (u32(layer.mask) & 1u << lane) upper.color = over(layer.color, upper.color);
            if (u32(layer.mask >> 32) & 1u << lane) lower.color = over(layer.color, lower.color);
        }
    }
    if (params.store.resolves) {
        target.resolve(lane, upper.color);
        target.resolve(lane + 32, lower.color);
    } else {
        target.store(lane, 0, upper);
        target.store(lane + 32, 0, lower);
    }
}
