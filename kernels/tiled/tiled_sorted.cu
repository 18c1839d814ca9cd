// Tiled, stage 4 for exact transparency: blends each sample's fragments from far to near.
//
// Reads:  the tile lists; the sample store, unless samples start empty.
// Writes: the image.
// A warp takes one tile, half at a time, and a lane owns one pixel, a sample at a time. A walk over
// the list finds the farthest layers not yet blended. If any did not fit, it walks again.
#include "common/block.cuh"
#include "shading/mask_test.cuh"
#include "tiled/merge.cuh"
#include "tiled/samples.cuh"
#include "shading/shade.cuh"

constexpr u32 WARPS = FINE_THREADS / 32;
constexpr u32 MAX_LAYERS = 32;

struct WarpMemory {
    // For each lane, in rising order: depth bits above the triangle's place in the list.
    u64 keys[MAX_LAYERS][32];
    Triangle batch[32];
};

// One sample of a lane's pixel.
struct Layers {
    const OrderedParams& params;
    const TileTarget& target;
    WarpMemory& memory;
    u32 pixel, sample;
    u64 blended;       // the greatest key that is done with
    u32 count = 0;     // of keys
    bool more = false; // whether a key did not fit

    DEVICE u64& key(u32 index) const { return memory.keys[index][lane_index()]; }

    DEVICE void insert(u64 new_key) {
        more |= count == MAX_LAYERS;
        if (count == MAX_LAYERS && new_key > key(MAX_LAYERS - 1)) return;
        count = min(count + 1, MAX_LAYERS);
        u32 index = count - 1;
        for (; index && key(index - 1) > new_key; index--)
            key(index) = key(index - 1);
        key(index) = new_key;
    }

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
                insert(found());
        }
        __syncwarp();
    }

    // Blends what was gathered over `color`, and forgets it.
    DEVICE void blend(float4& color) {
        const Tile& tile = target.tile;
        for (u32 index = 0; any_lane(index < count); index++) {
            if (index < count) blended = key(index);
            const u32 id = tile.triangle(params.lists, index < count ? u32(blended) : 0).origin.id;
            if (index >= count) continue;
            const i32 x = tile.x_of(pixel), y = tile.y_of(pixel);
            const float4 source = shade_fragment(params.uniforms, target.camera, id, x, y);
            if (!blend_in_shader(params.uniforms, source, color))
                color = over(premultiply(source), color);
        }
        count = 0;
    }
};

DEVICE float4 draw_sample(const TileTarget& target, WarpMemory& memory, u32 pixel, u32 sample) {
    Sample stored = target.load(pixel, sample);
    // No place in the list is this high, so only what is strictly nearer has a greater key.
    const u64 hidden = u64(__float_as_uint(stored.depth)) << 32 | ~0u;
    Layers layers = {target.params, target, memory, pixel, sample, hidden};
    do {
        layers.more = false;
        for (u32 first = 0; first < target.tile.length; first += 32)
            layers.gather(first);
        layers.blend(stored.color);
    } while (any_lane(layers.more));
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
#pragma unroll 1
    for (u32 pixel = lane_index(); pixel < TILE_PIXELS; pixel += 32) {
        float4 sum;
#pragma unroll 1
        for (u32 sample = 0; sample < params.pattern.count; sample++) {
            const float4 color = draw_sample(target, memories[warp], pixel, sample);
            sum = sample ? sum + color : color;
        }
        target.resolve(pixel, sum);
    }
}
