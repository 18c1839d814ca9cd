// Sorts a list of triangles into the cells of a grid and keeps their order, as the bin and coarse
// stages of Laine and Karras (2011) do. Each warp takes a stretch of the list and walks it twice:
// to count what it has for each cell, and to write that after what the warps before it have.
#pragma once
#include "common/bits.cuh"
#include "common/block.cuh"
#include "common/edges.cuh"

// A list made of runs, indexed as a whole. It lives in shared memory.
struct RunList {
    u32 starts[MAX_RUNS];
    u32 places[MAX_RUNS]; // of each run's first entry, in the whole
    u32 run_count, length;

    // Empty runs are left out. All threads of a block call this together.
    DEVICE void load(const Span<Run>& runs, u64 first, u32 count) {
        constexpr u32 MOST = MAX_RUNS / SORT_THREADS;
        const u32 share = divide_up(count, SORT_THREADS), from = threadIdx.x * share;
        Run own[MOST];
        u32 entries = 0, filled = 0;
#pragma unroll
        for (u32 i = 0; i < MOST; i++) {
            own[i] = i < share && from + i < count ? runs[first + from + i] : Run{};
            entries += own[i].count;
            filled += own[i].count != 0;
        }
        BlockSum place = block_sum<SORT_THREADS>(entries), slot = block_sum<SORT_THREADS>(filled);
#pragma unroll
        for (const Run run : own) {
            if (!run.count) continue;
            starts[slot.before] = run.start;
            places[slot.before++] = place.before;
            place.before += run.count;
        }
        if (threadIdx.x == 0) {
            run_count = slot.total;
            length = place.total;
        }
        __syncthreads();
    }

    DEVICE u32 operator[](u32 place) const {
        const u32 run = last_where(run_count, [&](u32 run) { return places[run] <= place; });
        return starts[run] + (place - places[run]);
    }
};

// The columns of cells that a triangle may cover, row by row.
struct CellSpans {
    Edges edges;
    f32 inverse_steps[3];
    Box cells;

    // `own` has the triangle's edges over the cells.
    DEVICE CellSpans(const Edges& own, const Box& cells) : edges(own), cells(cells) {
#pragma unroll
        for (u32 i = 0; i < 3; i++)
            inverse_steps[i] = edges.step_x[i] ? __fdividef(-1.0f, edges.step_x[i]) : -64.0f;
    }

    // A bit for each column. Where an edge crosses the row is rounded outward.
    DEVICE u32 in_row(i32 row) const {
        f32 first = cells.x0, last = cells.x1 - 1;
#pragma unroll
        for (u32 i = 0; i < 3; i++) {
            const f32 crossing = edges.at(i, 0, row) * inverse_steps[i];
            if (inverse_steps[i] < 0)
                first = fmaxf(first, crossing - 0x1p-10f);
            else
                last = fminf(last, crossing + 0x1p-10f);
        }
        if (row < cells.y0 || row >= cells.y1 || first > last) return 0;
        return (ALL_LANES << i32(ceilf(first))) & (ALL_LANES >> (31 - i32(last)));
    }
};

// At most SIDE × SIDE cells, each 2^SHIFT pixels wide, from pixel (x, y).
template <u32 SIDE, i32 SHIFT>
struct Grid {
    static constexpr u32 CELLS = SIDE * SIDE;
    i32 x, y;
    bool whole_pixels;      // whether any part of a pixel counts, or only its one sample
    u32 cell_count = CELLS; // no triangle reaches the cells after these

