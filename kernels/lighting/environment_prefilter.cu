// Makes one level of an environment: its mean over GGX's lobe, as seen along the normal.
//
// Reads:  pyramid.
// Writes: texels.
// A thread takes one texel. Each sample reads the picture whose texels are as large as its share
// of the lobe, after Křivánek and Colbert, "Real-time Shading with Filtered Importance Sampling".
#include "lighting/directions.cuh"
#include "common/each_thread.cuh"

namespace lighting {

DEVICE float3 sample_picture(const PrefilterParams& params, float2 place, u32 level) {
    const u32 height = params.height >> level, width = 2 * height;
    // Each picture has a quarter of the texels of the one before it.
    const u32 start = (params.height * params.height - height * height) / 3 * 8;
    return sample_equirectangular(place, width, height, [&](u32 x, u32 y) {
        return xyz(params.pyramid[start + y * width + x]);
    });
}

DEVICE float3 sample_pyramid(const PrefilterParams& params, float3 direction, f32 solid_angle) {
    const f32 rows = f32(params.height), texels = solid_angle * rows * rows / (PI * PI);
    const f32 level = clamp(0.5f * __log2f(texels), 0, __log2f(rows) - 1);
    const float2 place = equirectangular(direction);
    const u32 finer = u32(level);
    return mix(sample_picture(params, place, finer), sample_picture(params, place, finer + 1),
               level - f32(finer));
}

DEVICE float3 mean_over_lobe(const PrefilterParams& params, float3 normal) {
    const f32 alpha2 = params.alpha * params.alpha, samples = f32(params.samples);
    const Basis basis = Basis::around(normal);
    // Half vectors past this share of the distribution reflect into the surface.
    const f32 usable = 1 / (1 + alpha2);
    Spiral spiral;
    float3 sum = {};
    f32 total = 0;
    for (u32 index = 0; index < params.samples; index++) {
        const f32 share = usable * (f32(index) + 0.5f) / samples;
        const f32 squared_cosine = (1 - share) / fmaf(share, alpha2 - 1, 1);
        const f32 height = fmaf(2, squared_cosine, -1),
                  spread = fmaf(squared_cosine, alpha2 - 1, 1);
        const f32 solid_angle = 4 * PI * spread * spread / alpha2 * usable / samples;
        const float3 direction = basis.to_world(spiral.next(height));
        sum = mad(sample_pyramid(params, direction, solid_angle), height, sum);
        total += height;
    }
    return sum / total;
}

DEVICE void prefilter(const PrefilterParams& params, u32 index) {
    if (index >= params.texels.length) return;
    const u32 row = index / (params.side + 1), column = index % (params.side + 1);
    const float3 normal = from_octahedral(float2{f32(column), f32(row)} / f32(params.side));
    const float3 mean = params.alpha > 0 ? mean_over_lobe(params, normal)
                                         : sample_picture(params, equirectangular(normal), 0);
    params.texels[index] = extend(mean, 0);
}

} // namespace lighting

EACH_THREAD_OF(LIGHT_THREADS, PrefilterParams, lighting::prefilter)
