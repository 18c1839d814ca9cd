// Copies positions or normals from one layout to another.
//
// Reads:  source.
// Writes: target.
// A thread takes one vector.
#include "geometry/strided.cuh"

extern "C" __global__ void __launch_bounds__(ARRAY_THREADS)
    KERNEL_NAME(const __grid_constant__ GatherVectorsParams params) {
    const u64 index = u64(blockIdx.x) * ARRAY_THREADS + threadIdx.x;
    if (index >= params.target.length) return;
    const auto along = [&](u32 axis) { return f32(number_at(params.source, index, axis, 0)); };
    params.target[index] = {along(0), along(1), along(2)};
}
