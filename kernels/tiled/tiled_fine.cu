// Tiled, stage 4: draws each tile's opaque triangles in order.
//
// Reads:  tile_runs, tile_entries, `triangles`; keys, unless the part clears.
// Writes: keys: at each pixel the greatest of a fragment that has a depth over 0 and passes its
// mask. A warp takes one tile, and each lane keeps two of its pixels in registers. A lane stands
// for a triangle while it tests depth and makes a coverage mask, and then draws its own pixels'
// fragments in draw order.
#include "shading/mask_test.cuh"
#include "common/block.cuh"
#include "common/keys.cuh"
#include "common/tally.cuh"
#include "tiled/tile.cuh"

constexpr u32 WARPS = FINE_THREADS / 32;
constexpr u32 BLOCKS_PER_MULTIPROCESSOR = FULL ? 6 : 10;
// Up to this many triangles of a batch are tested at every pixel, which is less work than masks.
constexpr u32 FEW_LARGE = 8, FEW_SMALL = 3;

// A triangle's depth over a tile.
struct alignas(16) Plane {
    f32 offset_x, offset_y; // of the tile's first sample from corner 0, in sub-pixels
    f32 z, dz_dx, dz_dy, z_min, z_max;
    u32 id;
};

struct alignas(16) Outline {
    Edges edges; // from the tile's first sample
};

struct WarpMemory {
    LaneRecords<Plane> planes;
    LaneRecords<Outline> outlines;
    u32 draws_and_flags[32];
};

// A lane's pixels: number `lane` of the tile's upper half, and of its lower.
struct OwnPixels {
    const Frame& frame;
    const Tile& tile;
    WarpMemory& memory;
    u64 keys[2];

    static DEVICE i32 column() { return lane_index() % TILE_SIDE; }
    static DEVICE i32 row(u32 half) { return (32 * half + lane_index()) / TILE_SIDE; }

    DEVICE bool in_image(u32 half) const { return tile.in_image(frame, 32 * half + lane_index()); }

    DEVICE u64& stored(u32 half) const {
        return key_at(frame, tile.view, tile.box.x0 + column(), tile.box.y0 + row(half));
    }

    DEVICE f32 farthest_depth() const {
        return __int_as_float(warp_min(min(keys[0] >> 32, keys[1] >> 32)));
    }

    DEVICE void draw(u32 half, u32 source, const Plane& plane, bool covers) {
        Triangle triangle;
        triangle.z = plane.z, triangle.dz_dx = plane.dz_dx, triangle.dz_dy = plane.dz_dy;
        triangle.z_min = plane.z_min, triangle.z_max = plane.z_max;
        // The offsets are integers below 2^24, so their sums are exact.
        const f32 depth = depth_at_offset(triangle, plane.offset_x + column() * SUBPIXELS,
                                          plane.offset_y + row(half) * SUBPIXELS);
        const Origin origin = {plane.id, tile.view, FULL ? memory.draws_and_flags[source] : 0};
        TALLY(frame, fragments, covers && in_image(half));
        TALLY(frame, fragment_lanes, 1);
        // Keys, not depths, are compared, since an earlier pass may have drawn higher ids.
        u64 key = make_key(depth, plane.id);
        if (covers && depth > 0 && key > keys[half] &&
            passes_mask(frame, origin, tile.box.x0 + column(), tile.box.y0 + row(half), key))
            keys[half] = WRITES_DEPTH ? max(keys[half], key) : key;
    }

    DEVICE void draw_by_edges(u32 sources) {
        for (; sources; sources &= sources - 1) {
            const u32 source = __ffs(sources) - 1;
            const Edges edges = memory.outlines.load(source).edges;
            const Plane plane = memory.planes.load(source);
#pragma unroll
            for (u32 half = 0; half < 2; half++)
                draw(half, source, plane, edges.contain(column(), row(half)));
        }
    }

