// Sorts a list of triangles into the cells of a grid and keeps their order, as the bin and coarse
// stages of Laine and Karras (2011) do: a bit for each thread and cell tells each triangle how many
// before it go to the same cell. All threads of a block call everything here together.
#pragma once
#include "common/bits.cuh"
#include "common/block.cuh"
#include "common/edges.cuh"

// A list made of runs, indexed as a whole. It lives in shared memory.
struct RunList {
    u32 starts[MAX_RUNS];
    u32 places[MAX_RUNS]; // of each run's first entry, in the whole
    u32 run_count, length;

    DEVICE void load(const Span<Run>& runs, u64 first, u32 count) {
        u32 total = 0;
        for (u32 batch = 0; batch < count; batch += SORT_THREADS) {
            const u32 index = batch + threadIdx.x;
            const Run run = index < count ? runs[first + index] : Run{};
            const BlockSum sum = block_sum<SORT_THREADS>(run.count);
            starts[index] = run.start;
            places[index] = total + sum.before;
            total += sum.total;
        }
        if (threadIdx.x == 0) {
            run_count = count;
            length = total;
        }
        __syncthreads();
    }

    DEVICE u32 operator[](u32 place) const {
        const u32 run = last_where(run_count, [&](u32 run) { return places[run] <= place; });
        return starts[run] + (place - places[run]);
    }
};

// At most SIDE × SIDE cells, each 2^SHIFT pixels wide, from pixel (x, y).
template <u32 SIDE, i32 SHIFT>
struct Grid {
    static constexpr u32 CELLS = SIDE * SIDE;
    i32 x, y;
    bool whole_pixels; // whether any part of a pixel counts, or only its one sample

    // Calls `visit(cell, lane, index)` for each cell that the triangle of each lane may cover. The
    // whole warp takes a triangle with far more cells than the others, which would hold them up.
    template <typename Visit>
    DEVICE void for_each_cell(const Triangle& triangle, u32 index, Visit visit) const {
        const Box box = box_of(triangle).within(square(x, y, SIDE << SHIFT));
        Box cells = {};
        if (!box.is_empty())
            cells = Box{box.x0 - x, box.y0 - y, box.x1 - x, box.y1 - y}.in_cells(SHIFT);
        // In one row or column, the box leaves the edges next to nothing to reject.
        const Edges edges = cells.width() > 1 && cells.height() > 1 ? edges_of(triangle) : Edges{};
        // Sharing a triangle costs the warp about as much as two cells do.
        const i32 count = cells.width() * cells.height();
        const bool is_shared = count > FEW_CELLS + 2 * __popc(ballot(count > FEW_CELLS));
        if (!is_shared) walk<1, 1>(edges, cells, 0, 0, lane_index(), index, visit);
        for (u32 owners = ballot(is_shared); owners;) {
            const u32 owner = take_any_bit(owners);
            const Box theirs = {from_lane(cells.x0, owner), from_lane(cells.y0, owner),
                                from_lane(cells.x1, owner), from_lane(cells.y1, owner)};
            walk<8, 4>(edges_in_lane(edges, owner), theirs, lane_index() % 8, lane_index() / 8,
                       owner, from_lane(index, owner), visit);
        }
    }

  private:
    static constexpr i32 FEW_CELLS = 8;

    DEVICE Edges edges_of(const Triangle& triangle) const {
        Edges edges = edges_from(triangle, x, y, SHIFT);
        if (!whole_pixels) return edges;
            // Half a pixel each way, rounded up past the top-left bias.
#pragma unroll
        for (u32 i = 0; i < 3; i++)
            edges.value[i] += ((abs(edges.step_x[i]) + abs(edges.step_y[i])) >> (SHIFT + 1)) + 1;
        return edges;
    }

    static DEVICE Edges edges_in_lane(Edges edges, u32 lane) {
#pragma unroll
        for (u32 i = 0; i < 3; i++) {
            edges.value[i] = from_lane(edges.value[i], lane);
            edges.step_x[i] = from_lane(edges.step_x[i], lane);
            edges.step_y[i] = from_lane(edges.step_y[i], lane);
        }
        return edges;
    }

