// Triangles along the line from one pixel's centre to a neighbour's.
#pragma once
#include "diff/mesh.cuh"
#include "diff/sums.cuh"

namespace diff {

// A vertex that is on the line but for rounding counts as above it. This is in pixels.
constexpr f32 LIFT = 0x1p-17f;

// Homogeneous coordinates in which that line runs from (0, 0) to (1, 0), and the unit is a pixel.
struct Scan {
    u32 view;
    bool vertical;
    float2 centre;
    float2 scale; // along the line and across it
    f32 depth;    // what z/w is measured from
    // Whether a vertex behind the eye is taken to be at x/w and y/w, as `antialias` defines it.
    bool mirrors = false;

    DEVICE Scan(const Stack& stack, u32 index, bool vertical, bool backward, f32 depth = 0)
        : vertical(vertical), depth(depth) {
        const Pixel pixel = pixel_at(stack, index);
        view = pixel.view;
        centre = centre_of(stack, pixel);
        scale = {(backward ? -0.5f : 0.5f) * (vertical ? stack.height : stack.width),
                 0.5f * (vertical ? stack.width : stack.height)};
    }

    DEVICE float4 point(const Mesh& mesh, u32 vertex) const {
        float4 p = seen_from(centre, position_of(mesh, view, vertex));
        if (mirrors && p.w < 0) p *= -1;
        return {(vertical ? p.y : p.x) * scale.x, fmaf(vertical ? p.x : p.y, scale.y, LIFT * p.w),
                fmaf(-depth, p.w, p.z), p.w};
    }

    // Adds to a vertex's gradient, given the `slope` of some quantity by its `point`, and the
    // gradient of that quantity. A slope that has overflowed adds nothing.
    DEVICE void add_gradient(const VisibilityParams& params, u32 vertex, float4 slope,
                             f32 grad) const {
        if (mirrors && position_of(params.mesh, view, vertex).w < 0) grad = -grad;
        const f32 along = slope.x * scale.x, across = slope.y * scale.y;
        slope = seen_from_gradient(centre, {vertical ? across : along, vertical ? along : across,
                                            slope.z, slope.w - depth * slope.z});
        if (is_finite(slope))
            add(params.grad_positions, 4 * in_view(params.mesh.faces, view, vertex), 4,
                slope * grad);
    }
};

// An edge that crosses the line, from a point above it to one on or below it.
struct Crossing {
    u32 corner; // the one opposite
    u32 upper_vertex, lower_vertex;
    float4 upper, lower;

    DEVICE f32 lower_weight() const { return upper.y / (upper.y - lower.y); }
    DEVICE float4 point() const { return scaled_sum(lower - upper, lower_weight(), upper); }
    // The edge as a line whose function grows along the scan.
    DEVICE float3 line() const { return cross(xyw(upper), xyw(lower)); }

    // Adds to the edge's vertices, given the gradient of the crossing's motion along `direction`.
    DEVICE void add_gradient(const VisibilityParams& params, const Scan& scan, float2 direction,
                             f32 grad) const {
        const float4 at = point();
        const float4 slope =
            make_float4(direction.x, direction.y, 0, -direction.x * at.x / at.w) / at.w;
        scan.add_gradient(params, upper_vertex, slope * (1 - lower_weight()), grad);
        scan.add_gradient(params, lower_vertex, slope * lower_weight(), grad);
    }
};

struct Facet {
    u32 vertices[3];
    float4 points[3];

    DEVICE bool load(const Mesh& mesh, const Scan& scan, u32 triangle) {
        if (!find_vertices(mesh.faces, triangle, vertices)) return false;
#pragma unroll
        for (u32 k = 0; k < 3; k++)
            points[k] = scan.point(mesh, vertices[k]);
        return true;
    }

    // Positive if it runs counter-clockwise.
    DEVICE f32 orientation() const {
        return dot(xyw(points[0]), cross(xyw(points[1] - points[0]), xyw(points[2] - points[0])));
    }

    // The edge by which the line leaves it. Returns false if the line misses it.
    DEVICE bool find_exit(u32 triangle, Crossing& exit) const {
        const bool leaves_upward = orientation() > 0;
        bool found = false;
#pragma unroll
        for (u32 k = 0; k < 3; k++) {
            const u32 from = (k + 1) % 3, to = (k + 2) % 3;
            const bool from_above = points[from].y > 0, to_above = points[to].y > 0;
            if (from_above == to_above || to_above != leaves_upward) continue;
            found = true;
            exit = to_above ? Crossing{3 * triangle + k, vertices[to], vertices[from], points[to],
                                       points[from]}
                            : Crossing{3 * triangle + k, vertices[from], vertices[to], points[from],
                                       points[to]};
        }
        return found;
    }
};

// The vertex at the far side of the edge opposite `corner`, or NONE. `beyond` becomes its corner.
DEVICE u32 vertex_beyond(const VisibilityParams& params, u32 corner, u32& beyond) {
    const Faces& faces = params.mesh.faces;
    beyond = params.neighbors[corner];
    const u32 vertex = beyond < faces.indices.length ? faces.indices[beyond] : NONE;
    return vertex < faces.vertices ? vertex : NONE;
}

// The index of the pixel to the right of one, or above it. It is NONE at the image's border.
DEVICE u32 next_pixel(const Stack& stack, u32 index, bool vertical) {
    const Pixel pixel = pixel_at(stack, index);
    if (vertical) return pixel.y + 1 < stack.height ? index + stack.width : NONE;
    return pixel.x + 1 < stack.width ? index + 1 : NONE;
}

} // namespace diff
