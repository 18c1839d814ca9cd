// Hybrid, stage 4: draws the large triangles.
//
// Reads:  list_lengths, list_entries, `triangles`, keys.
// Writes: keys.
// A block takes one cell of one sample. Each thread prepares one listed triangle; then each warp
// takes a quarter of the cell, its region, with eight pixels in each lane's registers, and draws
// the triangles nearest first until the rest are behind every pixel. Keys make the order irrelevant
// to the result.
#include "common/bits.cuh"
#include "common/block.cuh"
#include "hybrid/cell_lists.cuh"
#include "common/edges.cuh"
#include "common/keys.cuh"
#include "hybrid/mask_queue.cuh"
#include "common/tally.cuh"

constexpr u32 BLOCKS_PER_MULTIPROCESSOR = FULL ? 6 : 8;
constexpr i32 REGIONS = REGION_THREADS / 32, REGION_SIDE = 1 << (CELL_SHIFT - 1);
// The warp covers a stamp at a time.
constexpr i32 STAMP_WIDTH = 8, STAMP_HEIGHT = 4, STAMPS = REGION_SIDE * REGION_SIDE / 32;
// Stands for a pixel off the image: nothing is nearer.
constexpr i64 OFF_IMAGE = i64(0x7f000000) << 32;
// What a triangle covers of a region.
constexpr u32 TOUCHES_TOP = 1, TOUCHES_BOTTOM = 2, COVERS_ALL = 4, REACH_BITS = 4;

// A triangle, measured from the cell's first pixel.
struct alignas(16) Candidate {
    Edges edges;
    f32 offset_x, offset_y; // from corner 0, in sub-pixels
    f32 z, dz_dx, dz_dy, z_min, z_max;
    u32 id, draw_and_flags;
    u32 reach; // REACH_BITS for each region
};

struct Batch {
    Candidate candidates[REGION_THREADS];
    // The bits of a depth that no fragment exceeds, ending in the candidate's index; or 0.
    alignas(16) i32 scores[REGIONS][REGION_THREADS];
};

DEVICE int2 region_start(i32 region) {
    return make_int2(region % 2 * REGION_SIDE, region / 2 * REGION_SIDE);
}

DEVICE int2 stamp_start(i32 stamp) {
    return make_int2(stamp % 2 * STAMP_WIDTH, stamp / 2 * STAMP_HEIGHT);
}

// A lane's pixels: the same place in each stamp. Keys are signed, so that a negative depth loses.
struct Pixels {
    int2 in_cell, in_image;
    u64* stored;
    i64 keys[STAMPS];

    DEVICE Pixels(const Frame& frame, const Cell& cell, u32 region) {
        const int2 start = region_start(region);
        in_cell =
            make_int2(start.x + lane_index() % STAMP_WIDTH, start.y + lane_index() / STAMP_WIDTH);
        in_image = make_int2(cell.x + in_cell.x, cell.y + in_cell.y);
        stored = &key_at(frame, cell.view, cell.x, cell.y) + (in_cell.y * frame.width + in_cell.x);
#pragma unroll
        for (i32 stamp = 0; stamp < STAMPS; stamp++) {
            const auto [dx, dy] = stamp_start(stamp);
            keys[stamp] = OFF_IMAGE;
            if (dx < frame.width - in_image.x && dy < frame.height - in_image.y)
                keys[stamp] = (stored + dy * frame.width)[dx];
        }
    }

    // A fragment of depth 0 may have replaced the background here, and is left out.
    DEVICE void store(const Frame& frame) const {
#pragma unroll
        for (i32 stamp = 0; stamp < STAMPS; stamp++) {
            const auto [dx, dy] = stamp_start(stamp);
            const u32 depth_bits = keys[stamp] >> 32;
            if (depth_bits != 0 && depth_bits != OFF_IMAGE >> 32)
                (stored + dy * frame.width)[dx] = keys[stamp];
        }
    }