    // Each lane has a triangle, which is only read if some box spans over 2 × 2 cells. Calls
    // `visit(cell, lanes, is_own)` with the lanes whose triangles may cover a cell: either in each
    // of those, with `is_own`, or in one lane for them all. A lane with no cell gets no `lanes`.
    // All lanes call this and `visit` together.
    template <typename Load, typename Visit>
    DEVICE void for_each_cell(const Box& pixels, Load load_triangle, Visit visit) const {
        const Box box = pixels.within(square(x, y, SIDE << SHIFT));
        Box cells = {};
        if (!box.is_empty())
            cells = Box{box.x0 - x, box.y0 - y, box.x1 - x, box.y1 - y}.in_cells(SHIFT);
        const i32 side = max(cells.width(), cells.height()), widest = warp_max(side);
        if (widest > 2)
            walk_rows(CellSpans(side > 1 ? edges_of(load_triangle()) : Edges{}, cells), visit);
        else if (widest == 1)
            meet_at(cells.x0, cells.y0, side > 0, visit);
        else if (widest == 2)
            walk_parities(cells, visit);
    }

  private:
    DEVICE Edges edges_of(const Triangle& triangle) const {
        Edges edges = edges_from(triangle, x, y, SHIFT);
        if (!whole_pixels) return edges;
            // Half a pixel each way, rounded up past the top-left bias.
#pragma unroll
        for (u32 i = 0; i < 3; i++)
            edges.value[i] += ((abs(edges.step_x[i]) + abs(edges.step_y[i])) >> (SHIFT + 1)) + 1;
        return edges;
    }

    template <typename Visit>
    static DEVICE void meet_at(i32 column, i32 row, bool exists, Visit visit) {
        const u32 cell = exists ? row * SIDE + column : CELLS;
        const u32 lanes = __match_any_sync(ALL_LANES, cell);
        visit(cell, exists ? lanes : 0, true);
    }

    // A box has at most one cell whose column and row have given parities, so all that go to one
    // cell meet there in the same turn.
    template <typename Visit>
    static DEVICE void walk_parities(const Box& cells, Visit visit) {
#pragma unroll 1
        for (i32 turn = 0; turn < 4; turn++) {
            const i32 column = cells.x0 + ((cells.x0 ^ turn) & 1);
            const i32 row = cells.y0 + ((cells.y0 ^ turn >> 1) & 1);
            const bool exists = column < cells.x1 && row < cells.y1;
            if (any_lane(exists)) meet_at(column, row, exists, visit);
        }
    }

    // Takes 32 cells at a time. Each lane makes a bit for each, and then stands for one of them.
    template <typename Visit>
    static DEVICE void walk_rows(const CellSpans& spans, Visit visit) {
        constexpr i32 ROWS = 32 / SIDE < SIDE ? 32 / SIDE : SIDE;
        const i32 top = warp_min(spans.cells.is_empty() ? i32(SIDE) : spans.cells.y0);
        const i32 end = warp_max(spans.cells.y1);
#pragma unroll 1
        for (i32 first = top / ROWS * ROWS; first < end; first += ROWS) {
            u32 bits = 0;
#pragma unroll
            for (i32 row = 0; row < ROWS; row++)
                bits |= spans.in_row(first + row) << SIDE * row;
            if (any_lane(bits)) visit(first * SIDE + lane_index(), transposed(bits), false);
        }
    }
};

// Setup's output. Without `boxes`, each is read from its triangle.
struct Triangles {
    const Span<Triangle>& whole;
    Span<PackedBox> boxes;

    DEVICE Triangles(const Span<Triangle>& whole, Span<PackedBox> boxes = {})
        : whole(whole), boxes(boxes) {}

    DEVICE PackedBox box(u32 index) const {
        return *(boxes.length ? &boxes[index]
                              : reinterpret_cast<const PackedBox*>(&whole[index].box_start));
    }
};

// Where a stage puts its entries.
struct Queue {
    const Span<u32>& entries;
    u64* length;
};

constexpr u32 SORT_WARPS = SORT_THREADS / 32;

