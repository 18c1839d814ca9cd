// The last step of every output: writes it where it is wanted, in the form that is wanted. Colour
// gets the very bits that the host would write to a file.
//
// Reads:  frame.keys or image, from item `first` on.
// Writes: all of target, which may be in host memory. The padding of rows is 0.
// A thread takes one item at a time.
#include "common/block.cuh"
#include "common/srgb.cuh"
#include "output/key_outputs.cuh"

DEVICE float4 straighten(float4 color) {
    if (!(color.w > 0)) return {};
    return {color.x / color.w, color.y / color.w, color.z / color.w, color.w};
}

DEVICE u32 pack(const f32* steps, float4 color) {
    const u32 alpha = u32(fminf(fmaxf(__fadd_rn(__fmul_rn(color.w, 255.0f), 0.5f), 0.0f), 255.0f));
    if (alpha == 0) return 0;
    if (color.w != 1) color = straighten(color);
    return srgb_code(steps, color.x) | srgb_code(steps, color.y) << 8 |
           srgb_code(steps, color.z) << 16 | alpha << 24;
}

DEVICE float4 color_at(const EncodeParams& params, u64 pixel) {
    return reinterpret_cast<const float4&>(params.image[4 * pixel]);
}

DEVICE u32 srgb_item(const EncodeParams& params, const f32* steps, u64 item) {
    if (!params.row_length) return pack(steps, color_at(params, item));
    const u32 x = u32(item) % params.row_length, y = u32(item) / params.row_length;
    return x < params.width ? pack(steps, color_at(params, y * params.width + x)) : 0;
}

template <typename Visit>
DEVICE void for_each_item(u64 count, Visit visit) {
    const u64 threads = u64(gridDim.x) * ENCODE_THREADS;
    for (u64 index = u64(blockIdx.x) * ENCODE_THREADS + threadIdx.x; index < count;
         index += threads)
        visit(index);
}

extern "C" __global__ void __launch_bounds__(ENCODE_THREADS)
    KERNEL_NAME(const __grid_constant__ EncodeParams params) {
    // Lanes look up different steps, which constant memory would serve one at a time.
    static_assert(ENCODE_THREADS == 256);
    __shared__ f32 steps[256];
    const u64 first = params.first, words = params.target.length;
    if (params.mode == ENCODE_SRGB8) {
        steps[threadIdx.x] = params.steps[threadIdx.x];
        __syncthreads();
    }
    wait_for_previous_kernel();
    if (params.mode == ENCODE_SRGB8) {
        for_each_item(words,
                      [&](u64 at) { params.target[at] = srgb_item(params, steps, first + at); });
    } else if (params.mode == ENCODE_KEY) {
        const u32 shift = words_of_key_output(params.frame, params.output) - 1;
        for_each_item(words, [&](u64 at) {
            params.target[at] = key_output(params.frame, params.object_ids, params.output,
                                           (first + at) >> shift, (first + at) & shift);
        });
    } else if (params.mode == ENCODE_WORD) {
        for_each_item(words, [&](u64 at) { params.target[at] = params.image[first + at]; });
    } else {
        for_each_item(words / 4, [&](u64 at) {
            const float4 color = color_at(params, first + at);
            reinterpret_cast<float4&>(params.target[4 * at]) =
                params.mode == ENCODE_STRAIGHT ? straighten(color) : color;
        });
    }
}
