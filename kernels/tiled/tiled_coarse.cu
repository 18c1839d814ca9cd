// Tiled, stage 3: sorts each bin's triangles into its tiles.
//
// Reads:  bin_runs, bin_entries, `triangles`, boxes.
// Writes: tile_entries and its counter; tile_runs.
// A block takes one slice, an equal share of a bin's list, so that a crowded bin has many blocks. A
// thread takes one triangle. A tile's runs, read by slice, are in draw order. Runs that do not fit
// are only counted, and the fine stage then stands down.
#include "common/bits.cuh"
#include "tiled/distribute.cuh"

extern "C" __global__ void __launch_bounds__(SORT_THREADS)
    KERNEL_NAME(const __grid_constant__ TiledParams params) {
    __shared__ RunList list;
    wait_for_previous_kernel();
    Counters& counters = params.part.counters[0];
    if (counters.triangles > params.triangles.length ||
        counters.bin_entries > params.bin_entries.length)
        return;

    const u32 slice = blockIdx.x % params.slices, bin = blockIdx.x / params.slices;
    list.load(params.bin_runs, u64(bin) * params.partitions, params.partitions);
    const u32 share = divide_up(list.length, params.slices * SORT_THREADS) * SORT_THREADS;
    const u32 begin = slice * share, end = min(begin + share, list.length);

    const Grid<BIN_LISTS, LIST_SHIFT> grid = {
        i32(bin % params.bin_columns << BIN_SHIFT),
        i32(bin / params.bin_columns % params.bin_rows << BIN_SHIFT), params.reach[0] != 0};
    const auto source = [&](u32 place) { return params.bin_entries[list[place]]; };
    const auto publish = [&](u32 tile, Run run) {
        params.tile_runs[u64(blockIdx.x) * BIN_LISTS * BIN_LISTS + tile] = run;
    };
    distribute({params.triangles, params.boxes}, begin, end, source, grid,
               {params.tile_entries, &counters.tile_entries}, publish);
}
