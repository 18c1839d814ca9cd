// Rows of any number of channels, taken up to four at a time. Components past `count` are 0.
#pragma once
#include "diff/lanes.cuh"

namespace diff {

DEVICE float4 load(const Span<f32>& array, u64 first, u32 count) {
    return {array[first], count > 1 ? array[first + 1] : 0, count > 2 ? array[first + 2] : 0,
            count > 3 ? array[first + 3] : 0};
}

DEVICE void store(const Span<f32>& array, u64 first, u32 count, float4 value) {
    array[first] = value.x;
    if (count > 1) array[first + 1] = value.y;
    if (count > 2) array[first + 2] = value.z;
    if (count > 3) array[first + 3] = value.w;
}

// Element `index` of an array of pairs or fours, in one access.
template <typename Vector>
DEVICE Vector& vector_at(const Span<f32>& array, u64 index) {
    CHECK((index + 1) * sizeof(Vector) <= array.length * sizeof(f32));
    return reinterpret_cast<Vector*>(array.data)[index];
}

// Calls `visit(first channel, count)`.
template <typename Visit>
DEVICE void each_group(u32 channels, Visit visit) {
#pragma unroll 1
    for (u32 first = 0; first < channels; first += 4)
        visit(first, min(channels - first, 4u));
}

DEVICE bool is_zero(float4 a) {
    return a.x == 0 && a.y == 0 && a.z == 0 && a.w == 0;
}

DEVICE bool is_finite(float4 a) {
    return isfinite(a.x + a.y + a.z + a.w);
}

// a * b + c
DEVICE float4 scaled_sum(float4 a, f32 b, float4 c) {
    return {fmaf(a.x, b, c.x), fmaf(a.y, b, c.y), fmaf(a.z, b, c.z), fmaf(a.w, b, c.w)};
}

} // namespace diff
