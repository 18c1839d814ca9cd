// Hybrid, stage 4: draws the large triangles.
//
// Reads:  list_lengths, list_entries, `triangles`, keys.
// Writes: keys.
// A block takes one cell and a warp a quarter of it, its region, with eight pixels in each lane's
// registers. The warp tests 32 listed triangles at once and draws them nearest first, until the
// rest are behind every pixel. Keys make the order irrelevant to the result.
#include "include/block.cuh"
#include "include/cell_lists.cuh"
#include "include/direct.cuh"

constexpr u32 WARPS = REGION_THREADS / 32;
constexpr u32 BLOCKS_PER_MULTIPROCESSOR = FULL ? 4 : 8;
constexpr i32 REGION_SIDE = 1 << (CELL_SHIFT - 1);
constexpr i32 STAMPS = REGION_SIDE * REGION_SIDE / 32;
// Stand-ins for the background, which a depth of 0 must not beat, and for pixels off the image.
constexpr i64 NOTHING_DRAWN = 0xffffffff, OFF_IMAGE = i64(0x7f000000) << 32;

DEVICE i32 stamp_x(i32 stamp) {
    return stamp % 2 * STAMP_WIDTH;
}

DEVICE i32 stamp_y(i32 stamp) {
    return stamp / 2 * STAMP_HEIGHT;
}

// A lane's pixels: the same place in each stamp. Keys are signed, so that a negative depth loses.
struct Pixels {
    u32 view;
    i32 x, y;
    i64 keys[STAMPS];

    DEVICE bool in_image(const Frame& frame, i32 stamp) const {
        return x + stamp_x(stamp) < frame.width && y + stamp_y(stamp) < frame.height;
    }
    DEVICE u64& stored(const Frame& frame, i32 stamp) const {
        return key_at(frame, view, x + stamp_x(stamp), y + stamp_y(stamp));
    }
    DEVICE void load(const Frame& frame) {
#pragma unroll
        for (i32 stamp = 0; stamp < STAMPS; stamp++)
            keys[stamp] =
                in_image(frame, stamp) ? max(i64(stored(frame, stamp)), NOTHING_DRAWN) : OFF_IMAGE;
    }
    DEVICE void store(const Frame& frame) const {
#pragma unroll
        for (i32 stamp = 0; stamp < STAMPS; stamp++)
            if (in_image(frame, stamp) && keys[stamp] >> 32) stored(frame, stamp) = keys[stamp];
    }
    // The bits of the region's farthest depth, and at least 1.
    DEVICE i32 farthest() const {
        i32 bits = keys[0] >> 32;
#pragma unroll
        for (i32 stamp = 1; stamp < STAMPS; stamp++)
            bits = min(bits, i32(keys[stamp] >> 32));
        return max(warp_min(bits), 1);
    }
};

// A triangle, measured from the region's first pixel.
struct alignas(16) Candidate {
    Edges edges;
    f32 offset_x, offset_y; // from corner 0, in sub-pixels
    f32 z, dz_dx, dz_dy, z_min, z_max;
    u32 id, draw_and_flags;
    u32 stamps; // those it may touch
    u32 covers_all;
};

// The lists of all levels over one cell, end to end.
struct Lists {
    u32 end[MAX_LEVELS];
    u32 shift[MAX_LEVELS]; // from a place in the whole to an index into list_entries

    DEVICE Lists(const HybridParams& params, u32 view, i32 x, i32 y) {
        u32 length = 0;
#pragma unroll
        for (u32 level = 0; level < MAX_LEVELS; level++) {
            const CellList list = list_at(params, level, view, x, y);
            shift[level] = list.first_entry - length;
            length += list.capacity ? min(params.list_lengths[list.cell], list.capacity) : 0;
            end[level] = length;
        }
    }
    DEVICE u32 length() const {
        return end[MAX_LEVELS - 1];
    }
    DEVICE u32 entry(const HybridParams& params, u32 place) const {
        u32 index = place + shift[0];
#pragma unroll
        for (u32 level = 1; level < MAX_LEVELS; level++)
            if (place >= end[level - 1]) index = place + shift[level];
        return params.list_entries[index];
    }
};

