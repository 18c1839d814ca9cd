// A warp adds one large triangle to the lists of the cells that it touches. Where a cell's list is
// full, it draws the triangle's share of that cell instead.
#pragma once
#include "hybrid/bands.cuh"
#include "hybrid/cell_lists.cuh"

// A triangle with fewer pixels than this for its length is listed in the finest cells.
constexpr f32 THIN_PIXELS_PER_LENGTH = 16;

// At most how many a triangle covers.
DEVICE f32 pixels_of(const Triangle& t, const Box& box) {
    const f32 twice_area =
        f32(t.x[1] - t.x[0]) * f32(t.y[2] - t.y[0]) - f32(t.x[2] - t.x[0]) * f32(t.y[1] - t.y[0]);
    return fminf(twice_area * (0.5f / (SUBPIXELS * SUBPIXELS)), box.width() * box.height());
}

// The sample of a pair of a triangle and a sample. Pairs are numbered by triangle, and each
// triangle's samples are turned by its own amount, so that no stride meets only first samples.
DEVICE u32 sample_of(const HybridParams& params, u32 pair) {
    const u32 turn = (pair >> spread_of(params).shift) * 0x9e3779b9u >> 28;
    return (pair + turn) & (sample_count(spread_of(params)) - 1);
}

// The 8 × 8 cells among which a triangle is listed.
struct Patch {
    u32 level;
    i32 x, y;

    DEVICE explicit Patch(const Box& box) {
        static_assert(MAX_LISTED_SPAN == 8);
        for (level = 0;; level++) {
            const Box cells = box.in_cells(cell_shift(level));
            if (max(cells.width(), cells.height()) <= MAX_LISTED_SPAN) break;
        }
        x = box.x0 & -(1 << cell_shift(level));
        y = box.y0 & -(1 << cell_shift(level));
    }

    DEVICE int2 start_of(i32 cell) const {
        return make_int2(x + (cell % 8 << cell_shift(level)), y + (cell / 8 << cell_shift(level)));
    }
};

// Adds triangle `index` to the lists of the cells it touches, two for each lane. Returns the cells
// whose lists were full.
DEVICE u64 append_to_lists(const HybridParams& params, const Triangle& triangle, u32 index,
                           const Patch& patch) {
    const Box box = box_of(triangle);
    const Edges edges =
        edges_from(triangle, patch.x, patch.y, cell_shift(patch.level), spread_of(params));
    CellList lists[2];
    u32 places[2];
    bool touched[2];
#pragma unroll
    for (u32 half = 0; half < 2; half++) {
        const u32 cell = 32 * half + lane_index();
        const auto [x, y] = patch.start_of(cell);
        touched[half] = x < box.x1 && y < box.y1 && edges.contain(cell % 8, cell / 8);
        lists[half] = list_at(params, patch.level, triangle.origin.view, x, y);
        places[half] = touched[half] ? atomicAdd(&params.list_lengths[lists[half].cell], 1u) : 0;
    }
    u64 full = 0;
#pragma unroll
    for (u32 half = 0; half < 2; half++) {
        const bool fits = places[half] < lists[half].capacity;
        if (touched[half] && fits)
            params.list_entries[lists[half].first_entry + places[half]] = index;
        full |= u64(ballot(!fits)) << 32 * half;
    }
    return full;
}

// Draws each lane's triangle, if it `exists`, in the finest cell that starts at `start`.
DEVICE void draw_in_cell(const HybridParams& params, const Triangle& triangle, int2 start,
                         bool exists, SpanMemory& memory) {
    const bool touched = exists && edges_from(triangle, start.x, start.y, CELL_SHIFT).contain(0, 0);
    const Box box = square(start.x, start.y, 1 << CELL_SHIFT).within(box_of(triangle));
    draw_spans(params, triangle, touched ? box : Box{}, memory);
}

// Draws a triangle's share of `cells`, cut into cells of the finest level, one sample of one for
// each lane.
DEVICE void draw_unlisted(const HybridParams& params, u32 index, const Patch& patch, u64 cells,
                          SpanMemory& memory) {
    const u32 side_shift = LEVEL_SHIFT * patch.level, count = __popcll(cells) << 2 * side_shift;
    for (u32 first = 0; first < count << spread_of(params).shift; first += 32) {
        const Triangle triangle =
            for_sample(params, params.triangles[index], sample_of(params, first + lane_index()));
        const u32 piece = (first + lane_index()) >> spread_of(params).shift,
                  last = (1 << side_shift) - 1;
        const int2 start = patch.start_of(nth_set_bit(cells, piece >> 2 * side_shift));
        const int2 cell = make_int2(start.x + ((piece & last) << CELL_SHIFT),
                                    start.y + ((piece >> side_shift & last) << CELL_SHIFT));
        draw_in_cell(params, triangle, cell, piece < count, memory);
    }
}

// Returns false if the list is full.
DEVICE bool append_to_list(const HybridParams& params, const CellList& list, u32 index) {
    const u32 place = atomicAdd(&params.list_lengths[list.cell], 1u);
    if (place < list.capacity) params.list_entries[list.first_entry + place] = index;
    return place < list.capacity;
}

// Lists a triangle in the finest cells, however many it spans. A lane stands for a row of cells,
// and then for a cell.
DEVICE void list_by_rows(const HybridParams& params, u32 index, SpanMemory& memory) {
    constexpr i32 SIDE = 1 << CELL_SHIFT;
    const Triangle& triangle = params.triangles[index];
    for (i32 top = box_of(triangle).y0 & -SIDE; top < box_of(triangle).y1; top += 32 * SIDE) {
        const Box band = band_of(triangle, top + lane_index() * SIDE, SIDE);
        const Box row = band.in_cells(CELL_SHIFT);
        const u32 count = band.is_empty() ? 0 : row.width(), ends = warp_running_sum(count);
        const u32 total = from_lane(ends, 31);
#pragma unroll 1
        for (u32 first = 0; first < total; first += 32) {
            const u32 place = first + lane_index(), owner = lane_holding(ends, place);
            const i32 x = (place + from_lane(row.x1 - ends, owner)) * SIDE, y = top + owner * SIDE;
            const bool is_full =
                place < total &&
                !append_to_list(params, list_at(params, 0, triangle.origin.view, x, y), index);
            if (!any_lane(is_full)) continue;
#pragma unroll 1
            for (u32 sample = 0; sample < sample_count(spread_of(params)); sample++)
                draw_in_cell(params, for_sample(params, triangle, sample), {x, y}, is_full, memory);
        }
    }
}

// All lanes call this together.
DEVICE void list_triangle(const HybridParams& params, u32 index, SpanMemory& memory) {
    const Triangle triangle = params.triangles[index];
    const Box box = box_of(triangle);
    const Patch patch(box);
    // A thin triangle would be tested by hundreds of regions of coarse cells that it misses.
    if (patch.level &&
        pixels_of(triangle, box) < THIN_PIXELS_PER_LENGTH * (box.width() + box.height()))
        return list_by_rows(params, index, memory);
    const u64 full = append_to_lists(params, triangle, index, patch);
    if (full) draw_unlisted(params, index, patch, full, memory);
}
