// Copies a shaded or counted output to a user's array.
//
// Reads:  source.
// Writes: target.
// A thread takes one colour if it straightens alpha, and otherwise one channel.
#include "common/layouts.cuh"

DEVICE float4 straighten(float4 color) {
    if (!(color.w > 0)) return {};
    return {color.x / color.w, color.y / color.w, color.z / color.w, color.w};
}

extern "C" __global__ void __launch_bounds__(ARRAY_THREADS)
    KERNEL_NAME(const __grid_constant__ ExportParams params) {
    const u32 first = (blockIdx.x * ARRAY_THREADS + threadIdx.x) * (params.straightens ? 4 : 1);
    if (first >= params.source.length) return;
    if (params.straightens) {
        const float4 color = reinterpret_cast<const float4&>(params.source[first]);
        reinterpret_cast<float4&>(params.target[first]) = straighten(color);
    } else {
        params.target[first] = params.source[first];
    }
}
