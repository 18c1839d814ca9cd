// Blends each pixel with its neighbours. A thread is a pixel, and gathers, so the result repeats.
#include "diff/antialias.cuh"

namespace diff {

DEVICE void antialias(const VisibilityParams& params, u32 pixel) {
    if (pixel >= params.stack.pixels) return;
    const Blends blends(params, pixel);
    const u64 channels = params.channels;
    each_group(channels, [&](u32 first, u32 count) {
        const auto color = [&](u32 at) { return load(params.color, at * channels + first, count); };
        const float4 own = color(pixel);
        float4 sum = own;
        blends.each(pixel, params.stack.width, [&](u32 other, f32 size, bool gains) {
            if (gains) sum = scaled_sum(color(other) - own, size, sum);
        });
        store(params.out, pixel * channels + first, count, sum);
    });
}

} // namespace diff

EACH_THREAD(VisibilityParams, antialias)
