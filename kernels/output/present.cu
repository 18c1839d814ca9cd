// Turns colour into what a window shows: the very bytes that the host would write to a PNG.
//
// Reads:  colors.
// Writes: codes, with 0 in the padding of each row.
// A thread takes one element of `codes`.
#include "common/layouts.cuh"

// A binary search. NaN passes no step.
DEVICE u32 srgb_code(const f32* steps, f32 linear) {
    u32 code = 0;
    for (u32 bit = 128; bit; bit >>= 1)
        if (linear >= steps[code + bit - 1]) code += bit;
    return code;
}

DEVICE u32 pack(const f32* steps, float4 color) {
    const u32 alpha = u32(fminf(fmaxf(__fadd_rn(__fmul_rn(color.w, 255.0f), 0.5f), 0.0f), 255.0f));
    if (alpha == 0) return 0;
    return srgb_code(steps, color.x / color.w) | srgb_code(steps, color.y / color.w) << 8 |
           srgb_code(steps, color.z / color.w) << 16 | alpha << 24;
}

extern "C" __global__ void __launch_bounds__(PRESENT_THREADS)
    KERNEL_NAME(const __grid_constant__ PresentParams params) {
    // Lanes look up different steps, which constant memory would serve one at a time.
    static_assert(PRESENT_THREADS == 256);
    __shared__ f32 steps[256];
    steps[threadIdx.x] = params.steps[threadIdx.x];
    __syncthreads();
    const u32 index = blockIdx.x * PRESENT_THREADS + threadIdx.x;
    if (index >= params.codes.length) return;
    const u32 x = index % params.row_length, y = index / params.row_length;
    params.codes[index] = x < params.width ? pack(steps, params.colors[y * params.width + x]) : 0;
}
