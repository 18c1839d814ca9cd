// Makes an equirectangular picture of another size, and takes the suns out of it.
//
// Reads:  source, suns.
// Writes: texels.
// A thread takes one texel, which is the mean of the source's texels that start in it.
#include "lighting/directions.cuh"
#include "common/each_thread.cuh"

namespace lighting {

DEVICE float3 without_suns(const ShrinkParams& params, u32 column, u32 row, f32 polar_angle) {
    const u64 at = (u64(row) * params.size[0] + column) * params.channels;
    const float3 texel = {params.source[at], params.source[at + 1], params.source[at + 2]};
    const f32 brightness = texel.x + texel.y + texel.z;
    if (!params.sun_count || brightness <= params.ceiling) return texel;
    const f32 turn = 2 * PI * ((f32(column) + 0.5f) / f32(params.size[0]) - 0.5f);
    const f32 radius = __sinf(polar_angle);
    const float3 toward = {radius * __cosf(turn), __cosf(polar_angle), radius * __sinf(turn)};
    for (u32 sun = 0; sun < params.sun_count; sun++) {
        if (dot(toward, xyz(params.suns[sun])) > params.suns[sun].w)
            return texel * (params.ceiling / brightness);
    }
    return texel;
}

DEVICE void shrink(const ShrinkParams& params, u32 index) {
    if (index >= params.texels.length) return;
    const u32 height = params.height, width = 2 * height, x = index % width, y = index / width;
    const u32 left = x * params.size[0] / width, top = y * params.size[1] / height;
    const u32 right = max((x + 1) * params.size[0] / width, left + 1);
    const u32 bottom = max((y + 1) * params.size[1] / height, top + 1);
    float3 mean = {};
    f32 whole = 0;
    for (u32 row = top; row < bottom; row++) {
        const f32 polar_angle = PI * (f32(row) + 0.5f) / f32(params.size[1]);
        const f32 area = fmaxf(__sinf(polar_angle), 1e-6f);
        for (u32 column = left; column < right; column++) {
            whole += area;
            mean = mix(mean, without_suns(params, column, row, polar_angle), area / whole);
        }
    }
    params.texels[index] = extend(mean, 0);
}

} // namespace lighting

EACH_THREAD_OF(LIGHT_THREADS, ShrinkParams, lighting::shrink)
