// Takes the gradients of `rast` and `rast_db` to x, y and w of the positions. A thread is a pixel.
#include "diff/barycentrics.cuh"
#include "diff/sums.cuh"

namespace diff {

// The gradient of each corner, with that of w as its z.
DEVICE void differentiate(const Barycentrics& at, float2 grad_uv, float4 grad_db,
                          float4 (&grad_corners)[3]) {
    const float2 scale = at.pixel_size * at.inverse;
    const float2 slope_u = make_float2(grad_db.x, grad_db.y) * scale;
    const float2 slope_v = make_float2(grad_db.z, grad_db.w) * scale;
    const float2 total_slope = {at.total.x, at.total.y};
    const float3 own_u = {slope_u.x, slope_u.y,
                          (grad_uv.x - dot(slope_u, total_slope)) * at.inverse};
    const float3 own_v = {slope_v.x, slope_v.y,
                          (grad_uv.y - dot(slope_v, total_slope)) * at.inverse};
    float3 through_total = mad(own_u, -at.u, own_v * -at.v);
    through_total.z -= dot(grad_db, at.derivatives()) * at.inverse;
    const float3 grad_lines[3] = {own_u + through_total, own_v + through_total, through_total};
#pragma unroll
    for (u32 k = 0; k < 3; k++) {
        const u32 next = (k + 1) % 3, last = (k + 2) % 3;
        const float3 grad = cross(xyw(at.corners[next]), grad_lines[last]) +
                            cross(grad_lines[next], xyw(at.corners[last]));
        const float4 moved = seen_from_gradient(at.centre, {grad.x, grad.y, 0, grad.z});
        grad_corners[k] = extend(xyw(moved), 0);
    }
}

DEVICE void scatter(const BarycentricsParams& params, u32 index) {
    const Faces& faces = params.mesh.faces;
    const u32 triangle = index < params.stack.pixels ? u32(params.keys[index]) - 1 : NONE;
    float4 grad = {}, grad_db = {};
    if (triangle != NONE && params.rast.length) grad = params.rast[index];
    if (triangle != NONE && params.rast_db.length) grad_db = params.rast_db[index];
    u32 vertices[3];
    const bool active = find_vertices(faces, triangle, vertices) &&
                        (grad.x != 0 || grad.y != 0 || !is_zero(grad_db));
    if (!votes(active)) return;

    const Pixel pixel = pixel_at(params.stack, index);
    float4 grad_corners[3] = {};
    if (active) {
        const Barycentrics at(params, pixel, vertices);
        differentiate(at, {grad.x, grad.y}, grad_db, grad_corners);
        // A triangle that overflows the arithmetic sends nothing. A NaN from the loss goes on.
        if (!is_finite(grad_corners[0] + grad_corners[1] + grad_corners[2]) &&
            is_finite(grad_db + make_float4(grad.x, grad.y, 0, 0)))
            grad_corners[0] = grad_corners[1] = grad_corners[2] = {};
    }
    const Runs runs(triangle, active, pixel.x == 0);
#pragma unroll
    for (u32 k = 0; k < 3; k++) {
        const float4 sum = runs.sum(grad_corners[k], 3);
        if (runs.leads)
            add(params.grad_positions, 4 * in_view(faces, pixel.view, vertices[k]), 4,
                {sum.x, sum.y, 0, sum.z});
    }
}

} // namespace diff

EACH_THREAD(BarycentricsParams, scatter)
