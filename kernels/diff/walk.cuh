// Follows a surface along a scan line, from triangle to triangle, to find where it ends.
#pragma once
#include "diff/scan.cuh"

namespace diff {

// Snapping moves an edge by less than this, in pixels, unless it runs nearly along the line.
constexpr f32 SNAP_MARGIN = 1.0f / 64;
// A surface has folded once it has turned back by this much. Less may be rounding.
constexpr f32 FOLD_MARGIN = 1.0f / 1024;
// After this many triangles in one pixel, a surface is taken to end.
constexpr u32 MAX_STEPS = 1024;

enum class Stop {
    Limit, // The surface reaches the limit, in the triangle of `edge`.
    Goal,  // It leads to the triangle that was looked for.
    End,   // It has a border or a fold at `edge`.
    Lost,  // The first triangle is not on the line.
};

struct Walk {
    Stop stop;
    Crossing edge;
    f32 reach; // where `edge` crosses the line

    DEVICE u32 triangle() const { return edge.corner / 3; }
};

// Where an edge crosses. One that does so behind the eye is infinitely far to one side.
DEVICE f32 place_of(const Crossing& edge, f32 before) {
    const float4 at = edge.point();
    if (at.w > 0) return at.x / at.w;
    const f32 infinity = __uint_as_float(0x7f800000);
    return at.x > before * at.w ? infinity : -infinity;
}

// Snapping may cover a centre whose line just misses the triangle. This moves the line into it.
DEVICE void aim_into(const Facet& facet, Scan& scan) {
    const auto y = [&](u32 k) { return facet.points[k].y / facet.points[k].w; };
    const f32 low = fminf(fminf(y(0), y(1)), y(2)), high = fmaxf(fmaxf(y(0), y(1)), y(2));
    const f32 inset = fminf(0.5f * (high - low), SNAP_MARGIN);
    const f32 shift = clamp(0, low + inset, high - inset) / scan.scale.y;
    scan.centre += scan.vertical ? make_float2(shift, 0) : make_float2(0, shift);
}

DEVICE Walk walk(const VisibilityParams& params, Scan scan, u32 triangle, f32 limit,
                 u32 goal = NONE) {
    Walk farthest = {Stop::Lost};
    Facet facet;
    Crossing edge;
#pragma unroll 1
    for (u32 attempt = 0;; attempt++) {
        if (attempt == 2 || !facet.load(params.mesh, scan, triangle)) return farthest;
        if (facet.find_exit(triangle, edge)) break;
        aim_into(facet, scan);
    }
    farthest = {Stop::End, edge, place_of(edge, 0)};
    for (u32 step = 0; step < MAX_STEPS && farthest.reach < limit; step++) {
        u32 corner;
        const u32 vertex = vertex_beyond(params, edge.corner, corner);
        if (vertex == NONE) return farthest;
        if (corner / 3 == goal) return {Stop::Goal};
        // The new vertex replaces the end on its own side, whose corner is then the opposite one.
        const float4 point = scan.point(params.mesh, vertex);
        const u32 replaced = point.y > 0 ? edge.upper_vertex : edge.lower_vertex;
        const u32 first = corner - corner % 3, next = first + (corner + 1) % 3;
        edge.corner = params.mesh.faces.indices[next] == replaced ? next : first + (corner + 2) % 3;
        if (point.y > 0)
            edge.upper_vertex = vertex, edge.upper = point;
        else
            edge.lower_vertex = vertex, edge.lower = point;
        // A triangle with a vertex that is not finite was not drawn.
        if (!is_finite(point)) return farthest;
        const f32 place = place_of(edge, farthest.reach);
        if (!(place > farthest.reach - FOLD_MARGIN)) return farthest;
        if (place > farthest.reach) farthest = {Stop::End, edge, place};
    }
    if (farthest.reach >= limit) farthest.stop = Stop::Limit;
    return farthest;
}

} // namespace diff
