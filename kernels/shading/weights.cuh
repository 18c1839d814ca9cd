// The perspective-correct weights of an element's corners at a pixel's centre, to the operation
// as in docs/reference/shading.md.
#pragma once
#include "common/transform.cuh"
#include "common/vector.cuh"

// The weights of the three corners, and their change per pixel.
struct Weights {
    float3 at, along_x, along_y;
    // Whether the element is so large that f32 weights would lose the pixel's place on it.
    bool is_huge;
    // If so, what rounding took from the weights of corners 1 and 2.
    float2 rest;

    template <typename T>
    static DEVICE T offset(const T (&corners)[3], float3 weights) {
        return (corners[1] - corners[0]) * weights.y + (corners[2] - corners[0]) * weights.z;
    }

    template <typename T>
    DEVICE T interpolate(const T (&corners)[3]) const {
        return corners[0] + offset(corners, at);
    }

    // Like `interpolate`, for a value that grows with a huge element.
    DEVICE f32 interpolate_wide(f64 a, f64 b, f64 c) const {
        return f32(a + ((b - a) * (f64(at.y) + rest.x) + (c - a) * (f64(at.z) + rest.y)));
    }

    // Like `interpolate`, in fewer steps that round differently.
    DEVICE float3 blend(float3 a, float3 b, float3 c) const {
        return mad(a, at.x, mad(b, at.y, c * at.z));
    }

    DEVICE float4 blend(float4 a, float4 b, float4 c) const {
        return extend(blend(xyz(a), xyz(b), xyz(c)), dot({a.w, b.w, c.w}, at));
    }
};

// From each corner's share of the pixel and the share's slopes per sub-pixel, all to one scale.
template <typename Real>
DEVICE Weights normalize_weights(const Real (&share)[3], const Real (&slope_x)[3],
                                 const Real (&slope_y)[3]) {
    const Real scale = 1 / (share[0] + share[1] + share[2]);
    const Real at[3] = {share[0] * scale, share[1] * scale, share[2] * scale};
    const auto change = [&](const Real(&slope)[3]) -> float3 {
        const Real sum = slope[0] + slope[1] + slope[2], per_pixel = 256 * scale;
        return {f32((slope[0] - at[0] * sum) * per_pixel),
                f32((slope[1] - at[1] * sum) * per_pixel),
                f32((slope[2] - at[2] * sum) * per_pixel)};
    };
    const float2 rest = {f32(at[1] - f32(at[1])), f32(at[2] - f32(at[2]))};
    return {{f32(at[0]), f32(at[1]), f32(at[2])}, change(slope_x), change(slope_y), false, rest};
}

// Half the side of the squares of pixels over which `WeightPlanes` are used.
constexpr i32 PLANE_REACH = 8;
// Past this change of a weight per pixel, f32 planes lose a thousandth of the triangle over a
// square.
constexpr f32 STEEPEST_PLANE = 1024;

// A triangle's weights over w, which are linear in the image. Each plane is a value at one pixel's
// centre, and its change per pixel along x and y.
struct WeightPlanes {
    float3 second, third, sum;
    // Whether f32 is enough for them within PLANE_REACH of that pixel.
    bool are_precise;

    // The plane of an attribute over w.
    DEVICE float3 of(f32 a, f32 b, f32 c) const {
        return mad(second, b - a, mad(third, c - a, sum * a));
    }
};

DEVICE f32 slope_of(float3 plane) {
    return fabsf(plane.y) + fabsf(plane.z);
}

// An alpha mask decides ids, so its arithmetic is the same for elements of any size.
enum Purpose { FOR_MASK, FOR_SHADING };

// An element as it lies in the image.
template <Purpose PURPOSE>
class ProjectedElement {
  public:
    DEVICE ProjectedElement(const Surfaces& surfaces, const float4 (&clip)[3], bool is_triangle)
        : half{surfaces.half_viewport[0], surfaces.half_viewport[1]}, is_triangle(is_triangle) {
        is_snapped = is_triangle;
        for (int i = 0; i < 3; i++) {
            const float4 c = clip[i];
            corners[i] = {c.x, c.y, c.w};
            is_snapped &= (c.z <= c.w) & (fabsf(c.x) <= surfaces.guard_band[0] * c.w) &
                          (fabsf(c.y) <= surfaces.guard_band[1] * c.w);
        }
        const float3 w = {clip[0].w, clip[1].w, clip[2].w};
        if (PURPOSE == FOR_SHADING)
            is_snapped &= max_component(w) <= HUGE_RATIO * -max_component(-w);
    }

