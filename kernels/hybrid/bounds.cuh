// What a box's bounds prove about the triangles inside it. Every bound allows for the rounding of
// the transform and for its own, and a bound that is not a number proves nothing.
#pragma once
#include "common/triangle.cuh"

enum class Verdict {
    Outside,        // beyond one side of the view
    BetweenSamples, // in the view, but over no sample
    Unclipped,      // every vertex is inside and projectable, with w from 2^-60 to 2^60
    Unknown,
};

// Eight times f32's unit roundoff: three for the vertex's transform, and the rest for these sums.
constexpr f32 RELATIVE_ERROR = 0x1p-21f;

// One clip coordinate over a box.
struct Coordinate {
    float4 row;
    f32 centre; // at the box's centre
    f32 error;  // covers rounding anywhere in the box
};

DEVICE f32 weighted_size(f32 x, f32 y, f32 z, const f32 (&weights)[3]) {
    return fmaf(fabsf(x), weights[0], fmaf(fabsf(y), weights[1], fabsf(z) * weights[2]));
}

DEVICE Coordinate coordinate_over(const ClusterBounds& box, float4 row) {
    const f32 reach[3] = {fabsf(box.centre[0]) + box.extent[0],
                          fabsf(box.centre[1]) + box.extent[1],
                          fabsf(box.centre[2]) + box.extent[2]};
    const f32 size = weighted_size(row.x, row.y, row.z, reach) + fabsf(row.w);
    return {row, transform(row, {box.centre[0], box.centre[1], box.centre[2]}),
            fmaf(size, 2 * RELATIVE_ERROR, 0x1p-120f)};
}

struct Interval {
    f32 centre, radius;

    DEVICE f32 low() const { return centre - radius; }
    DEVICE f32 high() const { return centre + radius; }
};

// The values of a + factor × b over the box.
DEVICE Interval combine(const ClusterBounds& box, const Coordinate& a, f32 factor,
                        const Coordinate& b) {
    const f32 spread = weighted_size(fmaf(factor, b.row.x, a.row.x), fmaf(factor, b.row.y, a.row.y),
                                     fmaf(factor, b.row.z, a.row.z), box.extent);
    return {fmaf(factor, b.centre, a.centre), spread + fmaf(fabsf(factor), b.error, a.error)};
}

DEVICE Interval range_of(const ClusterBounds& box, const Coordinate& a) {
    return {a.centre, weighted_size(a.row.x, a.row.y, a.row.z, box.extent) + a.error};
}

// The values of a / w. With u the value at the centre, a / w - u is (a - u w) / w.
DEVICE Interval project(const ClusterBounds& box, const Coordinate& a, const Coordinate& w,
                        f32 least_w) {
    const f32 centre = __fdividef(a.centre, w.centre);
    const Interval rest = combine(box, a, -centre, w);
    return {centre, __fdividef(fabsf(rest.centre) + rest.radius, least_w) * (1 + 0x1p-10f)};
}

DEVICE bool is_between_samples(Interval device, f32 scale, f32 half_viewport, i32 sample_offset) {
    // Within the guard band, snapping and the roundings here come to under three sub-pixels.
    const f32 centre = fmaf(device.centre, scale, half_viewport) - sample_offset;
    const f32 radius = fmaf(device.radius, half_viewport, 3.0f);
    return ceilf((centre - radius) * (1.0f / SUBPIXELS)) ==
           ceilf((centre + radius) * (1.0f / SUBPIXELS));
}

DEVICE Verdict judge_bounds(const Frame& frame, const ClusterBounds& box, const Matrix& matrix,
                            int2 sample_offset) {
    const Coordinate x = coordinate_over(box, matrix.x), y = coordinate_over(box, matrix.y);
    const Coordinate z = coordinate_over(box, matrix.z), w = coordinate_over(box, matrix.w);
    const Interval behind_near = combine(box, w, -1, z), z_range = range_of(box, z);
    if (combine(box, w, 1, x).high() < 0 || combine(box, w, -1, x).high() < 0 ||
        combine(box, w, 1, y).high() < 0 || combine(box, w, -1, y).high() < 0 ||
        behind_near.high() < 0 || z_range.high() < 0)
        return Verdict::Outside;

    const Interval w_range = range_of(box, w);
    const f32 least_w = w_range.low();
    const Interval device_x = project(box, x, w, least_w), device_y = project(box, y, w, least_w);
    const bool unclipped =
        least_w >= 0x1p-60f && w_range.high() <= 0x1p60f && behind_near.low() >= 0 &&
        z_range.low() >= -0x1p50f * least_w &&
        fabsf(device_x.centre) + device_x.radius <= 0.99f * frame.guard_band[0] &&
        fabsf(device_y.centre) + device_y.radius <= 0.99f * frame.guard_band[1];
    if (!unclipped) return Verdict::Unknown;

    const f32 half_x = frame.half_viewport[0], half_y = frame.half_viewport[1];
    return is_between_samples(device_x, half_x, half_x, sample_offset.x) ||
                   is_between_samples(device_y, -half_y, half_y, sample_offset.y)
               ? Verdict::BetweenSamples
               : Verdict::Unclipped;
}
