// The pyramid of unordered lists through which large triangles reach the region stage.
#pragma once
#include "common/warp.cuh"
#include "hybrid/sample_views.cuh"

DEVICE i32 cell_shift(u32 level) {
    return CELL_SHIFT + LEVEL_SHIFT * level;
}

struct CellList {
    u32 cell;        // an index into list_lengths
    u32 first_entry; // an index into list_entries
    u32 capacity;
};

// The list at `level` of the cell that holds pixel (x, y).
DEVICE CellList list_at(const HybridParams& params, u32 level, u32 view, i32 x, i32 y) {
    const Level& grid = params.levels[level];
    const u32 cell = place_of(params, view) * grid.view_cells +
                     (y >> cell_shift(level)) * grid.columns + (x >> cell_shift(level));
    return {grid.first_cell + cell, grid.first_entry + cell * grid.capacity, grid.capacity};
}

// A cell of the finest level, by its first pixel.
struct Cell {
    u32 view;
    i32 x, y;
};

// value / divisor for a value below 2^20, at a fifth of the cost of an integer division.
DEVICE u32 small_quotient(u32 value, u32 divisor) {
    CHECK(value < 1 << 20);
    return __fdividef(value + 0.5f, divisor);
}

DEVICE Cell cell_at(const HybridParams& params, u32 index) {
    const Level& grid = params.levels[0];
    const u32 view = small_quotient(index, grid.view_cells), cell = index - view * grid.view_cells;
    const u32 row = small_quotient(cell, grid.columns), column = cell - row * grid.columns;
    return {view_at(params, view), i32(column << CELL_SHIFT), i32(row << CELL_SHIFT)};
}

// The lists of all levels over one cell, end to end. Lane i holds level i's, so all lanes of a warp
// call everything here together.
struct ListsOver {
    u32 length;
    u32 end;   // of this level's list, in the whole
    u32 shift; // from a place in the whole to an index into list_entries

    DEVICE ListsOver(const HybridParams& params, const Cell& cell) {
        static_assert(MAX_LEVELS == 4);
        const u32 level = lane_index() % MAX_LEVELS;
        const CellList list = list_at(params, level, cell.view, cell.x, cell.y);
        const u32 own = list.capacity ? min(params.list_lengths[list.cell], list.capacity) : 0;
        end = warp_running_sum<MAX_LEVELS>(own);
        shift = list.first_entry - (end - own);
        length = from_lane(end, MAX_LEVELS - 1);
    }

    DEVICE u32 entry(const HybridParams& params, u32 place) const {
        return params.list_entries[place + from_lane(shift, lane_holding<MAX_LEVELS>(end, place))];
    }
};
