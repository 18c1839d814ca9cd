// Makes a level of a texture from the one before it. A thread is a texel.
#include "diff/pyramid.cuh"

namespace diff {

DEVICE void average(const MipmapParams& params, u32 index) {
    if (index >= params.stack.pixels) return;
    const Pyramid& pyramid = params.pyramid;
    const Level fine(pyramid, params.level - 1), coarse(pyramid, params.level);
    const Pixel at = pixel_at(params.stack, index);
    const Span<f32> source = params.level == 1 ? params.base : params.mipmaps;
    const u64 channels = pyramid.channels,
              corner = fine.texel(at.view, 2 * at.x, 2 * at.y) * channels;
    const u64 right = fine.width > 1 ? channels : 0,
              up = fine.height > 1 ? fine.width * channels : 0;
    each_group(channels, [&](u32 first, u32 count) {
        const auto tap = [&](u64 offset) { return load(source, corner + offset + first, count); };
        store(params.mipmaps, (coarse.first_texel + index) * channels + first, count,
              ((tap(0) + tap(right)) + (tap(up) + tap(up + right))) * 0.25f);
    });
}

} // namespace diff

EACH_THREAD(MipmapParams, average)
