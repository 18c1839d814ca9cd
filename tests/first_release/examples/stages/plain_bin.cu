// The bin stage at its plainest. Its contract is at the top of kernels/stages/tiled_bin.cu.
//
// A thread takes one bin. It walks the block's triangles twice: to count those whose box touches
// the bin, and to list them. One thread writes each run, so the run is in draw order.
#include "include/bin_block.cuh"

static_assert(STAGE_CONTRACT == 1);

// Calls `visit(index)` for each of the block's triangles that may cover a pixel of `area`.
template <typename Visit>
DEVICE void for_each_touching(const TiledParams& params, const BinBlock& block, const Box& area,
                              Visit visit) {
    for (u32 chunk = 0; chunk < block.chunk_count; chunk++) {
        const Run run = params.chunk_runs[block.first_chunk + chunk];
        for (u32 index = run.start; index < run.start + run.count; index++)
            if (!box_of(params.triangles[index]).within(area).is_empty()) visit(index);
    }
}

extern "C" __global__ void KERNEL_NAME(const __grid_constant__ TiledParams params) {
    wait_for_previous_kernel();
    Counters& counters = params.part.counters[0];
    if (counters.triangles > params.triangles.length) return;

    const BinBlock block(params);
    for (u32 cell = threadIdx.x; cell < WINDOW_BINS * WINDOW_BINS; cell += blockDim.x) {
        if (!block.has_bin(cell)) continue;
        const Box area = block.pixels_of(cell);
        u32 count = 0;
        for_each_touching(params, block, area, [&](u32) { count++; });

        u64 next = atomicAdd(&counters.bin_entries, u64(count));
        block.run_of(cell) = {u32(next), count};
        if (next + count > params.bin_entries.length) continue;
        for_each_touching(params, block, area,
                          [&](u32 index) { params.bin_entries[next++] = index; });
    }
}
