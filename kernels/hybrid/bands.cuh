// Long, thin triangles, each drawn by a whole warp. A lane takes a band of its rows, which is small
// enough for spans.cuh where the whole box is not.
#pragma once
#include "common/bits.cuh"
#include "hybrid/sample_views.cuh"
#include "hybrid/spans.cuh"

// Some rows of a triangle's box from `y0` on, cut to the columns that it may cover there. A margin
// of a pixel or more allows for rounding and for every sample's shift.
DEVICE Box band_of(const Triangle& t, i32 y0, i32 rows) {
    const i32 top = (y0 - 1) * SUBPIXELS, bottom = (y0 + rows) * SUBPIXELS;
    i32 left = 1 << 30, right = -left;
#pragma unroll
    for (u32 from = 0; from < 3; from++) {
        const u32 to = (from + 1) % 3;
        const i32 first = max(min(t.y[from], t.y[to]), top);
        const i32 last = min(max(t.y[from], t.y[to]), bottom);
        if (first >= last) continue;
        const f32 slope = __fdividef(t.x[to] - t.x[from], t.y[to] - t.y[from]);
        const i32 start = fmaf(first - t.y[from], slope, t.x[from]);
        const i32 end = fmaf(last - t.y[from], slope, t.x[from]);
        left = min(left, min(start, end));
        right = max(right, max(start, end));
    }
    return Box{(left >> SUBPIXEL_BITS) - 2, y0, (right >> SUBPIXEL_BITS) + 3, y0 + rows}.within(
        box_of(t));
}

// Draws every sample of sliver `index`, a band for each lane. Returns false if it is too long even
// for that.
DEVICE bool draw_in_bands(const HybridParams& params, u32 index, SpanMemory& memory) {
    const Box box = box_of(params.triangles[index]);
    const i32 rows = divide_up(box.height(), 32);
    const Box band = band_of(params.triangles[index], box.y0 + lane_index() * rows, rows);
    if (any_lane(!band.is_empty() && !suits_spans(params.triangles[index], band))) return false;
#pragma unroll 1
    for (u32 sample = 0; sample < sample_count(spread_of(params)); sample++) {
        const Triangle own = for_sample(params, params.triangles[index], sample);
        draw_spans(params, own, band.within(box_of(own)), memory);
    }
    return true;
}
