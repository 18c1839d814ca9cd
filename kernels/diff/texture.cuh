// What sampling and its gradient share: where a pixel looks, in which levels, and at which texels.
// CUBE says whether the kernel is for cube maps.
#pragma once
#include "diff/cube.cuh"
#include "diff/pyramid.cuh"

namespace diff {

struct Lookup {
    bool valid;
    u32 layer, face; // the layer is that of face 0
    float2 place;    // from 0 to 1 across the texture or face
    // The derivatives of `place`, in base texels: of its x along x and y, then of its y.
    float4 jacobian;
    f32 level;
    // For a cube: the direction and its derivatives, turned to the face and divided by its
    // distance.
    float3 ray, ray_dx, ray_dy;
    f32 inverse_distance;
};

DEVICE bool uses_levels(const TextureParams& params) {
    return params.filter >= FILTER_MIPMAP_NEAREST;
}

// The square of the Jacobian's largest singular value, and the terms of which it is made.
struct Stretch {
    f32 half_difference, product, root, square;

    DEVICE explicit Stretch(float4 j) {
        const f32 along_x = fmaf(j.x, j.x, j.z * j.z), along_y = fmaf(j.y, j.y, j.w * j.w);
        half_difference = 0.5f * (along_x - along_y);
        product = fmaf(j.x, j.y, j.z * j.w);
        root = fast_sqrt(fmaf(half_difference, half_difference, product * product));
        square = fmaf(0.5f, along_x + along_y, root);
    }
};

DEVICE void aim_at_cube(const TextureParams& params, u32 pixel, bool has_da, Lookup& at) {
    const float3 direction = xyz(load(params.uv, 3ull * pixel, 3));
    at.face = face_of(direction);
    const float3 turned = to_face(at.face, direction);
    at.inverse_distance = 1 / turned.z;
    at.ray = turned * at.inverse_distance;
    at.valid = isfinite(at.ray.x + at.ray.y + at.ray.z);
    at.place = {__saturatef(fmaf(at.ray.x, 0.5f, 0.5f)), __saturatef(fmaf(at.ray.y, 0.5f, 0.5f))};
    if (!has_da) return;
    const auto along = [&](u32 axis) {
        return vector_at<float2>(params.uv_da, 3ull * pixel + axis);
    };
    const float2 x = along(0), y = along(1), z = along(2);
    const float3 dx = at.ray_dx = to_face(at.face, {x.x, y.x, z.x}) * at.inverse_distance;
    const float3 dy = at.ray_dy = to_face(at.face, {x.y, y.y, z.y}) * at.inverse_distance;
    at.jacobian = make_float4(dx.x - at.ray.x * dx.z, dy.x - at.ray.x * dy.z,
                              dx.y - at.ray.y * dx.z, dy.y - at.ray.y * dy.z) *
                  0.5f;
}

DEVICE Lookup look_up(const TextureParams& params, u32 pixel) {
    const Pyramid& pyramid = params.pyramid;
    constexpr u32 FACES = CUBE ? 6 : 1;
    const bool has_da = uses_levels(params) && params.uv_da.length;
    Lookup at = {};
    if (CUBE) {
        aim_at_cube(params, pixel, has_da, at);
    } else {
        at.place = vector_at<float2>(params.uv, pixel);
        at.valid = isfinite(at.place.x) && isfinite(at.place.y);
        if (has_da) at.jacobian = vector_at<float4>(params.uv_da, pixel);
        if (params.boundary == BOUNDARY_WRAP) at.place = {fract(at.place.x), fract(at.place.y)};
    }
    if (pyramid.layers > FACES) at.layer = pixel_at(params.stack, pixel).view * FACES;
    if (!uses_levels(params)) return at;
    at.jacobian *= make_float4(pyramid.width, pyramid.width, pyramid.height, pyramid.height);
    if (has_da) at.level = 0.5f * log2f(Stretch(at.jacobian).square);
    if (params.bias.length) at.level += params.bias[pixel];
    at.level = clamp(at.level, 0, pyramid.last_level);
    if (params.filter == FILTER_MIPMAP_NEAREST) at.level = floorf(at.level);
    return at;
}

// Two neighbouring texels along an axis, and the weight of the second. They may be outside.
struct Pair {
    i32 first, second;
    f32 fraction;
};

DEVICE Pair pair_at(const TextureParams& params, f32 place, i32 size) {
    const bool nearest = params.filter == FILTER_NEAREST;
    const f32 position = clamp(place * size - (nearest ? 0 : 0.5f), -2, size + 1);
    const i32 below = i32(floorf(position));
    Pair pair = {below, below + 1, position - below};
    if (params.boundary == BOUNDARY_CLAMP || (nearest && params.boundary != BOUNDARY_ZERO)) {
        pair.first = min(max(below, 0), size - 1);
        pair.second = min(max(position > 0 ? below + 1 : 0, 0), size - 1);
    } else if (params.boundary == BOUNDARY_WRAP) {
        if (pair.first < 0) pair.first = size - 1;
        if (pair.second >= size) pair.second = 0;
    }
    if (nearest) pair.second = pair.first, pair.fraction = 0;
    return pair;
}

// The four texels around a place in one level, by rows. One that does not exist is NONE.
struct Taps {
    u32 texels[4];
    float2 fraction, size;

    DEVICE Taps(const TextureParams& params, const Lookup& at, u32 level_index) {
        const Level level(params.pyramid, level_index);
        const Pair columns = pair_at(params, at.place.x, level.width);
        const Pair rows = pair_at(params, at.place.y, level.height);
        fraction = {columns.fraction, rows.fraction};
        size = make_float2(level.width, level.height);
#pragma unroll
        for (u32 k = 0; k < 4; k++) {
            i32 x = k % 2 ? columns.second : columns.first, y = k / 2 ? rows.second : rows.first;
            const u32 sides_passed = (u32(x) >= level.width) + (u32(y) >= level.height);
            u32 face = at.face;
            if (CUBE && sides_passed == 1) cross_edge(level.width, face, x, y);
            texels[k] = sides_passed > CUBE ? NONE : level.texel(at.layer + face, x, y);
        }
    }

    // At a cube's corner, the missing texel is the mean of the other three.
    DEVICE void read(const Span<f32>& array, u64 channels, u32 first, u32 count,
                     float4 (&values)[4]) const {
#pragma unroll
        for (u32 k = 0; k < 4; k++)
            values[k] =
                texels[k] == NONE ? float4{} : load(array, texels[k] * channels + first, count);
        if (!CUBE) return;
        const float4 mean = (values[0] + values[1] + values[2] + values[3]) * (1.0f / 3);
#pragma unroll
        for (u32 k = 0; k < 4; k++)
            if (texels[k] == NONE) values[k] = mean;
    }
};

DEVICE float4 blend(float4 a, float4 b, f32 fraction) {
    return scaled_sum(b - a, fraction, a);
}

} // namespace diff
