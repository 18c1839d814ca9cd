// Maps between directions and pictures, and evenly spread directions.
#pragma once
#include "lighting/varying.cuh"

namespace lighting {

// Where a unit direction lies in an equirectangular picture, from 0 to 1 across and down.
DEVICE float2 equirectangular(float3 direction) {
    return {fmaf(atan2f(direction.z, direction.x), 0.5f / PI, 0.5f),
            acosf(clamp(direction.y, -1, 1)) * INVERSE_PI};
}

// Interpolates such a picture, whose `texel(column, row)` is a float3.
template <typename Texel>
DEVICE float3 sample_equirectangular(float2 place, u32 width, u32 height, Texel texel) {
    const f32 x = fmaf(place.x, f32(width), 0.5f), y = fmaf(place.y, f32(height), 0.5f);
    const u32 column = min(__float2uint_rz(x), width), row = min(__float2uint_rz(y), height);
    const u32 left = (column ? column : width) - 1, right = column == width ? 0 : column;
    const u32 top = max(row, 1u) - 1, bottom = min(row, height - 1);
    const f32 across = x - f32(column);
    return mix(mix(texel(left, top), texel(right, top), across),
               mix(texel(left, bottom), texel(right, bottom), across), y - f32(row));
}

// Folds the corners of the square from -1 to 1 over its inner diamond, or back.
DEVICE float2 fold_octahedron(float2 at) {
    return {copysignf(1 - fabsf(at.y), at.x), copysignf(1 - fabsf(at.x), at.y)};
}

// Where a direction lies in an octahedral map, from 0 to 1. +y is in the middle.
DEVICE float2 octahedral(float3 direction) {
    const f32 scale = fast_reciprocal(fabsf(direction.x) + fabsf(direction.y) + fabsf(direction.z));
    float2 at = {direction.x * scale, direction.z * scale};
    if (direction.y < 0) at = fold_octahedron(at);
    return {__saturatef(fmaf(at.x, 0.5f, 0.5f)), __saturatef(fmaf(at.y, 0.5f, 0.5f))};
}

DEVICE float3 from_octahedral(float2 place) {
    float2 at = place * 2 - 1;
    const f32 height = 1 - fabsf(at.x) - fabsf(at.y);
    if (height < 0) at = fold_octahedron(at);
    return normalize({at.x, height, at.y});
}

// Three unit axes at right angles.
struct Basis {
    float3 tangent, bitangent, normal;

    // Duff and others, "Building an Orthonormal Basis, Revisited" (2017).
    static DEVICE Basis around(float3 n) {
        const f32 sign = copysignf(1, n.z), a = -fast_reciprocal(sign + n.z), b = n.x * n.y * a;
        return {
            {1 + sign * n.x * n.x * a, sign * b, -sign * n.x}, {b, sign + n.y * n.y * a, -n.y}, n};
    }

    DEVICE float3 to_world(float3 a) const {
        return mad(tangent, a.x, mad(bitangent, a.y, normal * a.z));
    }

    DEVICE float3 to_local(float3 a) const {
        return {dot(tangent, a), dot(bitangent, a), dot(normal, a)};
    }
};

// Turns by the golden angle at each step, so that any number of steps is spread evenly.
class Spiral {
  public:
    DEVICE Spiral() : turned{1, 0} {}
    DEVICE explicit Spiral(f32 angle) : turned{__cosf(angle), __sinf(angle)} {}

    // The next unit direction, whose z is `height`.
    DEVICE float3 next(f32 height) {
        constexpr f32 COSINE = -0.737368878f, SINE = 0.675490294f;
        turned = {fmaf(turned.x, COSINE, -turned.y * SINE),
                  fmaf(turned.x, SINE, turned.y * COSINE)};
        const f32 radius = fast_sqrt(fmaxf(fmaf(-height, height, 1), 0));
        return {turned.x * radius, turned.y * radius, height};
    }

  private:
    float2 turned;
};

} // namespace lighting