    // `mask` is that of this lane's triangle.
    DEVICE void draw_by_masks(u64 mask) {
#pragma unroll
        for (u32 half = 0; half < 2; half++)
            for (u32 sources = transposed(mask >> 32 * half); any_lane(sources);
                 sources &= sources - 1) {
                const u32 source = (__ffs(sources) - 1) & 31;
                draw(half, source, memory.planes.load(source), sources);
            }
    }
};

// No pixel will be farther than this after the batch, as one of the lanes' triangles covers them
// all.
DEVICE f32 nearest_cover(const Triangle& triangle, const Edges& edges, const Box& tile) {
    const bool covers = !(triangle.origin.draw_and_flags & ALPHA_MASKED) &&
                        edges.narrowed(TILE_SIDE, TILE_SIDE).contain(0, 0);
    return __int_as_float(warp_max(covers ? __float_as_int(farthest_depth_in(triangle, tile)) : 0));
}

// Draws each lane's triangle, if it `exists`.
DEVICE void draw_batch(const TiledParams& params, OwnPixels& pixels, const Triangle& triangle,
                       bool exists) {
    const Box &tile = pixels.tile.box, box = box_of(triangle).within(tile);
    const Edges edges = edges_from(triangle, tile.x0, tile.y0);
    const bool any_wide = any_lane(box.width() == TILE_SIDE);
    f32 farthest = pixels.farthest_depth();
    if (any_wide) farthest = fmaxf(farthest, nearest_cover(triangle, edges, tile));
    const bool may_show = exists && nearest_depth_in(triangle, box) >= farthest;
    const u32 sources = ballot(may_show);
    TALLY(params.frame, tile_pairs_tested, exists);
    TALLY(params.frame, tile_pairs_drawn, may_show);
    if (!sources) return;

    WarpMemory& memory = pixels.memory;
    __syncwarp();
    memory.planes.store(lane_index(),
                        {f32(tile.x0 * SUBPIXELS - triangle.x[0]),
                         f32(tile.y0 * SUBPIXELS - triangle.y[0]), triangle.z, triangle.dz_dx,
                         triangle.dz_dy, triangle.z_min, triangle.z_max, triangle.origin.id});
    if (FULL) memory.draws_and_flags[lane_index()] = triangle.origin.draw_and_flags;
    // A mask's test is long, so masked fragments had better be dealt to all lanes at once.
    const bool needs_masks =
        FULL && (params.conservative ||
                 any_lane(may_show && triangle.origin.draw_and_flags & ALPHA_MASKED));
    if (!needs_masks && __popc(sources) <= (any_wide ? FEW_LARGE : FEW_SMALL)) {
        memory.outlines.store(lane_index(), {edges});
        __syncwarp();
        return pixels.draw_by_edges(sources);
    }
    __syncwarp();
    if (FULL && params.conservative)
        pixels.draw_by_masks(may_show ? overlap_mask(triangle, tile, tile) : 0);
    else
        pixels.draw_by_masks(masks_in_warp(edges, tile, may_show ? box : Box{}));
}

extern "C" __global__ void __launch_bounds__(FINE_THREADS, BLOCKS_PER_MULTIPROCESSOR)
    KERNEL_NAME(const __grid_constant__ TiledParams params) {
    __shared__ WarpMemory memories[WARPS];
    wait_for_previous_kernel();
    const u32 warp = uniform_warp_index();
    const Tile tile(params, blockIdx.x * WARPS + warp);
    if (!tile.is_drawn(params) || (!tile.length && !params.part.clears)) return;
    OwnPixels pixels = {params.frame, tile, memories[warp]};
#pragma unroll
    for (u32 half = 0; half < 2; half++) {
        // Pixels off the image are nearer than any fragment, so they hold back no test.
        pixels.keys[half] = make_key(2.0f, 0);
        if (pixels.in_image(half))
            pixels.keys[half] = params.part.clears ? BACKGROUND_KEY : pixels.stored(half);
    }
    tile.for_each_batch(params, [&](const Triangle& triangle, bool exists) {
        draw_batch(params, pixels, triangle, exists);
    });
#pragma unroll
    for (u32 half = 0; half < 2; half++)
        if (pixels.in_image(half)) pixels.stored(half) = pixels.keys[half];
}
