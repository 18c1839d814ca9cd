// Multisampling. A camera's samples are views of the frame that follow each other, and differ only
// by a shift of under a pixel. So a part draws just the first of them, and each stage serves the
// others from the same clusters, corners, depth plane and lists.
#pragma once
#include "common/triangle.cuh"

// Whether a kernel can serve several samples. Those of plain frames cannot, and do not pay for it.
#ifndef MULTISAMPLE
#define MULTISAMPLE 0
#endif

__device__ const SampleSpread ONE_SAMPLE = {};

DEVICE const SampleSpread& spread_of(const HybridParams& params) {
    CHECK(MULTISAMPLE || params.spread.shift == 0);
    return MULTISAMPLE ? params.spread : ONE_SAMPLE;
}

DEVICE u32 sample_count(const SampleSpread& spread) {
    return 1 << spread.shift;
}

// The frame's view of the first sample of the part's view `place`.
DEVICE u32 view_at(const HybridParams& params, u32 place) {
    return params.part.first_view + (place << spread_of(params).shift);
}

// The inverse, for a view of any sample.
DEVICE u32 place_of(const HybridParams& params, u32 view) {
    return (view - params.part.first_view) >> spread_of(params).shift;
}

// Moves the corners from the first sample to `sample`. The box stays that of all samples.
DEVICE Triangle moved_to_sample(const SampleSpread& spread, Triangle triangle, u32 sample) {
#pragma unroll
    for (u32 i = 0; i < 3; i++) {
        triangle.x[i] -= spread.steps[sample][0];
        triangle.y[i] -= spread.steps[sample][1];
    }
    triangle.origin.view += sample;
    return triangle;
}

// The same with the box of that sample alone, which may be empty.
DEVICE Triangle for_sample(const HybridParams& params, const Triangle& shared, u32 sample) {
    if (!spread_of(params).shift) return shared;
    Triangle own = moved_to_sample(spread_of(params), shared, sample);
    const Vertex v[3] = {{own.x[0], own.y[0]}, {own.x[1], own.y[1]}, {own.x[2], own.y[2]}};
    const Box box = sample_box(v).within(box_of(shared));
    own.box_start = box.x0 | box.y0 << 16;
    own.box_end = box.x1 | box.y1 << 16;
    return own;
}
