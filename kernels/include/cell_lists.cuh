// The pyramid of unordered lists through which large triangles reach the region stage.
#pragma once
#include "include/layouts.cuh"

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
    const u32 cell = (view - params.part.first_view) * grid.view_cells +
                     (y >> cell_shift(level)) * grid.columns + (x >> cell_shift(level));
    return {grid.first_cell + cell, grid.first_entry + cell * grid.capacity, grid.capacity};
}
