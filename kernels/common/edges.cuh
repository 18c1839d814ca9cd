// Exact edge functions: section 4 of docs/reference/rasterization.md.
#pragma once
#include "common/triangle.cuh"

// A triangle's edges over a grid of samples or of cells, measured from one of them. Each function
// is divided by the grid's pitch and rounded down, which keeps its sign and makes it fit 32 bits: a
// step is at most 2^23 + 2 and the value is clamped to 2^30, so it holds for 127 steps in all.
struct Edges {
    i32 value[3], step_x[3], step_y[3];

    DEVICE i32 at(u32 edge, i32 dx, i32 dy) const {
        return value[edge] + step_x[edge] * dx + step_y[edge] * dy;
    }
    DEVICE bool contain(i32 dx, i32 dy) const {
        return (at(0, dx, dy) | at(1, dx, dy) | at(2, dx, dy)) >= 0;
    }
    DEVICE Edges moved(i32 dx, i32 dy) const {
        Edges result = *this;
#pragma unroll
        for (u32 edge = 0; edge < 3; edge++)
            result.value[edge] = at(edge, dx, dy);
        return result;
    }
    // Edges that contain a sample if a box of this size that starts there may be touched.
    DEVICE Edges widened(i32 width, i32 height) const {
        Edges result = *this;
#pragma unroll
        for (u32 edge = 0; edge < 3; edge++)
            result.value[edge] +=
                max(step_x[edge], 0) * (width - 1) + max(step_y[edge], 0) * (height - 1);
        return result;
    }
    // Edges that contain a sample if a box of this size that starts there is wholly covered.
    DEVICE Edges narrowed(i32 width, i32 height) const {
        return widened(2 - width, 2 - height).moved(width - 1, height - 1);
    }
};

// The top-left rule: 0 for a left edge (step_x > 0) or a top edge (step_x = 0 and step_y > 0), and
// -1 for any other, so that its function is at least 0 exactly where it covers.
DEVICE i32 fill_bias(i32 step_x, i32 step_y) {
    return (step_x + ((step_y - 1) >> 31)) >> 31;
}

// Edges over cells of side 2^shift, from the cell that starts at pixel (x, y). They contain each
// cell in which a sample may be covered; with a shift of 0 and one sample, exactly the covered
// ones.
DEVICE Edges edges_from(const Triangle& triangle, i32 x, i32 y, i32 shift = 0,
                        const SampleSpread& spread = {}) {
    const i32 *corner_x = triangle.x, *corner_y = triangle.y;
    constexpr i64 LIMIT = 1 << 30;
    const i32 last = ((1 << shift) - 1) * SUBPIXELS;
    // The outermost sample of a cell, in the direction in which a function grows.
    const auto outermost = [&](i32 step, u32 axis) {
        return step > 0 ? last + spread.most[axis] : spread.least[axis];
    };
    Edges edges;
#pragma unroll
    for (u32 from = 0; from < 3; from++) {
        const u32 to = (from + 1) % 3;
        const i32 step_x = corner_y[from] - corner_y[to], step_y = corner_x[to] - corner_x[from];
        const i32 dx = x * SUBPIXELS + outermost(step_x, 0) - corner_x[from];
        const i32 dy = y * SUBPIXELS + outermost(step_y, 1) - corner_y[from];
        const i64 value = i64(step_x) * dx + i64(step_y) * dy + fill_bias(step_x, step_y);
        edges.value[from] = min(max(value >> (SUBPIXEL_BITS + shift), -LIMIT), LIMIT);
        edges.step_x[from] = step_x;
        edges.step_y[from] = step_y;
    }
    return edges;
}
