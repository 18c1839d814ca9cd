// Chooses the mip level and the probes for a pixel's footprint in a texture, as NVIDIA's texture
// units do. docs/reference/shading.md has the formulas. Its twin is
// crates/cpu/src/shade/footprint.rs.
#pragma once
#include "common/layouts.cuh"
#include "common/vector.cuh"

// Where a pixel lies in a texture: the coordinates and their change per pixel.
struct Footprint {
    float2 uv, along_x, along_y;
};

namespace software_sampler {

// Beyond any texture, and small enough that an area does not overflow.
constexpr f32 MOST_TEXELS = 0x1p40f;

// A footprint as a strip, in texels of the first level.
struct Strip {
    float2 axis;
    f32 length, area;
};

DEVICE float2 texture_size(const MaterialTexture& texture) {
    return {f32(texture.size[0]), f32(texture.size[1])};
}

DEVICE float2 in_texels(const MaterialTexture& texture, float2 derivative) {
    const auto bounded = [](f32 x) { return x == x ? clamp(x, -MOST_TEXELS, MOST_TEXELS) : 0; };
    const float2 texels = derivative * texture_size(texture);
    return {bounded(texels.x), bounded(texels.y)};
}

DEVICE f32 rough_length(float2 vector) {
    const f32 x = fabsf(vector.x), y = fabsf(vector.y);
    return fmaxf(x, y) + fminf(x, y) * (11.0f / 32);
}

// The axis is the longest of the pixel's two sides and its two shortened diagonals.
DEVICE Strip strip_of(const MaterialTexture& texture, const Footprint& footprint) {
    const float2 dx = in_texels(texture, footprint.along_x);
    const float2 dy = in_texels(texture, footprint.along_y);
    Strip strip = {dx, rough_length(dx), fabsf(dx.x * dy.y - dx.y * dy.x)};
    const auto offer = [&](float2 axis) {
        if (rough_length(axis) > strip.length) strip = {axis, rough_length(axis), strip.area};
    };
    offer(dy);
    offer((dx + dy) * (11.0f / 16));
    offer((dx - dy) * (11.0f / 16));
    return strip;
}

// The width of a probe, for a strip that is longer than a texel.
DEVICE f32 probe_width(const Strip& strip) {
    const f32 across = fminf(strip.area / strip.length, strip.length);
    return fmaxf(fmaxf(across, strip.length * (1.0f / MAX_ANISOTROPY)), 1);
}

// Within 0.001 for a value of at least 1, and the same on every device.
DEVICE f32 rough_log2(f32 value) {
    const u32 bits = __float_as_uint(value);
    const f32 m = f32(bits & 0x7fffff) * 0x1p-23f;
    return (f32(bits >> 23) - 127) + (m + m * (1 - m) * (0.4229f - 0.1592f * m));
}

// The direction of `axis` from the first four bits of its larger part, in 64ths.
DEVICE float2 rough_direction(float2 axis) {
    // Round numbers are common, and a rounding error must not move one to the cell below.
    axis *= 1 + 0x1p-13f;
    const f32 larger = fmaxf(fabsf(axis.x), fabsf(axis.y));
    const f32 cell = __uint_as_float(__float_as_uint(larger) & 0x7f800000) * 0.125f;
    const auto centre = [&](f32 part) {
        const f32 cells = fabsf(part) / cell;
        return cells < 0.25f ? 0 : copysignf(floorf(cells) + 0.5f, part);
    };
    const float2 rough = {centre(axis.x), centre(axis.y)};
    const float2 steps = rough * (64 / sqrtf(rough.x * rough.x + rough.y * rough.y));
    return float2{rintf(steps.x), rintf(steps.y)} * (1.0f / 64);
}

// The level that a sampler reads where `unbounded` would suit.
DEVICE f32 mip_level(const MaterialTexture& texture, f32 unbounded) {
    const f32 level = fminf(unbounded, f32(texture.last_level));
    return texture.mipmap_linear ? level : floorf(level + 0.5f);
}

// How a footprint is read.
struct Plan {
    f32 level;
    bool linear;
    // In texels of the first level. A length of 0 takes one probe.
    f32 length, width;
    // The change of the coordinates for one such texel along the strip.
    float2 step;
};

DEVICE Plan plan_color(const MaterialTexture& texture, const Footprint& footprint) {
    const Strip strip = strip_of(texture, footprint);
    if (strip.length <= 1) return {0, texture.magnify_linear != 0, 0, 1, {}};
    const f32 width = texture.anisotropic ? probe_width(strip) : strip.length;
    const f32 level = mip_level(texture, rough_log2(width));
    if (!texture.anisotropic) return {level, texture.minify_linear != 0, 0, 1, {}};
    const float2 step = rough_direction(strip.axis) / texture_size(texture);
    return {level, true, strip.length, width, step};
}

// Masks decide ids, so their rule is part of the rasterization rules and follows no hardware.
DEVICE Plan plan_mask(const MaterialTexture& texture, const Footprint& footprint) {
    const auto squared = [&](float2 derivative) {
        const float2 texels = derivative * texture_size(texture);
        return texels.x * texels.x + texels.y * texels.y;
    };
    const f32 major = fmaxf(squared(footprint.along_x), squared(footprint.along_y));
    if (!(major > 1)) return {0, texture.magnify_linear != 0, 0, 1, {}};
    const f32 unbounded = f32(__float_as_uint(major) - __float_as_uint(1)) * 0x1p-24f;
    return {mip_level(texture, unbounded), texture.minify_linear != 0, 0, 1, {}};
}

// The probes in one level: one, or an even number round the centre.
struct Probes {
    // The sum of their weights.
    f32 ratio;
    f32 count;
    float2 step;

    DEVICE Probes(const Plan& plan, u32 level) {
        const f32 spacing = fmaxf(plan.width, f32(1u << level));
        ratio = fmaxf(plan.length / spacing, 1);
        count = ratio > 1 ? 2 * ceilf(ratio * 0.5f) : 1;
        // Two probes part from one as the ratio goes from 1 to 2.
        step = plan.step * (spacing * fminf(2 - 2 / ratio, 1));
    }

    // In steps from the centre.
    DEVICE f32 place(f32 index) const { return index + 0.5f - count * 0.5f; }

    // The outer two fade in as the ratio grows.
    DEVICE f32 weight(f32 place) const { return fminf(ratio * 0.5f + 0.5f - fabsf(place), 1); }
};

} // namespace software_sampler
