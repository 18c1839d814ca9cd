// Tiled, stage 2: sorts triangles into bins.
//
// Reads:  chunk_runs, `triangles`, boxes.
// Writes: bin_entries and its counter; bin_runs.
// A block takes one partition, a stretch of a view's chunks, and one window of the image. A thread
// takes one triangle. A bin's runs, read by partition, are in draw order. They hold each triangle
// that covers a sample of the bin, once, and none whose box misses it. Runs that do not fit are
// only counted, and the later stages then stand down.
#include "tiled/bin_block.cuh"
#include "tiled/distribute.cuh"

extern "C" __global__ void __launch_bounds__(SORT_THREADS)
    KERNEL_NAME(const __grid_constant__ TiledParams params) {
    __shared__ RunList list;
    wait_for_previous_kernel();
    Counters& counters = params.part.counters[0];
    if (counters.triangles > params.triangles.length) return;

    const BinBlock block(params);
    list.load(params.chunk_runs, block.first_chunk, block.chunk_count);
    const Box first = block.pixels_of(0);
    const Grid<WINDOW_BINS, BIN_SHIFT> grid = {first.x0, first.y0, params.reach[0] != 0,
                                               min(params.bin_rows - block.first_row, WINDOW_BINS) *
                                                   WINDOW_BINS};
    const auto publish = [&](u32 cell, Run run) {
        if (block.has_bin(cell)) block.run_of(cell) = run;
    };
    distribute(
        {params.triangles, params.boxes}, 0, list.length, [&](u32 place) { return list[place]; },
        grid, {params.bin_entries, &counters.bin_entries}, publish);
}