    // Also finds whether a triangle runs counter-clockwise in the image.
    DEVICE Weights weights(u32 x, u32 y, bool& counter_clockwise) const {
        if (is_snapped) return snapped_weights(centre_of(x, y), counter_clockwise);
        f64 px[3], py[3], w[3];
        measure_from(centre_of(x, y), px, py, w);
        counter_clockwise = false;
        Weights weights = is_triangle ? clipped_weights(px, py, w, counter_clockwise)
                                      : segment_weights(px, py, w);
        if (PURPOSE == FOR_SHADING)
            weights.is_huge =
                reach() > HUGE_RATIO * fabsf(weights.interpolate_wide(w[0], w[1], w[2]));
        return weights;
    }

    // For a triangle, from pixel (x, y).
    DEVICE WeightPlanes planes(u32 x, u32 y, bool& counter_clockwise) const {
        return is_snapped ? snapped_planes(centre_of(x, y), counter_clockwise)
                          : clipped_planes(centre_of(x, y), counter_clockwise);
    }

  private:
    float3 corners[3]; // clip x, y and w
    float2 half;
    bool is_triangle, is_snapped;

    static DEVICE int2 centre_of(u32 x, u32 y) { return {i32(x * 256 + 128), i32(y * 256 + 128)}; }

    // The corners in homogeneous sub-pixels.
    DEVICE void measure_from(int2 centre, f64 (&px)[3], f64 (&py)[3], f64 (&w)[3]) const {
        for (int i = 0; i < 3; i++) {
            w[i] = corners[i].z;
            px[i] = f64(corners[i].x) * half.x - (f64(centre.x) - half.x) * w[i];
            py[i] = f64(-corners[i].y) * half.y - (f64(centre.y) - half.y) * w[i];
        }
    }

    // The largest magnitude among the corners' clip x, y and w.
    DEVICE f32 reach() const {
        f32 most = 0;
        for (const float3& corner : corners)
            most = fmaxf(most, max_component({fabsf(corner.x), fabsf(corner.y), fabsf(corner.z)}));
        return most;
    }

    // One branch for all three corners, where each division would have its own.
    DEVICE void invert_w(f32 (&inverse_w)[3]) const {
        const float3 w = {corners[0].z, corners[1].z, corners[2].z};
        if (-max_component(-w) >= RECIPROCAL_LOW && max_component(w) <= RECIPROCAL_HIGH) {
            for (int i = 0; i < 3; i++)
                inverse_w[i] = reciprocal_in_range(corners[i].z);
        } else {
            for (int i = 0; i < 3; i++)
                inverse_w[i] = 1 / corners[i].z;
        }
    }

    // Each corner's share of the pixel in the image and the share's slopes per sub-pixel. Returns
    // the sum of the shares.
    DEVICE f32 snapped_shares(int2 centre, const f32 (&inverse_w)[3], f32 (&share)[3],
                              f32 (&slope_x)[3], f32 (&slope_y)[3], bool& counter_clockwise) const {
        i32 px[3], py[3];
        for (int i = 0; i < 3; i++) {
            px[i] = __float2int_rn(corners[i].x * inverse_w[i] * half.x + half.x) - centre.x;
            py[i] = __float2int_rn(half.y - corners[i].y * inverse_w[i] * half.y) - centre.y;
        }
        i64 area = 0;
        for (int i = 0; i < 3; i++) {
            const int j = (i + 1) % 3, k = (i + 2) % 3;
            const i64 part = i64(px[j]) * py[k] - i64(px[k]) * py[j];
            area += part;
            share[i] = f32(part);
            slope_x[i] = f32(py[j] - py[k]);
            slope_y[i] = f32(px[k] - px[j]);
        }
        counter_clockwise = area < 0;
        return f32(area);
    }

