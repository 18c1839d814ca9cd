// Tiled, stage 4 for the usual blending: shaded draws in DrawState::BLENDED, with one sample in a
// pixel. It gives what tiled_ordered.cu would, in fewer steps and with more warps at once.
//
// Reads:  the tile lists; the sample store, unless samples start empty.
// Writes: the image, or else the sample store.
// A warp takes one tile and keeps it in shared memory. A lane stands for a triangle while it finds
// the pixels that pass the depth test, which no fragment changes, and then for a fragment.
// Fragments wait in a ring until there are 32, so that the shader runs in full warps. With
// PLANES, a triangle's lane also sets it up for the shader, so the ring empties after each batch.
#include "common/block.cuh"
#include "common/tally.cuh"
#include "shading/mask_test.cuh"
#include "shading/planar_fragment.cuh"
#include "tiled/merge.cuh"
#include "tiled/samples.cuh"
#include "tiled/write_ranked.cuh"

constexpr u32 WARPS = FINE_THREADS / 32;
constexpr u32 BLOCKS_PER_MULTIPROCESSOR = 6;

// Fewer than 32 wait when a turn adds up to a tile's worth.
constexpr u32 RING_LENGTH = 2 * TILE_PIXELS;

struct alignas(8) Waiting {
    u32 id;
    u32 bytes; // its pixel, the lane that had its triangle, and its draw's flags

    DEVICE u32 pixel() const { return bytes & 255; }
    DEVICE u32 source() const { return bytes >> 8 & 255; }
    DEVICE u32 flags() const { return bytes >> 16; }
};

struct WarpMemory {
    float4 colors[TILE_PIXELS];
    f32 depths[TILE_PIXELS];
    Waiting batch[32]; // with no pixel yet
    Waiting ring[RING_LENGTH];
#if PLANES
    TrianglePlanes planes[32];
#endif
};

// Turns the tile's list into fragments, with each pixel's in draw order.
struct FragmentRing {
    const TileTarget& target;
    WarpMemory& memory;
    u32 next_place = 0;  // in the list
    u32 sources[2] = {}; // the batch's triangles that this lane's two pixels have still to add
    u32 first = 0;
    i32 count = 0;

    // Returns false if no fragment is left.
    DEVICE bool fill() {
        while (count < 32) {
            if (any_lane(sources[0] | sources[1]))
                add_turn();
            else if (next_place < target.tile.length && !(PLANES && count))
                load_batch();
            else
                break;
        }
        __syncwarp();
        return count > 0;
    }

    // Takes up to 32 fragments, and returns whether this lane got one.
    DEVICE bool take(Waiting& fragment) {
        const bool exists = i32(lane_index()) < count;
        fragment = memory.ring[(first + (exists ? lane_index() : 0)) % RING_LENGTH];
        first += 32;
        count = max(count - 32, 0);
        return exists;
    }

    // Large triangles need no ring. If it is empty and every pixel in one half of the tile has a
    // fragment still to add, this takes those, each for its own lane, and returns true.
    DEVICE bool take_half(Waiting& fragment) {
        if (count) return false;
        const bool is_upper = !any_lane(!sources[0]);
        const u32 own = is_upper ? sources[0] : sources[1];
        if (any_lane(!own)) return false;
        fragment = memory.batch[__ffs(own) - 1];
        fragment.bytes |= lane_index() + (is_upper ? 0 : 32);
        if (is_upper)
            sources[0] &= own - 1;
        else
            sources[1] &= own - 1;
        return true;
    }

    DEVICE void load_batch() {
        const Tile& tile = target.tile;
        const bool exists = next_place + lane_index() < tile.length;
        const Triangle triangle =
            tile.triangle(target.params.lists, next_place + (exists ? lane_index() : 0));
        next_place += 32;
        __syncwarp();
        memory.batch[lane_index()] = {triangle.origin.id,
                                      lane_index() << 8 |
                                          (triangle.origin.draw_and_flags & ALPHA_MASKED) << 16};
        __syncwarp();
        const u64 mask = visible_pixels(triangle, exists, tile, memory.depths);
#if PLANES
        const uint2 corner = {u32(tile.box.x0), u32(tile.box.y0)};
        if (mask)
            set_up_planes(target.params.uniforms, target.camera, triangle.origin.id, corner,
                          memory.planes[lane_index()]);
#endif
        sources[0] = transposed(mask);
        sources[1] = transposed(mask >> 32);
    }