// Fills `candidate`, and returns the bits of its nearest depth in the region; or 0 if it is hidden.
DEVICE i32 prepare(const Triangle& t, const Box& region, i32 farthest, Candidate& candidate) {
    const Box box = box_of(t).within(region);
    const i32 nearest = __float_as_int(nearest_depth_in(t, box));
    if (box.is_empty() || nearest < farthest) return 0;
    const Edges edges = edges_from(t, region.x0, region.y0);
    const Edges widened = edges.widened(STAMP_WIDTH, STAMP_HEIGHT);
    u32 stamps = 0;
#pragma unroll
    for (i32 stamp = 0; stamp < STAMPS; stamp++)
        stamps |= widened.contain(stamp_x(stamp), stamp_y(stamp)) << stamp;
    if (!stamps) return 0;
    constexpr i32 LAST = REGION_SIDE - 1;
    const bool covers_all = edges.contain(0, 0) && edges.contain(LAST, 0) &&
                            edges.contain(0, LAST) && edges.contain(LAST, LAST);
    candidate = {edges,
                 f32(region.x0 * SUBPIXELS - t.x[0]),
                 f32(region.y0 * SUBPIXELS - t.y[0]),
                 t.z,
                 t.dz_dx,
                 t.dz_dy,
                 t.z_min,
                 t.z_max,
                 t.origin.id,
                 t.origin.draw_and_flags,
                 stamps,
                 covers_all};
    return nearest;
}

template <bool COVERS_ALL>
DEVICE void draw(const Frame& frame, const Candidate& candidate, Pixels& pixels) {
    const i32 x = lane_index() % STAMP_WIDTH, y = lane_index() / STAMP_WIDTH;
    const Edges edges = candidate.edges.moved(x, y);
    const Triangle plane = {
        {}, {}, candidate.z, candidate.dz_dx, candidate.dz_dy, candidate.z_min, candidate.z_max};
    const Origin origin = {candidate.id, pixels.view, candidate.draw_and_flags};
    // These sums are integers below 2^24, so they are exact.
    const f32 offset_x = candidate.offset_x + x * SUBPIXELS,
              offset_y = candidate.offset_y + y * SUBPIXELS;
#pragma unroll
    for (i32 stamp = 0; stamp < STAMPS; stamp++) {
        if (!COVERS_ALL && stamp % 4 == 0 && !(candidate.stamps >> stamp & 15)) {
            stamp += 3;
            continue;
        }
        const i32 dx = stamp_x(stamp), dy = stamp_y(stamp);
        const f32 depth =
            depth_at_offset(plane, offset_x + dx * SUBPIXELS, offset_y + dy * SUBPIXELS);
        const i64 key = make_key(depth, candidate.id);
        const bool covered = COVERS_ALL || edges.contain(dx, dy);
        TALLY(frame, fragments, covered && pixels.in_image(frame, stamp));
        TALLY(frame, fragment_lanes, 1);
        if (covered && key > pixels.keys[stamp] &&
            passes_mask(frame, origin, pixels.x + dx, pixels.y + dy))
            pixels.keys[stamp] = key;
    }
}

DEVICE void draw_region(const HybridParams& params, u32 view, const Box& region,
                        Candidate (&candidates)[32]) {
    const Frame& frame = params.frame;
    const Lists lists(params, view, region.x0, region.y0);
    if (!lists.length()) return;
    const u32 lane = lane_index();
    Pixels pixels = {view, region.x0 + i32(lane % STAMP_WIDTH),
                     region.y0 + i32(lane / STAMP_WIDTH)};
    pixels.load(frame);
    bool drawn = false;
    for (u32 first = 0; first < lists.length(); first += 32) {
        const bool exists = first + lane < lists.length();
        const Triangle triangle =
            params.triangles[lists.entry(params, exists ? first + lane : first)];
        i32 farthest = pixels.farthest();
        i32 nearest = exists ? prepare(triangle, region, farthest, candidates[lane]) : 0;
        TALLY(frame, tile_pairs_tested, exists);
        __syncwarp();
        for (i32 best; (best = warp_max(nearest)) >= farthest; farthest = pixels.farthest()) {
            const u32 chosen = 31 - __clz(ballot(nearest == best));
            const Candidate candidate = candidates[chosen];
            if (candidate.covers_all)
                draw<true>(frame, candidate, pixels);
            else
                draw<false>(frame, candidate, pixels);
            if (lane == chosen) nearest = 0;
            drawn = true;
            TALLY(frame, tile_pairs_drawn, lane == 0);
        }
        __syncwarp();
    }
    if (drawn) pixels.store(frame);
}

extern "C" __global__ void __launch_bounds__(REGION_THREADS, BLOCKS_PER_MULTIPROCESSOR)
    KERNEL_NAME(const __grid_constant__ HybridParams params) {
    __shared__ Candidate candidates[WARPS][32];
    wait_for_previous_kernel();
    if (!params.part.counters[0].any_listed) return;
    const Level& cells = params.levels[0];
    for (u32 index = blockIdx.x; index < params.part.view_count * cells.view_cells;
         index += gridDim.x) {
        const u32 view = params.part.first_view + index / cells.view_cells,
                  cell = index % cells.view_cells;
        const i32 x = (cell % cells.columns * 2 + warp_index() % 2) * REGION_SIDE;
        const i32 y = (cell / cells.columns * 2 + warp_index() / 2) * REGION_SIDE;
        if (x < params.frame.width && y < params.frame.height)
            draw_region(params, view, square(x, y, REGION_SIDE), candidates[warp_index()]);
    }
}
