// Copies one array of a mesh from any layout and type to dense 32-bit words, and checks indices.
//
// Reads:  source.
// Writes: target; fault.
// A thread takes one word.
#include "geometry/strided.cuh"

DEVICE u32 word_at(const GatherArrayParams& params, u64 place) {
    const u64 item = place / params.width;
    const u32 row = place % params.width;
    if (params.source.number_type == NUMBER_F32 || params.source.number_type == NUMBER_F64) {
        // A colour without alpha is opaque.
        if (row >= params.source.rows) return __float_as_uint(1);
        return __float_as_uint(number_at<f32>(params.source, item, row, 0));
    }
    const i64 index = number_at<i64>(params.source, item, row, 0);
    if (!params.fault.length) return index;
    if (index < 0) atomicMax(&params.fault[0], 0 - u64(index));
    if (index >= params.vertex_count) atomicMax(&params.fault[1], u64(index) + 1);
    return index;
}

extern "C" __global__ void __launch_bounds__(ARRAY_THREADS)
    KERNEL_NAME(const __grid_constant__ GatherArrayParams params) {
    const u64 place = u64(blockIdx.x) * ARRAY_THREADS + threadIdx.x;
    if (place < params.target.length) params.target[place] = word_at(params, place);
}