    // Adds each pixel's next fragment, so that two of one pixel seldom meet in a warp.
    DEVICE void add_turn() {
#pragma unroll
        for (u32 half = 0; half < 2; half++) {
            const u32 lanes = ballot(sources[half]);
            if (sources[half]) {
                Waiting fragment = memory.batch[__ffs(sources[half]) - 1];
                fragment.bytes |= 32 * half + lane_index();
                memory.ring[(first + count + rank_among(lanes)) % RING_LENGTH] = fragment;
            }
            sources[half] &= sources[half] - 1;
            count += __popc(lanes);
        }
    }
};

// All lanes call this together.
DEVICE float4 shade_waiting(const TileTarget& target, const WarpMemory& memory, Waiting fragment,
                            u32 x, u32 y, bool shows) {
    const ShadeUniforms& uniforms = target.params.uniforms;
#if PLANES
    return shade_from_planes(uniforms, target.camera, memory.planes[fragment.source()], fragment.id,
                             {x, y}, shows);
#else
    return shade_in_warp(uniforms, target.camera, shows ? fragment.id : 0, x, y);
#endif
}

DEVICE void draw_fragment(const TileTarget& target, WarpMemory& memory, Waiting fragment,
                          bool exists, bool is_half) {
    const OrderedParams& params = target.params;
    const u32 pixel = fragment.pixel();
    const i32 x = target.tile.x_of(pixel), y = target.tile.y_of(pixel);
    const Origin origin = {fragment.id, target.tile.view, fragment.flags()};
    f32 depth = 1;
    const bool shows = exists && passes_mask(params.lists.frame, origin, x, y, depth);
    const float4 color = premultiply(shade_waiting(target, memory, fragment, x, y, shows));
    TALLY(params.lists.frame, fragments, exists);
    TALLY(params.lists.frame, fragment_lanes, 1);
    const auto blend = [&] { memory.colors[pixel] = over(color, memory.colors[pixel]); };
    // Consecutive pixels cannot meet.
    if (!is_half && ballot(pixel != (from_lane(pixel, 0) + lane_index()) % TILE_PIXELS))
        write_ranked<2 * TILE_SHIFT>(shows, pixel, blend);
    else if (shows)
        blend();
    __syncwarp();
}

extern "C" __global__ void __launch_bounds__(FINE_THREADS, BLOCKS_PER_MULTIPROCESSOR)
    KERNEL_NAME(const __grid_constant__ OrderedParams params) {
    __shared__ WarpMemory memories[WARPS];
    wait_for_previous_kernel();
    const u32 warp = uniform_warp_index();
    const Tile tile(params.lists, blockIdx.x * WARPS + warp);
    const TileTarget target(params, tile);
    if (!tile.is_drawn(params.lists) || target.is_unchanged()) return;

    WarpMemory& memory = memories[warp];
    for (u32 pixel = lane_index(); pixel < TILE_PIXELS; pixel += 32) {
        const Sample sample = target.load(pixel, 0);
        memory.colors[pixel] = sample.color;
        memory.depths[pixel] = sample.depth;
    }
    __syncwarp();
    for (FragmentRing ring = {target, memory};;) {
        Waiting fragment = {};
        const bool is_half = ring.take_half(fragment);
        if (!is_half && !ring.fill()) break;
        const bool exists = is_half || ring.take(fragment);
        draw_fragment(target, memory, fragment, exists, is_half);
    }
    for (u32 pixel = lane_index(); pixel < TILE_PIXELS; pixel += 32) {
        if (params.store.resolves)
            target.resolve(pixel, memory.colors[pixel]);
        else
            target.store(
                pixel, 0,
                {memory.colors[pixel], memory.depths[pixel], target.load(pixel, 0).stencil});
    }
}
