// Samples a texture. A thread is a pixel.
#include "diff/texture.cuh"

namespace diff {

DEVICE void sample(const TextureParams& params, u32 pixel) {
    if (pixel >= params.stack.pixels) return;
    const Lookup at = look_up(params, pixel);
    const u32 channels = params.pyramid.channels, finer = u32(at.level);
    each_group(channels, [&](u32 first, u32 count) {
        const auto bilinear = [&](u32 level) {
            const Taps taps(params, at, level);
            float4 values[4];
            taps.read(level ? params.mipmaps : params.base, channels, first, count, values);
            if (params.filter == FILTER_NEAREST) return values[0];
            return blend(blend(values[0], values[1], taps.fraction.x),
                         blend(values[2], values[3], taps.fraction.x), taps.fraction.y);
        };
        float4 value = at.valid ? bilinear(finer) : float4{};
        if (at.valid && at.level > finer)
            value = blend(value, bilinear(finer + 1), at.level - finer);
        store(params.out, u64(pixel) * channels + first, count, value);
    });
}

} // namespace diff

EACH_THREAD(TextureParams, sample)
