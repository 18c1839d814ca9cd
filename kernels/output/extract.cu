// Turns keys into an output that needs no shading.
//
// Reads:  keys, draws.
// Writes: values, with 0 for the background.
// A thread takes one pixel.
#include "common/keys.cuh"

DEVICE u32 value_of(const ExtractParams& params, u64 key) {
    const f32 raw = depth_of(key), *decoder = params.depth_decoder;
    switch (params.output) {
    case EXTRACT_TRIANGLE:
        return id_of(key);
    case EXTRACT_RAW_DEPTH:
        return __float_as_uint(raw);
    case EXTRACT_DEPTH:
        return __float_as_uint(fmaf(raw, decoder[0], decoder[1]) /
                               fmaf(raw, decoder[2], decoder[3]));
    default:
        const DrawRecord& draw = params.draws[draw_holding(params.draws, id_of(key))];
        return 1 + (params.output == EXTRACT_INSTANCE ? draw.instance : draw.material);
    }
}

extern "C" __global__ void __launch_bounds__(EXTRACT_THREADS)
    KERNEL_NAME(const __grid_constant__ ExtractParams params) {
    for (u32 pixel = blockIdx.x * EXTRACT_THREADS + threadIdx.x; pixel < params.keys.length;
         pixel += gridDim.x * EXTRACT_THREADS) {
        const u64 key = params.keys[pixel];
        params.values[pixel] = key == BACKGROUND_KEY ? 0 : value_of(params, key);
    }
}
