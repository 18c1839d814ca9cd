// Adds to a level's gradient those of the coarser levels that were made from it. A thread is a
// texel.
#include "diff/pyramid.cuh"

namespace diff {

DEVICE void gather(const MipmapParams& params, u32 index) {
    if (index >= params.stack.pixels) return;
    const Pyramid& pyramid = params.pyramid;
    const Level fine(pyramid, params.level);
    const Pixel at = pixel_at(params.stack, index);
    const Span<f32> target = params.level ? params.mipmaps : params.base;
    const u64 channels = pyramid.channels, own = (fine.first_texel + index) * channels;
    each_group(channels, [&](u32 first, u32 count) {
        float4 sum = load(target, own + first, count);
        f32 share = 1;
#pragma unroll 2
        for (u32 steps = 1; params.level + steps <= params.coarsest; steps++) {
            share *= (fine.width >> steps ? 0.5f : 1) * (fine.height >> steps ? 0.5f : 1);
            const u32 texel =
                Level(pyramid, params.level + steps).texel(at.view, at.x >> steps, at.y >> steps);
            sum = scaled_sum(load(params.mipmaps, texel * channels + first, count), share, sum);
        }
        store(target, own + first, count, sum);
    });
}

} // namespace diff

EACH_THREAD(MipmapParams, gather)