    DEVICE Weights snapped_weights(int2 centre, bool& counter_clockwise) const {
        f32 inverse_w[3], share[3], slope_x[3], slope_y[3];
        invert_w(inverse_w);
        snapped_shares(centre, inverse_w, share, slope_x, slope_y, counter_clockwise);
        for (int i = 0; i < 3; i++) {
            share[i] *= inverse_w[i];
            slope_x[i] *= inverse_w[i];
            slope_y[i] *= inverse_w[i];
        }
        return normalize_weights(share, slope_x, slope_y);
    }

    DEVICE WeightPlanes snapped_planes(int2 centre, bool& counter_clockwise) const {
        f32 r[3], share[3], slope_x[3], slope_y[3];
        invert_w(r);
        const f32 scale =
            fast_reciprocal(snapped_shares(centre, r, share, slope_x, slope_y, counter_clockwise));
        const auto plane = [&](int i) {
            return float3{share[i], slope_x[i], slope_y[i]} *
                   float3{scale, 256 * scale, 256 * scale};
        };
        // Summed as differences, since a sliver's three planes nearly cancel.
        const float3 sum = mad(plane(1), r[1] - r[0], mad(plane(2), r[2] - r[0], {r[0], 0, 0}));
        const f32 slope = slope_of(plane(1)) + slope_of(plane(2));
        const float3 all = {r[0], r[1], r[2]};
        return {plane(1) * r[1], plane(2) * r[2], sum,
                slope * max_component(all) <= STEEPEST_PLANE * -max_component(-all)};
    }

    // The same with perspective. Returns the sum of the shares times their corners' w.
    static DEVICE f64 clipped_shares(const f64 (&px)[3], const f64 (&py)[3], const f64 (&w)[3],
                                     f64 (&share)[3], f64 (&slope_x)[3], f64 (&slope_y)[3]) {
        for (int i = 0; i < 3; i++) {
            const int j = (i + 1) % 3, k = (i + 2) % 3;
            share[i] = px[j] * py[k] - px[k] * py[j];
            slope_x[i] = py[j] * w[k] - py[k] * w[j];
            slope_y[i] = px[k] * w[j] - px[j] * w[k];
        }
        return share[0] * w[0] + share[1] * w[1] + share[2] * w[2];
    }

    static DEVICE Weights clipped_weights(const f64 (&px)[3], const f64 (&py)[3], const f64 (&w)[3],
                                          bool& counter_clockwise) {
        f64 share[3], slope_x[3], slope_y[3];
        counter_clockwise = clipped_shares(px, py, w, share, slope_x, slope_y) < 0;
        return normalize_weights(share, slope_x, slope_y);
    }

    DEVICE WeightPlanes clipped_planes(int2 centre, bool& counter_clockwise) const {
        f64 px[3], py[3], w[3], share[3], slope_x[3], slope_y[3];
        measure_from(centre, px, py, w);
        const f64 scale = 1 / clipped_shares(px, py, w, share, slope_x, slope_y);
        counter_clockwise = scale < 0;
        const auto plane = [&](f64 at, f64 along_x, f64 along_y) {
            return float3{f32(at * scale), f32(along_x * (256 * scale)),
                          f32(along_y * (256 * scale))};
        };
        const auto total = [](const f64(&of)[3]) { return of[0] + of[1] + of[2]; };
        const float3 second = plane(share[1], slope_x[1], slope_y[1]);
        const float3 third = plane(share[2], slope_x[2], slope_y[2]);
        const float3 sum = plane(total(share), total(slope_x), total(slope_y));
        const bool is_huge =
            !(fmaf(PLANE_REACH, slope_of(sum), fabsf(sum.x)) * reach() <= HUGE_RATIO);
        return {second, third, sum,
                !is_huge && (slope_of(second) + slope_of(third)) * reach() <= STEEPEST_PLANE};
    }

    static DEVICE Weights segment_weights(const f64 (&px)[3], const f64 (&py)[3],
                                          const f64 (&w)[3]) {
        const f64 dx = px[1] * w[0] - px[0] * w[1], dy = py[1] * w[0] - py[0] * w[1];
        const f64 length = (px[0] - px[1]) * dx + (py[0] - py[1]) * dy;
        const f64 share = (px[0] * dx + py[0] * dy) / length;
        const f32 t = __saturatef(f32(share));
        return {{1 - t, t, 0}, {}, {}, false, {t == f32(share) ? f32(share - t) : 0, 0}};
    }
};
