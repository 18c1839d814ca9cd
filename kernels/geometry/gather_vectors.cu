// Copies positions or normals from one layout to another.
//
// Reads:  source.
// Writes: target.
// A thread takes one vector.
#include "geometry/strided.cuh"

extern "C" __global__ void __launch_bounds__(ARRAY_THREADS)
    KERNEL_NAME(const __grid_constant__ GatherVectorsParams params) {
    const u64 index = u64(blockIdx.x) * ARRAY_THREADS + threadIdx.x;
    if (index >= params.count) return;
    for (u32 axis = 0; axis < 3; axis++) {
        const f32 value = f32(number_at(params.source, index, axis, 0));
        params.target[index * params.target_stride + axis] = value;
    }
}
