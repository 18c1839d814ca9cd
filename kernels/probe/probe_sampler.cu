// Filters one texture with the texture units and with the software sampler.
//
// Reads:  `footprints` and the texture.
// Writes: `colors`.
// A thread stands for one footprint.
#include "shading/texture_sampler.cuh"

extern "C" __global__ void __launch_bounds__(SAMPLER_THREADS)
    KERNEL_NAME(const __grid_constant__ SamplerParams params) {
    const u32 index = blockIdx.x * SAMPLER_THREADS + threadIdx.x;
    if (2 * index >= params.colors.length) return;
    const auto pair = [&](u32 place) {
        return float2{params.footprints[6 * index + place],
                      params.footprints[6 * index + place + 1]};
    };
    const Footprint footprint = {pair(0), pair(2), pair(4)};
    params.colors[2 * index] = sample_unit(params.texture.units[0], footprint);
    params.colors[2 * index + 1] = software_sampler::sample(params.texture, footprint, {});
}
