// Hybrid, stage 3: clips, draws triangles of medium size, and lists large ones by cell.
//
// Reads:  clip_jobs and `triangles`, as far as they fitted.
// Writes: clipped pieces to `triangles`; keys, by atomic maximum; list_lengths, list_entries and
//         counters.any_listed.
// A team of lanes takes one triangle, and hands it to the whole warp if it is too large. No order
// is kept. Where a cell's list is full, the triangle's share of that cell is drawn here instead.
#include "include/block.cuh"
#include "include/cell_lists.cuh"
#include "include/clip.cuh"
#include "include/direct.cuh"

constexpr u32 WARPS = SCATTER_THREADS / 32, TEAMS = 32 / TEAM_LANES;
constexpr u32 BLOCKS_PER_MULTIPROCESSOR = FULL ? 4 : 8;
// The most pixels in the box of a triangle that a team draws.
constexpr i32 MAX_TEAM_PIXELS = 256;
// A triangle that touches more stamps than about this is cheaper through the lists.
constexpr f32 MAX_DIRECT_STAMPS = 32;

DEVICE bool suits_team(const Box& box) {
    return box.width() * box.height() <= MAX_TEAM_PIXELS &&
           max(box.width(), box.height()) <= MAX_TEAM_SIDE;
}

// An estimate, from the area and the outline.
DEVICE f32 stamps_touched(const Triangle& t, const Box& box) {
    const f32 twice_area =
        f32(t.x[1] - t.x[0]) * f32(t.y[2] - t.y[0]) - f32(t.x[2] - t.x[0]) * f32(t.y[1] - t.y[0]);
    const f32 pixels =
        fminf(twice_area * (0.5f / (SUBPIXELS * SUBPIXELS)), box.width() * box.height());
    return (pixels + (box.width() * STAMP_HEIGHT + box.height() * STAMP_WIDTH)) *
           (1.0f / (STAMP_WIDTH * STAMP_HEIGHT));
}

DEVICE u32 level_for(const Box& box) {
    u32 level = 0;
    for (;; level++) {
        const Box cells = box.in_cells(cell_shift(level));
        if (max(cells.width(), cells.height()) <= MAX_LISTED_SPAN) return level;
    }
}

// Adds triangle `index` to the lists of the 8 × 8 cells from the corner of `box`, two for each
// lane. Returns those whose lists were full.
DEVICE u64 list(const HybridParams& params, const Triangle& triangle, u32 index, u32 level,
                const Box& box) {
    static_assert(MAX_LISTED_SPAN == 8);
    const i32 shift = cell_shift(level), column = lane_index() % 8;
    const Edges edges = edges_from(triangle, box.x0, box.y0, shift);
    CellList lists[2];
    u32 places[2];
    bool touched[2];
#pragma unroll
    for (i32 half = 0; half < 2; half++) {
        const i32 row = lane_index() / 8 + 4 * half, x = box.x0 + (column << shift),
                  y = box.y0 + (row << shift);
        touched[half] = x < box.x1 && y < box.y1 && edges.contain(column, row);
        lists[half] = list_at(params, level, triangle.origin.view, x, y);
        places[half] = touched[half] ? atomicAdd(&params.list_lengths[lists[half].cell], 1u) : 0;
    }
    u64 full = 0;
#pragma unroll
    for (i32 half = 0; half < 2; half++) {
        const bool fits = places[half] < lists[half].capacity;
        if (touched[half] && fits)
            params.list_entries[lists[half].first_entry + places[half]] = index;
        full |= u64(ballot(!fits)) << 32 * half;
    }
    return full;
}

// The whole warp draws or lists triangle `index`. Returns true if it went to the lists.
DEVICE bool scatter(const HybridParams& params, u32 index) {
    const Triangle triangle = params.triangles[index];
    const Box box = box_of(triangle);
    const bool listed = stamps_touched(triangle, box) > MAX_DIRECT_STAMPS;
    TALLY(params.frame, triangles_binned, listed && lane_index() == 0);
    TALLY(params.frame, triangles_medium, !listed && lane_index() == 0);

    // The cells left to draw here. A triangle that is not listed has one, over its whole box.
    u64 undrawn = 1;
    i32 shift = 15, x0 = 0, y0 = 0;
    if (listed) {
        const u32 level = level_for(box);
        shift = cell_shift(level);
        x0 = box.x0 >> shift << shift;
        y0 = box.y0 >> shift << shift;
        undrawn = list(params, triangle, index, level, {x0, y0, box.x1, box.y1});
    }
    for (; undrawn; undrawn &= undrawn - 1) {
        const i32 cell = __ffsll(undrawn) - 1;
        const Box share = square(x0 + (cell % 8 << shift), y0 + (cell / 8 << shift), 1 << shift);
        draw_by_warp(params.frame, triangle, share.within(box));
    }
    return listed;
}

// Clips job `job`. Returns true if this lane has a piece, which it has written to triangle `index`.
DEVICE bool clip(const HybridParams& params, u32 job, u32 index) {
    const ClipJob& clip_job = params.clip_jobs[job];
    const Origin origin = clip_job.origin;
    const float4 corner = *reinterpret_cast<const float4*>(clip_job.corners[lane_index() % 3]);
    const int2 sample_offset = sample_offset_of(params.frame.views[origin.view]);
    TALLY(params.frame, triangles_clipped, lane_index() == 0);
    Vertex piece[3];
    Triangle triangle;
    const bool kept = clip_in_warp(params.frame, corner, sample_offset, piece) &&
                      set_up(params.frame, piece, origin, triangle);
    if (kept) params.triangles[index] = triangle;
    return kept;
}

// Lets each team draw its triangle `index`. Returns a lane of each team whose triangle is too
// large.
DEVICE u32 draw_in_teams(const HybridParams& params, u32 index, u32 count) {
    const bool leads = lane_index() % TEAM_LANES == 0;
    bool too_large = false;
    if (index < count) {
        const Triangle triangle = params.triangles[index];
        too_large = !suits_team(box_of(triangle));
        TALLY(params.frame, triangles_medium, leads && !too_large);
        if (!too_large) draw_by_team(params.frame, triangle);
    }
    return ballot(leads && too_large);
}

extern "C" __global__ void __launch_bounds__(SCATTER_THREADS, BLOCKS_PER_MULTIPROCESSOR)
    KERNEL_NAME(const __grid_constant__ HybridParams params) {
    wait_for_previous_kernel();
    Counters& counters = params.part.counters[0];
    const u32 job_count = min(counters.clip_jobs, params.clip_jobs.length);
    const u32 count = min(counters.triangles, u64(params.triangle_capacity));
    const u32 warps = gridDim.x * WARPS;
    const u32 warp = spread_warp_index();
    bool any_listed = false;
    // Clipping starts from the last warp, which is the least likely to have triangles.
    for (u32 job = warps - 1 - warp; job < job_count; job += warps) {
        const u32 first = params.triangle_capacity + job * MAX_PIECES;
        u32 pieces = ballot(clip(params, job, first + lane_index()));
        __syncwarp();
        while (pieces)
            any_listed |= scatter(params, first + take_any_bit(pieces));
    }
    for (u32 first = warp; first < count; first += TEAMS * warps) {
        u32 too_large = draw_in_teams(params, first + lane_index() / TEAM_LANES * warps, count);
        while (too_large)
            any_listed |= scatter(params, first + take_any_bit(too_large) / TEAM_LANES * warps);
    }
    if (__syncthreads_or(any_listed) && threadIdx.x == 0) counters.any_listed = 1;
}
