// Texture filtering from global memory, to the operation as in docs/shading.md. Its twin is
// crates/cpu/src/shade/sampler.rs.
#pragma once
#include "common/layouts.cuh"
#include "common/vector.cuh"

// Where a pixel lies in a texture: the coordinates and their change per pixel.
struct Footprint {
    float2 uv, along_x, along_y;
};

namespace software_sampler {

constexpr f32 BYTE_TO_UNIT = 1.0f / 255;

// The probes that cover a footprint.
struct Probes {
    u32 count;
    float2 axis; // the longer derivative
    f32 level;
    bool linear;
};

// The two texels around a coordinate, and the weight of the second.
struct Neighbours {
    u32 first, second;
    f32 weight;
};

DEVICE f32 squared_texels(const MaterialTexture& texture, float2 derivative) {
    const float2 texels = derivative * float2{f32(texture.size[0]), f32(texture.size[1])};
    return texels.x * texels.x + texels.y * texels.y;
}

// The mip level for a probe whose squared width in texels is at least 1.
DEVICE f32 mip_level(const MaterialTexture& texture, f32 squared_width) {
    const f32 unbounded = f32(__float_as_uint(squared_width) - __float_as_uint(1)) * 0x1p-24f;
    const f32 level = fminf(unbounded, f32(texture.last_level));
    return texture.mipmap_linear ? level : floorf(level + 0.5f);
}

DEVICE Probes plan(const MaterialTexture& texture, const Footprint& footprint, bool anisotropic) {
    const f32 along_x = squared_texels(texture, footprint.along_x);
    const f32 along_y = squared_texels(texture, footprint.along_y);
    const f32 major = fmaxf(along_x, along_y);
    if (!(major > 1)) return {1, {}, 0, texture.magnify_linear != 0};
    if (!anisotropic) return {1, {}, mip_level(texture, major), texture.minify_linear != 0};
    const f32 least = major * (1.0f / (MAX_ANISOTROPY * MAX_ANISOTROPY));
    const f32 width = fmaxf(fmaxf(fminf(along_x, along_y), least), 1);
    const u32 count = max(__float2uint_ru(sqrtf(major / width) - 0.25f), 1u);
    const float2 axis = along_x > along_y ? footprint.along_x : footprint.along_y;
    return {count, axis, mip_level(texture, width), true};
}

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
DEVICE auto bilinear(const MaterialTexture& texture, u32 level, float2 folded, bool linear,
                     Decode decode) {
    const u32 width = max(texture.size[0] >> level, 1u), height = max(texture.size[1] >> level, 1u);
    const Neighbours across = neighbours(folded.x, width, texture.wrap[0], linear);
    const Neighbours down = neighbours(folded.y, height, texture.wrap[1], linear);
    const u32 start = __ldg(&texture.texels[level]);
    const auto row = [&](u32 y) {
        const auto texel = [&](u32 x) { return decode(start + y * width + x); };
        return step_toward(texel(across.first), texel(across.second), across.weight);
    };
    return step_toward(row(down.first), row(down.second), down.weight);
}

template <typename Decode>
DEVICE auto trilinear(const MaterialTexture& texture, float2 uv, const Probes& probes,
                      Decode decode) {
    const float2 folded = {fold(uv.x, texture.wrap[0]), fold(uv.y, texture.wrap[1])};
    const u32 finer = u32(probes.level);
    const f32 toward_coarser = probes.level - f32(finer);
    const auto value = bilinear(texture, finer, folded, probes.linear, decode);
    if (toward_coarser == 0) return value;
    return step_toward(value, bilinear(texture, finer + 1, folded, probes.linear, decode),
                       toward_coarser);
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
    const Probes probes = plan(texture, footprint, texture.anisotropic);
    const f32 share = 1 / f32(probes.count);
    float4 sum = {};
#pragma unroll 1
    for (u32 index = 0; index < probes.count; index++) {
        const f32 along = (f32(index) + 0.5f) * share - 0.5f;
        sum = sum + trilinear(texture, footprint.uv + probes.axis * along, probes, decode);
    }
    return sum * share * extend(splat(bytes ? BYTE_TO_UNIT : 1), BYTE_TO_UNIT);
}

// The alpha that a mask tests.
DEVICE f32 mask_alpha(const MaterialTexture& texture, const Footprint& footprint) {
    const auto decode = [&](u32 place) { return f32(__ldg(&texture.texels[place]) >> 24); };
    return trilinear(texture, footprint.uv, plan(texture, footprint, false), decode) * BYTE_TO_UNIT;
}

} // namespace software_sampler
