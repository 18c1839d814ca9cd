// Texture filtering from global memory, to the operation as in docs/reference/shading.md. Its twin
// is crates/cpu/src/shade/sampler.rs.
#pragma once
#include "shading/footprint.cuh"

namespace software_sampler {

constexpr f32 BYTE_TO_UNIT = 1.0f / 255;

// The two texels around a coordinate, and the weight of the second.
struct Neighbours {
    u32 first, second;
    f32 weight;
};

// Brings a coordinate into 0 to 1.
DEVICE f32 fold(f32 coordinate, u8 wrap) {
    if (wrap == WRAP_REPEAT) coordinate -= floorf(coordinate);
    if (wrap == WRAP_MIRROR) coordinate = fabsf(coordinate - 2 * floorf(coordinate * 0.5f + 0.5f));
    return __saturatef(coordinate);
}

DEVICE Neighbours neighbours(f32 folded, u32 side, u8 wrap, bool linear) {
    const f32 position = folded * f32(side);
    if (!linear) {
        const u32 nearest = min(u32(position), side - 1);
        return {nearest, nearest, 0};
    }
    // One more than the place among the texels' centres, so that it is never negative.
    const f32 shifted = position + 0.5f;
    const u32 second = u32(shifted);
    const u32 before_first = wrap == WRAP_REPEAT ? side - 1 : 0,
              after_last = side - 1 - before_first;
    return {second == 0 ? before_first : second - 1, second == side ? after_last : second,
            shifted - f32(second)};
}

template <typename T>
DEVICE T step_toward(T a, T b, f32 t) {
    return a + (b - a) * t;
}

template <typename Decode>
DEVICE auto bilinear(const MaterialTexture& texture, u32 level, float2 uv, bool linear,
                     Decode decode) {
    const u32 width = max(texture.size[0] >> level, 1u), height = max(texture.size[1] >> level, 1u);
    const Neighbours across =
        neighbours(fold(uv.x, texture.wrap[0]), width, texture.wrap[0], linear);
    const Neighbours down =
        neighbours(fold(uv.y, texture.wrap[1]), height, texture.wrap[1], linear);
    const u32 start = __ldg(&texture.texels[level]);
    const auto row = [&](u32 y) {
        const auto texel = [&](u32 x) { return decode(start + y * width + x); };
        return step_toward(texel(across.first), texel(across.second), across.weight);
    };
    return step_toward(row(down.first), row(down.second), down.weight);
}

// Mixes what `read` finds in the one or two levels round `level`.
template <typename Read>
DEVICE auto across_levels(f32 level, Read read) {
    const u32 finer = u32(level);
    const f32 toward_coarser = level - f32(finer);
    const auto value = read(finer);
    if (toward_coarser == 0) return value;
    return step_toward(value, read(finer + 1), toward_coarser);
}

// The colour of the texel whose bytes are at `place`, in a picture of floats.
DEVICE float3 floats_at(const MaterialTexture& texture, u32 place) {
    const u32 first = __ldg(&texture.texels[MIP_TABLE_WORDS - 1]) + 4 * (place - MIP_TABLE_WORDS);
    const auto value = [&](u32 word) { return __uint_as_float(__ldg(&texture.texels[word])); };
    return {value(first), value(first + 1), value(first + 2)};
}

// Linear RGBA.
DEVICE float4 sample(const MaterialTexture& texture, const Footprint& footprint,
                     const Span<f32>& srgb_to_linear) {
    const bool srgb = texture.format == TEXELS_SRGB, bytes = texture.format == TEXELS_LINEAR;
    const auto decode = [&](u32 place) -> float4 {
        const u32 texel = __ldg(&texture.texels[place]);
        if (texture.format == TEXELS_FLOAT)
            return extend(floats_at(texture, place), f32(texel >> 24));
        const auto channel = [&](u32 byte) {
            return srgb ? __ldg(&srgb_to_linear[byte]) : f32(byte);
        };
        return {channel(texel & 255), channel(texel >> 8 & 255), channel(texel >> 16 & 255),
                f32(texel >> 24)};
    };
    const Plan plan = plan_color(texture, footprint);
    const float4 mean = across_levels(plan.level, [&](u32 level) {
        const Probes probes(plan, level);
        float4 sum = {};
#pragma unroll 1
        for (f32 index = 0; index < probes.count; index++) {
            const f32 place = probes.place(index);
            const float2 uv = footprint.uv + probes.step * place;
            sum = sum + bilinear(texture, level, uv, plan.linear, decode) * probes.weight(place);
        }
        return sum * (1 / probes.ratio);
    });
    return mean * extend(splat(bytes ? BYTE_TO_UNIT : 1), BYTE_TO_UNIT);
}

// The alpha that a mask tests.
DEVICE f32 mask_alpha(const MaterialTexture& texture, const Footprint& footprint) {
    const auto decode = [&](u32 place) { return f32(__ldg(&texture.texels[place]) >> 24); };
    const Plan plan = plan_mask(texture, footprint);
    const auto read = [&](u32 level) {
        return bilinear(texture, level, footprint.uv, plan.linear, decode);
    };
    return across_levels(plan.level, read) * BYTE_TO_UNIT;
}

} // namespace software_sampler
