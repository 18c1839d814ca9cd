// The tone maps, from linear light to linear display colour. The formulas are in
// docs/reference/shading.md.
#pragma once
#include "common/layouts.cuh"
#include "lighting/varying.cuh"

namespace lighting {

// Khronos PBR Neutral.
DEVICE float3 neutral_tonemap(float3 color) {
    const f32 low = fminf(-max_component(-color), 0.08f);
    color = color - fmaf(-6.25f * low, low, low);
    const f32 peak = max_component(color), excess = peak - 0.76f;
    if (!any_positive(excess)) return color;
    const f32 top = fmaf(-0.24f * 0.24f, fast_reciprocal(peak - 0.52f), 1);
    const float3 compressed = mix(splat(top), color * (top * fast_reciprocal(peak)),
                                  fast_reciprocal(fmaf(0.15f, peak - top, 1)));
    return {where_positive(excess, compressed.x, color.x),
            where_positive(excess, compressed.y, color.y),
            where_positive(excess, compressed.z, color.z)};
}

DEVICE float3 by_rows(float3 color, float3 red, float3 green, float3 blue) {
    return {dot(red, color), dot(green, color), dot(blue, color)};
}

// The linear value that an sRGB file stores as `code`, from 0 to 1.
DEVICE f32 from_srgb(f32 code) {
    const f32 curved = __powf(fmaf(code, 1 / 1.055f, 0.055f / 1.055f), 2.4f);
    return where_positive(code - 0.04045f, curved, code * (1 / 12.92f));
}

// Stephen Hill's fit to ACES, brightened by 1 / 0.6 and meant for a gamma of 2.2, as in web
// viewers.
DEVICE float3 aces_tonemap(float3 color) {
    color = by_rows(color, {0.59719f, 0.35458f, 0.04823f}, {0.07600f, 0.90834f, 0.01566f},
                    {0.02840f, 0.13383f, 0.83777f});
    color = by_channel(color, [](f32 light) {
        const f32 x = clamp(light * (1 / 0.6f), 0, 1e9f);
        return fmaf(x, x + 0.0245786f, -0.000090537f) *
               fast_reciprocal(fmaf(x, fmaf(x, 0.983729f, 0.432951f), 0.238081f));
    });
    color = by_rows(color, {1.60475f, -0.53108f, -0.07367f}, {-0.10208f, 1.10813f, -0.00605f},
                    {-0.00327f, -0.07276f, 1.07602f});
    return by_channel(color, [](f32 x) { return from_srgb(__powf(__saturatef(x), 1 / 2.2f)); });
}

// Troy Sobotka's AgX: a sigmoid over the 10 stops below middle grey and the 6.5 above it.
DEVICE float3 agx_tonemap(float3 color) {
    color = by_rows(color, {0.842479f, 0.078434f, 0.079224f}, {0.042328f, 0.878469f, 0.079166f},
                    {0.042376f, 0.078434f, 0.879143f});
    color = by_channel(color, [](f32 light) {
        const f32 rise = clamp(__log2f(light * (1 / 0.18f)), -10, 6.5f) * (2 / 16.5f);
        // These bends take the two ends to 0 and 1.
        const f32 power = where_positive(rise, 3.25f, 3);
        const f32 bend = where_positive(rise, 7.343421f, 7.438485f);
        const f32 flattening = fmaf(bend, __powf(fabsf(rise), power), 1);
        return fmaf(rise, __powf(flattening, -fast_reciprocal(power)), 0.5f);
    });
    color = by_rows(color, {1.196879f, -0.098021f, -0.099030f}, {-0.052897f, 1.151903f, -0.098961f},
                    {-0.052972f, -0.098043f, 1.151074f});
    return by_channel(color, [](f32 x) { return from_srgb(__saturatef(x)); });
}

// `tonemap` is a TONEMAP_ value. NaN and negative light become 0.
DEVICE float3 tonemapped(float3 color, u32 tonemap) {
    static_assert(TONEMAPS == 4, "a new tone map needs its case here");
    if (tonemap == TONEMAP_NEUTRAL)
        color = neutral_tonemap(color);
    else if (tonemap != TONEMAP_NONE)
        color = tonemap == TONEMAP_ACES ? aces_tonemap(color) : agx_tonemap(color);
    return at_least(color, 0);
}

} // namespace lighting
