// What a box's bounds prove about the triangles inside it. Every bound allows for the rounding of
// the transform and for its own, and a bound that is not a number proves nothing.
#pragma once
#include "hybrid/sample_views.cuh"

enum class Verdict {
    Outside,        // beyond one side of the view
    BetweenSamples, // in the view, but over no sample
    Unclipped,      // every vertex is inside and projectable, with w from 2^-60 to 2^60
    Unknown,
    Hidden, // behind what is drawn already, which only a depth pyramid can show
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

// The first sample that a triangle within `device` may cover, and the one after the last.
DEVICE float2 sample_range(Interval device, f32 scale, f32 half_viewport, i32 sample_offset) {
    // Within the guard band, snapping and the roundings here come to under three sub-pixels.
    const f32 centre = fmaf(device.centre, scale, half_viewport) - sample_offset;
    const f32 radius = fmaf(device.radius, half_viewport, 3.0f);
    return make_float2(ceilf((centre - radius) * (1.0f / SUBPIXELS)),
                       ceilf((centre + radius) * (1.0f / SUBPIXELS)));
}

// Where a box lands in a view. Unless it is Unclipped, that may be anywhere.
struct BoxFootprint {
    Verdict verdict;
    Box samples; // those of the image that may be covered
    i32 nearest; // the bits of a depth above 0 that no fragment exceeds
};

DEVICE BoxFootprint footprint_of(const Frame& frame, const ClusterBounds& box, const Matrix& matrix,
                                 int2 sample_offset, const SampleSpread& spread = {}) {
    const auto anywhere = [&](Verdict verdict) {
        return BoxFootprint{verdict, image_box(frame), __float_as_int(1.0f)};
    };
    const Coordinate x = coordinate_over(box, matrix.x), y = coordinate_over(box, matrix.y);
    const Coordinate z = coordinate_over(box, matrix.z), w = coordinate_over(box, matrix.w);
    const Interval behind_near = combine(box, w, -1, z), z_range = range_of(box, z);
    if (combine(box, w, 1, x).high() < 0 || combine(box, w, -1, x).high() < 0 ||
        combine(box, w, 1, y).high() < 0 || combine(box, w, -1, y).high() < 0 ||
        behind_near.high() < 0 || z_range.high() < 0)
        return anywhere(Verdict::Outside);

    const Interval w_range = range_of(box, w);
    const f32 least_w = w_range.low();
    const Interval device_x = project(box, x, w, least_w), device_y = project(box, y, w, least_w);
    const bool unclipped =
        least_w >= 0x1p-60f && w_range.high() <= 0x1p60f && behind_near.low() >= 0 &&
        z_range.low() >= -0x1p50f * least_w &&
        fabsf(device_x.centre) + device_x.radius <= 0.99f * frame.guard_band[0] &&
        fabsf(device_y.centre) + device_y.radius <= 0.99f * frame.guard_band[1];
    if (!unclipped) return anywhere(Verdict::Unknown);

    const f32 half_x = frame.half_viewport[0], half_y = frame.half_viewport[1];
    float2 columns = sample_range(device_x, half_x, half_x, sample_offset.x);
    float2 rows = sample_range(device_y, -half_y, half_y, sample_offset.y);
    bool holds_sample = columns.x != columns.y && rows.x != rows.y;
#pragma unroll 1
    for (u32 sample = 1; sample < sample_count(spread); sample++) {
        const i32* step = spread.steps[sample];
        const float2 across = sample_range(device_x, half_x, half_x, sample_offset.x + step[0]);
        const float2 down = sample_range(device_y, -half_y, half_y, sample_offset.y + step[1]);
        holds_sample |= across.x != across.y && down.x != down.y;
        columns = {fminf(columns.x, across.x), fmaxf(columns.y, across.y)};
        rows = {fminf(rows.x, down.x), fmaxf(rows.y, down.y)};
    }
    if (!holds_sample) return anywhere(Verdict::BetweenSamples);

    // Rule 5 keeps a fragment within its corners' depths, each rounded twice more by rule 3.
    const f32 high = project(box, z, w, least_w).high(), depth = high < 0 ? 0 : high;
    const Box samples = {i32(columns.x), i32(rows.x), i32(columns.y), i32(rows.y)};
    return {Verdict::Unclipped, samples.within(image_box(frame)),
            __float_as_int(fminf(fmaf(depth, 1 + RELATIVE_ERROR, 0x1p-120f), 1.0f))};
}

DEVICE Verdict judge_bounds(const Frame& frame, const ClusterBounds& box, const Matrix& matrix,
                            int2 sample_offset, const SampleSpread& spread = {}) {
    return footprint_of(frame, box, matrix, sample_offset, spread).verdict;
}
