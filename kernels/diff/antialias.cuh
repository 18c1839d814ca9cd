// The antialiasing of Laine et al., "Modular Primitives for High-Performance Differentiable
// Rendering" (2020).
//
// A pair is a pixel and the one to its right or above it. Its blend is ½ less the place of the
// silhouette between their centres. The pixel that holds the silhouette,
// which is the first if the blend is positive, gains the blend times (second colour - first
// colour).
#pragma once
#include "diff/scan.cuh"

namespace diff {

// The edge by which the nearer triangle of a pair ends on the way to the other pixel.
struct PairEdge {
    bool from_second;
    Scan scan;
    Crossing exit;
    bool exists;

    static DEVICE bool is_second_nearer(float4 first, float4 second) {
        return triangle_of(first) == NONE || (triangle_of(second) != NONE && !(first.z < second.z));
    }

    DEVICE PairEdge(const VisibilityParams& params, u32 first, u32 second, bool vertical)
        : from_second(is_second_nearer(params.rast[first], params.rast[second])),
          scan(params.stack, from_second ? second : first, vertical, from_second) {
        scan.mirrors = true;
        const u32 triangle = triangle_of(params.rast[from_second ? second : first]);
        Facet facet;
        exists = facet.load(params.mesh, scan, triangle) && facet.find_exit(triangle, exit);
    }
};

// A blend in 16 bits: its sign times 1 more than its size in these steps. So 0 means that there is
// no silhouette, while one that lies exactly between the pixels still has a gradient.
constexpr i32 BLEND_STEPS = 32766;

DEVICE i32 encode_blend(f32 blend) {
    const i32 size = 1 + __float2int_rn(fabsf(blend) * (2 * BLEND_STEPS));
    return blend < 0 ? -size : size;
}

DEVICE f32 size_of_blend(i32 code) {
    return (abs(code) - 1) * (0.5f / BLEND_STEPS);
}

// The codes of the pairs that a pixel is in. A pixel at a border has 0 for the pair past it, so the
// pixels before the first of a row or image need no test.
struct Blends {
    i32 right, above, left, below;

    DEVICE Blends(const VisibilityParams& params, u32 pixel) {
        const u32 own = params.blends[pixel], width = params.stack.width;
        right = short(own);
        above = i32(own) >> 16;
        left = pixel ? short(params.blends[pixel - 1]) : 0;
        below = pixel >= width ? i32(params.blends[pixel - width]) >> 16 : 0;
    }

    // Calls `visit(other pixel, size of the blend, whether this pixel gains)` for each silhouette.
    template <typename Visit>
    DEVICE void each(u32 pixel, u32 width, Visit visit) const {
        if (right) visit(pixel + 1, size_of_blend(right), right > 0);
        if (above) visit(pixel + width, size_of_blend(above), above > 0);
        if (left) visit(pixel - 1, size_of_blend(left), left < 0);
        if (below) visit(pixel - width, size_of_blend(below), below < 0);
    }
};

} // namespace diff
