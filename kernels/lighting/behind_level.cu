// Makes one level of the pictures that glass shows.
//
// Reads:  colors and keys for level 0, and otherwise the level before.
// Writes: that level of each view's texels.
// A thread takes one texel.
#include "lighting/behind.cuh"
#include "common/each_thread.cuh"

namespace lighting {

// Infinite light would turn to NaN under a weight of 0.
DEVICE BehindSample drawn(const BehindParams& params, u32 pixel) {
    const float4 color = params.colors[pixel];
    const float3 finite = by_channel(xyz(color), [](f32 light) { return clamp(light, 0, 1e30f); });
    return {extend(finite, __saturatef(color.w)), __uint_as_float(u32(params.keys[pixel] >> 32))};
}

// The weights 1, 3, 3, 1 each way leave no blocks in a blur, as a box would.
DEVICE BehindSample halved(const BehindLevel& finer, i32 x, i32 y) {
    const auto weight = [](i32 offset) { return offset == 0 || offset == 1 ? 0.375f : 0.125f; };
    BehindSample sum = {};
    for (i32 row = -1; row < 3; row++)
        for (i32 column = -1; column < 3; column++)
            sum.add(finer.at(2 * x + column, 2 * y + row), weight(column) * weight(row));
    return sum;
}

DEVICE void make_texel(const BehindParams& params, u32 thread) {
    const BehindLevel level(params.views[0], params.level);
    const u32 count = level.width * level.height, index = thread % count;
    if (thread / count >= params.views.length) return;
    const BehindView& view = params.views[thread / count];
    const auto [color, depth] =
        params.level == 0
            ? drawn(params, thread)
            : halved({view, params.level - 1}, index % level.width, index / level.width);
    view.texels[level.start + index] = {{color.x, color.y, color.z, color.w}, depth};
}

} // namespace lighting

EACH_THREAD_OF(LIGHT_THREADS, BehindParams, lighting::make_texel)
