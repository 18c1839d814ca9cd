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

// Returns false if the list is full.
DEVICE bool append(const HybridParams& params, const CellList& list, u32 index) {
    const u32 place = atomicAdd(&params.list_lengths[list.cell], 1u);
    if (place < list.capacity) params.list_entries[list.first_entry + place] = index;
    return place < list.capacity;
}

// The whole warp draws or lists triangle `index`. Returns true if it went to the lists.
DEVICE bool scatter(const HybridParams& params, u32 index) {
    const Triangle triangle = params.triangles[index];
    const Box box = box_of(triangle);
    const bool listed = stamps_touched(triangle, box) > MAX_DIRECT_STAMPS;
    TALLY(params.frame, triangles_binned, listed && lane_index() == 0);
    TALLY(params.frame, triangles_medium, !listed && lane_index() == 0);
    if (!listed) {
        draw_by_warp(params.frame, triangle, box);
        return false;
    }
    const u32 level = level_for(box);
    const i32 shift = cell_shift(level), side = 1 << shift;
    const Box aligned = {box.x0 & -side, box.y0 & -side, box.x1, box.y1};
    visit_cells(triangle, aligned, shift, [&](i32 x, i32 y, bool touched) {
        const bool full =
            touched && !append(params, list_at(params, level, triangle.origin.view, x, y), index);
        for (u32 lanes = ballot(full); lanes;) {
            const u32 lane = take_any_bit(lanes);
            const Box cell = square(from_lane(x, lane), from_lane(y, lane), side);
            draw_by_warp(params.frame, triangle, cell.within(box));
        }
    });
    return true;
}

// Scatters the triangle `index` of each of `lanes`.
DEVICE void scatter_each(const HybridParams& params, u32 lanes, u32 index, bool& any_listed) {
    while (lanes)
        any_listed |= scatter(params, from_lane(index, take_any_bit(lanes)));
}

// Writes the pieces of clip job `job`. Returns the lanes that have one, each with its `index`.
DEVICE u32 clip(const HybridParams& params, u32 job, u32& index) {
    const ClipJob& clip_job = params.clip_jobs[job];
    const Origin origin = clip_job.origin;
    const float4 corner = *reinterpret_cast<const float4*>(clip_job.corners[lane_index() % 3]);
    const int2 sample_offset = sample_offset_of(params.frame.views[origin.view]);
    TALLY(params.frame, triangles_clipped, lane_index() == 0);
    Vertex piece[3];
    Triangle triangle;
    const bool kept = clip_in_warp(params.frame, corner, sample_offset, piece) &&
                      set_up(params.frame, piece, origin, triangle);
    index = params.triangle_capacity + job * MAX_PIECES + lane_index();
    if (kept) params.triangles[index] = triangle;
    __syncwarp();
    return ballot(kept);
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
    // Clipping starts from the last warp, which is the least likely to have triangles.
    u32 job = warps - 1 - spread_warp_index(), first = spread_warp_index();
    bool any_listed = false;
    while (job < job_count || first < count) {
        u32 lanes, index = first + lane_index() / TEAM_LANES * warps;
        if (job < job_count) {
            lanes = clip(params, job, index);
            job += warps;
        } else {
            lanes = draw_in_teams(params, index, count);
            first += TEAMS * warps;
        }
        scatter_each(params, lanes, index, any_listed);
    }
    if (__syncthreads_or(any_listed) && threadIdx.x == 0) counters.any_listed = 1;
}
