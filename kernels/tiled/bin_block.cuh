// What one block of the bin stage is to sort, and where its runs go.
#pragma once
#include "common/bits.cuh"
#include "common/block.cuh"
#include "common/triangle.cuh"

// One partition, a stretch of a view's chunks, in one window of WINDOW_BINS × WINDOW_BINS bins.
// The window's bins are numbered by rows as cells, and may reach past the image.
struct BinBlock {
    const TiledParams& params;
    u32 view, partition;
    u32 first_column, first_row;  // of the window, in bins
    u32 first_chunk, chunk_count; // in chunk_runs

    DEVICE explicit BinBlock(const TiledParams& params) : params(params) {
        const u32 window_columns = divide_up(params.bin_columns, WINDOW_BINS);
        const u32 windows = window_columns * divide_up(params.bin_rows, WINDOW_BINS);
        const u32 window = blockIdx.x / params.partitions % windows;
        view = blockIdx.x / params.partitions / windows;
        partition = blockIdx.x % params.partitions;
        first_column = window % window_columns * WINDOW_BINS;
        first_row = window / window_columns * WINDOW_BINS;
        const u64 chunks = params.part.item_count;
        const u32 first = chunks * partition / params.partitions;
        first_chunk = view * chunks + first;
        chunk_count = chunks * (partition + 1) / params.partitions - first;
    }

    DEVICE bool has_bin(u32 cell) const {
        return column_of(cell) < params.bin_columns && row_of(cell) < params.bin_rows;
    }

    DEVICE Box pixels_of(u32 cell) const {
        return square(column_of(cell) << BIN_SHIFT, row_of(cell) << BIN_SHIFT, 1 << BIN_SHIFT);
    }

    // The block must write this for each cell that has a bin, even where the run is empty.
    DEVICE Run& run_of(u32 cell) const {
        const u64 bin =
            (view * params.bin_rows + row_of(cell)) * params.bin_columns + column_of(cell);
        return params.bin_runs[bin * params.partitions + partition];
    }

  private:
    DEVICE u32 column_of(u32 cell) const { return first_column + cell % WINDOW_BINS; }
    DEVICE u32 row_of(u32 cell) const { return first_row + cell / WINDOW_BINS; }
};