    // Visits one cell, at (dx, dy), of each patch of COLUMNS × ROWS cells.
    template <i32 COLUMNS, i32 ROWS, typename Visit>
    static DEVICE void walk(const Edges& edges, const Box& cells, i32 dx, i32 dy, u32 lane,
                            u32 index, Visit visit) {
#pragma unroll 1
        for (i32 row = cells.y0 + dy; row < cells.y1; row += ROWS)
#pragma unroll 1
            for (i32 column = cells.x0 + dx; column < cells.x1; column += COLUMNS)
                if (edges.contain(column, row)) visit(row * SIDE + column, lane, index);
    }
};

// Where a stage puts its entries.
struct Queue {
    const Span<u32>& entries;
    u64* length;
};

// The threads of a batch that go to a cell.
struct alignas(16) Members {
    u32 warps[SORT_THREADS / 32];

    DEVICE u32 count_before(u32 thread) const {
        u32 count = 0;
#pragma unroll
        for (u32 warp = 0; warp < SORT_THREADS / 32; warp++)
            count +=
                __popc(warps[warp] & u32((1ull << min(max(i32(thread - 32 * warp), 0), 32)) - 1));
        return count;
    }
};

// Turns each cell's count into the start of its run. Returns false if the runs do not fit.
template <u32 CELLS, typename Publish>
DEVICE bool reserve_runs(u32 (&cursors)[CELLS], const Queue& queue, Publish publish) {
    u32 own = 0;
    for (u32 cell = threadIdx.x; cell < CELLS; cell += SORT_THREADS)
        own += cursors[cell];
    const BlockSum sum = block_sum<SORT_THREADS>(own);
    const u64 first = block_reserve(queue.length, sum.total);
    u32 start = first + sum.before;
    for (u32 cell = threadIdx.x; cell < CELLS; cell += SORT_THREADS) {
        const u32 count = cursors[cell];
        publish(cell, Run{start, count});
        cursors[cell] = start;
        start += count;
    }
    return first + sum.total <= queue.entries.length;
}

// Sorts the triangles `source(place)`, for places from `begin` to `end`, and calls
// `publish(cell, run)` once for each cell. If the queue is full, the runs are not valid.
template <typename Cells, typename Source, typename Publish>
DEVICE void distribute(const Span<Triangle>& triangles, u32 begin, u32 end, Source source,
                       const Cells& grid, const Queue& queue, Publish publish) {
    __shared__ u32 cursors[Cells::CELLS];
    __shared__ Members members[Cells::CELLS];
    for (u32 cell = threadIdx.x; cell < Cells::CELLS; cell += SORT_THREADS) {
        cursors[cell] = 0;
        members[cell] = {};
    }
    __syncthreads();
    for (u32 first = begin; first < end; first += SORT_THREADS) {
        const u32 place = first + threadIdx.x;
        grid.for_each_cell(place < end ? triangles[source(place)] : Triangle{}, 0,
                           [&](u32 cell, u32, u32) { atomicAdd(&cursors[cell], 1u); });
    }
    __syncthreads();
    if (!reserve_runs(cursors, queue, publish)) return;

    for (u32 first = begin; first < end; first += SORT_THREADS) {
        const bool exists = first + threadIdx.x < end;
        const u32 index = exists ? source(first + threadIdx.x) : 0;
        const Triangle triangle = exists ? triangles[index] : Triangle{};
        grid.for_each_cell(triangle, index, [&](u32 cell, u32 lane, u32) {
            atomicOr(&members[cell].warps[warp_index()], 1u << lane);
        });
        __syncthreads();
        grid.for_each_cell(triangle, index, [&](u32 cell, u32 lane, u32 entry) {
            const u32 rank = Members(members[cell]).count_before(32 * warp_index() + lane);
            queue.entries[cursors[cell] + rank] = entry;
        });
        __syncthreads();
        for (u32 cell = threadIdx.x; cell < Cells::CELLS; cell += SORT_THREADS) {
            cursors[cell] += Members(members[cell]).count_before(SORT_THREADS);
            members[cell] = {};
        }
        __syncthreads();
    }
}