// Turns each warp's count for each cell into the place of its first entry there. Returns false if
// the runs do not fit.
template <u32 CELLS, typename Publish>
DEVICE bool reserve_runs(u32 (&cursors)[SORT_WARPS][CELLS], u32 cell_count, const Queue& queue,
                         Publish publish) {
    u32 own = 0;
    for (u32 cell = threadIdx.x; cell < cell_count; cell += SORT_THREADS)
        for (const auto& of_warp : cursors)
            own += of_warp[cell];
    const BlockSum sum = block_sum<SORT_THREADS>(own);
    const u64 first = block_reserve(queue.length, sum.total);
    u32 next = first + sum.before;
    for (u32 cell = threadIdx.x; cell < cell_count; cell += SORT_THREADS) {
        const u32 start = next;
        for (auto& of_warp : cursors) {
            const u32 count = of_warp[cell];
            of_warp[cell] = next;
            next += count;
        }
        publish(cell, Run{start, next - start});
    }
    __syncthreads();
    return first + sum.total <= queue.entries.length;
}

// Calls `visit(index, cell, lanes, is_own)` as `Grid::for_each_cell` says, for the triangles
// `source(place)` of this warp's stretch, 32 at a time. `index` is the lane's own triangle.
template <typename Cells, typename Source, typename Visit>
DEVICE void walk_stretch(const Triangles& triangles, u32 begin, u32 end, Source source,
                         const Cells& grid, Visit visit) {
    constexpr u32 NONE = ~0u;
    const u32 share = divide_up(end - begin, SORT_THREADS) * 32;
    begin += uniform_warp_index() * share;
    end = min(begin + share, end);
    const auto index_at = [&](u32 first) {
        return first + lane_index() < end ? u32(source(first + lane_index())) : NONE;
    };
    const auto box_at = [&](u32 index) {
        return index == NONE ? PackedBox{} : triangles.box(index);
    };
    // Indices are fetched two turns ahead and boxes one, to hide the wait for them.
    u32 index = index_at(begin), next_index = index_at(begin + 32);
    PackedBox box = box_at(index);
#pragma unroll 1
    for (u32 first = begin; first < end; first += 32) {
        const PackedBox next_box = box_at(next_index);
        const u32 last_index = index_at(first + 64);
        Triangle boxed;
        boxed.box_start = box.box_start, boxed.box_end = box.box_end;
        grid.for_each_cell(
            box_of(boxed), [&] { return triangles.whole[index]; },
            [&](u32 cell, u32 lanes, bool is_own) { visit(index, cell, lanes, is_own); });
        index = next_index, next_index = last_index, box = next_box;
    }
}

// Sorts the triangles `source(place)`, for places from `begin` to `end`, and calls
// `publish(cell, run)` once for each cell. If the queue is full, the runs are not valid. All
// threads of a block call this together.
template <typename Cells, typename Source, typename Publish>
DEVICE void distribute(const Triangles& triangles, u32 begin, u32 end, Source source,
                       const Cells& grid, const Queue& queue, Publish publish) {
    __shared__ u32 cursors[SORT_WARPS][Cells::CELLS];
    __shared__ u32 indices[SORT_THREADS];
    if (begin >= end) {
        for (u32 cell = threadIdx.x; cell < grid.cell_count; cell += SORT_THREADS)
            publish(cell, Run{});
        return;
    }
    auto& own = cursors[uniform_warp_index()];
    for (u32 cell = lane_index(); cell < grid.cell_count; cell += 32)
        own[cell] = 0;
    const auto advance = [&](u32, u32 cell, u32 lanes, bool is_own) {
        __syncwarp();
        if (lanes && !(is_own && rank_among(lanes))) own[cell] += __popc(lanes);
    };
    walk_stretch(triangles, begin, end, source, grid, advance);
    __syncthreads();
    if (!reserve_runs(cursors, grid.cell_count, queue, publish)) return;

    const u32* const of_lanes = indices + threadIdx.x / 32 * 32;
    walk_stretch(triangles, begin, end, source, grid,
                 [&](u32 index, u32 cell, u32 lanes, bool is_own) {
                     if (!is_own) indices[threadIdx.x] = index;
                     __syncwarp();
                     u32 place = lanes ? own[cell] : 0;
                     if (is_own && lanes) queue.entries[place + rank_among(lanes)] = index;
                     for (u32 left = is_own ? 0 : lanes; left; left &= left - 1)
                         queue.entries[place++] = of_lanes[__ffs(left) - 1];
                     advance(index, cell, lanes, is_own);
                 });
}
