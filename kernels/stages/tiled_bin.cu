// Tiled, stage 2: sorts triangles into bins.
//
// Reads:  chunk_runs, `triangles`.
// Writes: bin_entries and its counter; bin_runs.
// A block takes one partition, a stretch of a view's chunks, and one window of the image. A thread
// takes one triangle. A bin's runs, read by partition, are in draw order. Runs that do not fit are
// only counted, and the later stages then stand down.
#include "include/bits.cuh"
#include "include/distribute.cuh"

extern "C" __global__ void __launch_bounds__(SORT_THREADS)
    KERNEL_NAME(const __grid_constant__ TiledParams params) {
    __shared__ RunList list;
    wait_for_previous_kernel();
    Counters& counters = params.part.counters[0];
    if (counters.triangles > params.triangles.length) return;

    const u32 window_columns = divide_up(params.bin_columns, WINDOW_BINS);
    const u32 windows = window_columns * divide_up(params.bin_rows, WINDOW_BINS);
    const u32 partition = blockIdx.x % params.partitions;
    const u32 window = blockIdx.x / params.partitions % windows,
              view = blockIdx.x / params.partitions / windows;
    const u32 first_column = window % window_columns * WINDOW_BINS,
              first_row = window / window_columns * WINDOW_BINS;

    const u64 chunks = params.part.item_count;
    const u32 first_chunk = chunks * partition / params.partitions;
    const u32 end_chunk = chunks * (partition + 1) / params.partitions;
    list.load(params.chunk_runs, view * chunks + first_chunk, end_chunk - first_chunk);

    const Grid<WINDOW_BINS, BIN_SHIFT> grid = {i32(first_column << BIN_SHIFT),
                                               i32(first_row << BIN_SHIFT), params.reach[0] != 0};
    const auto publish = [&](u32 cell, Run run) {
        const u32 column = first_column + cell % WINDOW_BINS, row = first_row + cell / WINDOW_BINS;
        const u64 bin = (view * params.bin_rows + row) * params.bin_columns + column;
        if (column < params.bin_columns && row < params.bin_rows)
            params.bin_runs[bin * params.partitions + partition] = run;
    };
    distribute(
        params.triangles, 0, list.length, [&](u32 place) { return list[place]; }, grid,
        {params.bin_entries, &counters.bin_entries}, publish);
}
