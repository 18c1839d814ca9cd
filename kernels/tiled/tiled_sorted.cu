// Tiled, stage 4 for exact transparency: blends each sample's fragments from far to near.
//
// Reads:  the tile lists; the sample store, unless samples start empty.
// Writes: the image; counters.layers.
// A warp takes one tile, half at a time, and a lane owns one pixel, a sample at a time. A walk over
// the list gathers its layers, which a heap then sorts. Layers that do not fit are only counted if
// the slots may grow. Otherwise each further walk finds the farthest that are not yet blended.
#include "common/block.cuh"
#include "shading/mask_test.cuh"
#include "common/tally.cuh"
#include "tiled/layer_heap.cuh"
#include "tiled/merge.cuh"
#include "tiled/samples.cuh"
#include "shading/shade.cuh"

constexpr u32 WARPS = FINE_THREADS / 32;

struct WarpMemory {
    SharedLayers keys;
    Triangle batch[32];
};

// One sample of a lane's pixel.
struct Layers {
    const OrderedParams& params;
    const TileTarget& target;
    WarpMemory& memory;
    u32 pixel, sample;
    u64 blended;    // the greatest key that is done with
    LayerHeap heap; // its keys have depth bits above the triangle's place in the list

    // Gathers from the 32 triangles from `first` in the tile's list.
    DEVICE void gather(u32 first) {
        const Tile& tile = target.tile;
        const i32 x = tile.x_of(pixel), y = tile.y_of(pixel);
        const auto& offset = params.pattern.offsets[sample];
        const u32 first_pixel = pixel - lane_index();
        const Box half = tile.rows(first_pixel, 32);
        const bool exists = first + lane_index() < tile.length;
        const Triangle own = tile.triangle(params.lists, exists ? first + lane_index() : first);
        const u64 mask = exists ? pixels_at_sample(params.lists, own, tile, half, offset) : 0;
        TALLY(params.lists.frame, tile_pairs_tested, exists);
        memory.batch[lane_index()] = own;
        __syncwarp();
        for (u32 sources = transposed(u32(mask >> first_pixel)); sources; sources &= sources - 1) {
            const u32 source = __ffs(sources) - 1;
            const Triangle& triangle = memory.batch[source];
            f32 depth = depth_at_sample(triangle, x, y, offset);
            const auto found = [&] { return u64(__float_as_uint(depth)) << 32 | (first + source); };
            // The mask test may change the depth.
            if (depth > 0 && found() > blended &&
                passes_mask(params.lists.frame, triangle.origin, x, y, depth) && found() > blended)
                heap.offer(found());
        }
        __syncwarp();
    }

    // Blends what was gathered over `color`.
    DEVICE void blend(float4& color) {
        const Tile& tile = target.tile;
        const u32 count = heap.count();
        heap.sort();
        for (u32 index = 0; any_lane(index < count); index++) {
            if (index < count) blended = heap[index];
            const u32 id = tile.triangle(params.lists, index < count ? u32(blended) : 0).origin.id;
            if (index >= count) continue;
            const i32 x = tile.x_of(pixel), y = tile.y_of(pixel);
            const float4 source = shade_fragment(params.uniforms, target.camera, id, x, y);
            if (!blend_in_shader(params.uniforms, source, color))
                color = over(premultiply(source), color);
        }
    }
};

DEVICE float4 draw_sample(const TileTarget& target, WarpMemory& memory, u32 slot, u32 pixel,
                          u32 sample) {
    const OrderedParams& params = target.params;
    Sample stored = target.load(pixel, sample);
    // No place in the list is this high, so only what is strictly nearer has a greater key.
    const u64 hidden = u64(__float_as_uint(stored.depth)) << 32 | ~0u;
    Layers layers = {
        params, target, memory, pixel, sample, hidden, {memory.keys, params.slots, slot}};
    do {
        layers.heap.offered = 0;
        for (u32 first = 0; first < target.tile.length; first += 32)
            layers.gather(first);
        const u32 deepest = warp_max(layers.heap.offered);
        if (params.slots.may_grow && deepest > SHARED_LAYERS + params.slots.layers) {
            if (lane_index() == 0) atomicMax(&params.lists.part.counters[0].layers, deepest);
            break;
        }
        layers.blend(stored.color);
    } while (any_lane(layers.heap.offered > layers.heap.count()));
    return stored.color;
}

extern "C" __global__ void __launch_bounds__(FINE_THREADS, RICH ? 3 : 4)
    KERNEL_NAME(const __grid_constant__ OrderedParams params) {
    __shared__ WarpMemory memories[WARPS];
    wait_for_previous_kernel();
    const u32 warp = uniform_warp_index();
    const Tile tile(params.lists, blockIdx.x * WARPS + warp);
    const TileTarget target(params, tile);
    if (!tile.is_drawn(params.lists) || target.is_unchanged()) return;
    const u32 slot = tile.length > SHARED_LAYERS ? borrow_slot(params.slots) : NO_SLOT;
#pragma unroll 1
    for (u32 pixel = lane_index(); pixel < TILE_PIXELS; pixel += 32) {
        float4 sum;
#pragma unroll 1
        for (u32 sample = 0; sample < params.pattern.count; sample++) {
            const float4 color = draw_sample(target, memories[warp], slot, pixel, sample);
            sum = sample ? sum + color : color;
        }
        target.resolve(pixel, sum);
    }
    return_slot(params.slots, slot);
}