    // An index that is not constant would move the keys out of registers.
    DEVICE void raise(u32 chosen, i64 key) {
#pragma unroll
        for (u32 stamp = 0; stamp < STAMPS; stamp++)
            keys[stamp] = stamp == chosen && key > keys[stamp] ? key : keys[stamp];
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

// Makes `triangle` this thread's candidate.
DEVICE void prepare(const Triangle& triangle, const Cell& cell, Batch& batch) {
    constexpr i32 HALF = REGION_SIDE / 2;
    const Edges edges = edges_from(triangle, cell.x, cell.y);
    const Edges halves = edges.widened(REGION_SIDE, HALF),
                wholes = edges.narrowed(REGION_SIDE, REGION_SIDE);
    u32 reach = 0;
#pragma unroll
    for (i32 region = 0; region < REGIONS; region++) {
        const auto [x, y] = region_start(region);
        const Box box = box_of(triangle).within(square(cell.x + x, cell.y + y, REGION_SIDE));
        const bool top = halves.contain(x, y), bottom = halves.contain(x, y + HALF);
        reach |= (top * TOUCHES_TOP + bottom * TOUCHES_BOTTOM + wholes.contain(x, y) * COVERS_ALL)
                 << REACH_BITS * region;
        const i32 nearest = __float_as_int(nearest_depth_in(triangle, box));
        const bool may_show = (top | bottom) & !box.is_empty() & (nearest > 0);
        batch.scores[region][threadIdx.x] =
            may_show ? (nearest | (REGION_THREADS - 1)) + 1 + threadIdx.x : 0;
    }
    batch.candidates[threadIdx.x] = {edges,
                                     f32(cell.x * SUBPIXELS - triangle.x[0]),
                                     f32(cell.y * SUBPIXELS - triangle.y[0]),
                                     triangle.z,
                                     triangle.dz_dx,
                                     triangle.dz_dy,
                                     triangle.z_min,
                                     triangle.z_max,
                                     triangle.origin.id,
                                     triangle.origin.draw_and_flags,
                                     reach};
}

DEVICE bool covers(const Candidate& candidate, const Pixels& pixels, i32 stamp) {
    const auto [dx, dy] = stamp_start(stamp);
    return candidate.edges.moved(pixels.in_cell.x, pixels.in_cell.y).contain(dx, dy);
}

DEVICE i64 key_of(const Candidate& candidate, const Pixels& pixels, i32 stamp) {
    const Triangle plane = {
        {}, {}, candidate.z, candidate.dz_dx, candidate.dz_dy, candidate.z_min, candidate.z_max};
    const auto [dx, dy] = stamp_start(stamp);
    // These sums are integers below 2^24, so they are exact.
    const f32 x = candidate.offset_x + pixels.in_cell.x * SUBPIXELS;
    const f32 y = candidate.offset_y + pixels.in_cell.y * SUBPIXELS;
    return make_key(
        depth_at_offset(plane, dx ? x + dx * SUBPIXELS : x, dy ? y + dy * SUBPIXELS : y),
        candidate.id);
}

// Draws the stamps from FIRST up to END.
template <i32 FIRST, i32 END, bool TEST_EDGES>
DEVICE void draw(const Frame& frame, const Candidate& candidate, Pixels& pixels) {
#pragma unroll
    for (i32 stamp = FIRST; stamp < END; stamp++) {
        const i64 key = key_of(candidate, pixels, stamp);
        const bool covered = !TEST_EDGES || covers(candidate, pixels, stamp);
        TALLY(frame, fragments, covered && pixels.keys[stamp] != OFF_IMAGE);
        TALLY(frame, fragment_lanes, 1);
        if (covered && key > pixels.keys[stamp]) pixels.keys[stamp] = key;
    }
}

// Queues the fragments of a masked triangle that are not hidden yet.
DEVICE void draw_masked(const HybridParams& params, u32 view, const Candidate& candidate,
                        Pixels& pixels) {
    u32 stamps = 0;
#pragma unroll
    for (i32 stamp = 0; stamp < STAMPS; stamp++)
        stamps |= (covers(candidate, pixels, stamp) &
                   (key_of(candidate, pixels, stamp) > pixels.keys[stamp]))
                  << stamp;
    TALLY(params.frame, fragments, __popc(stamps));
    TALLY(params.frame, fragment_lanes, STAMPS);
    if (!any_lane(stamps)) return;
    const MaskPlaces places = MaskPlaces::reserve(params, __popc(stamps));
    const Origin origin = {candidate.id, view, candidate.draw_and_flags};
    for (u32 index = 0; stamps; index++) {
        const u32 stamp = take_any_bit(stamps);
        const auto [dx, dy] = stamp_start(stamp);
        const i32 x = pixels.in_image.x + dx, y = pixels.in_image.y + dy;
        u64 key = key_of(candidate, pixels, stamp);
        if (places.offer(params, index, origin, x, y, key)) pixels.raise(stamp, key);
    }
}

// Draws the first `count` candidates, as far as they can show in the region.
// Returns true if it drew any.
DEVICE bool draw_batch(const HybridParams& params, u32 view, u32 region, const Batch& batch,
                       u32 count, Pixels& pixels) {
    i32 scores[REGIONS];
#pragma unroll
    for (u32 i = 0; i < REGIONS; i++)
        scores[i] = 32 * i + lane_index() < count ? batch.scores[region][32 * i + lane_index()] : 0;
    for (bool drawn = false;; drawn = true) {
        const i32 best = warp_max(max(max(scores[0], scores[1]), max(scores[2], scores[3])));
        if (best < pixels.farthest()) return drawn;
#pragma unroll
        for (i32& score : scores)
            if (score == best) score = 0;
        const Candidate candidate = batch.candidates[best & (REGION_THREADS - 1)];
        const u32 reach = candidate.reach >> REACH_BITS * region;
        TALLY(params.frame, tile_pairs_drawn, lane_index() == 0);
        if (is_masked(candidate.draw_and_flags)) {
            draw_masked(params, view, batch.candidates[best & (REGION_THREADS - 1)], pixels);
        } else if (reach & COVERS_ALL) {
            draw<0, STAMPS, false>(params.frame, candidate, pixels);
        } else {
            if (reach & TOUCHES_TOP) draw<0, STAMPS / 2, true>(params.frame, candidate, pixels);
            if (reach & TOUCHES_BOTTOM)
                draw<STAMPS / 2, STAMPS, true>(params.frame, candidate, pixels);
        }
    }
}

DEVICE void draw_cell(const HybridParams& params, Cell cell, u32 sample, Batch& batch) {
    const Frame& frame = params.frame;
    const ListsOver lists(params, cell);
    if (!lists.length) return;
    cell.view += sample;
    const u32 region = uniform_warp_index();
    Pixels pixels(frame, cell, region);
    bool drawn = false;
    for (u32 first = 0; first < lists.length; first += REGION_THREADS) {
        const u32 count = min(lists.length - first, REGION_THREADS);
        __syncthreads();
        if (32 * region < count) {
            const u32 place = first + min(threadIdx.x, count - 1);
            const Triangle& triangle = params.triangles[lists.entry(params, place)];
            prepare(moved_to_sample(spread_of(params), triangle, sample), cell, batch);
        }
        TALLY(params.frame, tile_pairs_tested, threadIdx.x < count ? REGIONS : 0);
        __syncthreads();
        drawn |= draw_batch(params, cell.view, region, batch, count, pixels);
    }
    if (drawn) pixels.store(frame);
}

extern "C" __global__ void __launch_bounds__(REGION_THREADS, BLOCKS_PER_MULTIPROCESSOR)
    KERNEL_NAME(const __grid_constant__ HybridParams params) {
    __shared__ Batch batch;
    wait_for_previous_kernel();
    if (!params.part.counters[0].any_listed) return;
    const u32 shift = spread_of(params).shift,
              cells = params.part.view_count * params.levels[0].view_cells;
    for (u32 index = blockIdx.x; index < cells << shift; index += gridDim.x)
        draw_cell(params, cell_at(params, index >> shift), index & ((1 << shift) - 1), batch);
}
