// Makes a few small copies. A copy engine would take longer to hand over to the kernels around it
// than they take to run.
//
// Reads:  each copy's source, or `words` if it has none.
// Writes: each copy's target, which may be in host memory.
// A block makes one copy.
#include "common/layouts.cuh"

extern "C" __global__ void __launch_bounds__(SMALL_COPY_THREADS)
    KERNEL_NAME(const __grid_constant__ SmallCopiesParams params) {
    const SmallCopy& copy = params.copies[blockIdx.x];
    for (u32 word = threadIdx.x; word < copy.target.length; word += SMALL_COPY_THREADS)
        copy.target[word] =
            copy.source.length ? copy.source[word] : params.words[copy.first_word + word];
}
