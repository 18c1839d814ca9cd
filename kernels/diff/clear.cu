// Sets a few arrays to 0. A block is a stretch of one of them.
#include "diff/lanes.cuh"

namespace diff {

DEVICE void clear(const ClearParams& params, u32 index) {
    u32 block = index / THREADS, which = 0;
    while (block >= params.end_blocks[which])
        which++;
    if (which) block -= params.end_blocks[which - 1];
    const Span<u32> array = params.arrays[which];
#pragma unroll
    for (u32 turn = 0; turn < CLEARED_PER_THREAD; turn++) {
        const u64 first =
            4 * ((u64(block) * CLEARED_PER_THREAD + turn) * THREADS + index % THREADS);
        if (first + 4 <= array.length)
            reinterpret_cast<uint4&>(array[first]) = {};
        else
            for (u64 word = first; word < array.length; word++)
                array[word] = 0;
    }
}

} // namespace diff

EACH_THREAD(ClearParams, clear)
