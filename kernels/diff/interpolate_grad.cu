// Takes the gradients of interpolated values and derivatives to the attributes, to u and v, and to
// `rast_db`. A thread is a pixel.
#include "diff/interpolate.cuh"
#include "diff/sums.cuh"

namespace diff {

DEVICE float2 grad_derivatives(const InterpolateParams& params, u32 pixel, u32 place) {
    return vector_at<float2>(params.out_da, u64(pixel) * derived_count(params) + place);
}

// Adds what the derivatives of the channels from `first` send to the three corners.
DEVICE void add_through_derivatives(const InterpolateParams& params, u32 pixel, u32 first,
                                    u32 count, float4 (&terms)[3]) {
    const float4 rast_db = params.rast_db[pixel];
    const u32 end = params.listed_count ? params.listed_count : first + count;
#pragma unroll 1
    for (u32 place = params.listed_count ? 0 : first; place < end; place++) {
        const u32 component = derived_channel(params, place) - first;
        const auto alone = [&](f32 value) {
            return make_float4(component == 0 ? value : 0, component == 1 ? value : 0,
                               component == 2 ? value : 0, component == 3 ? value : 0);
        };
        const float2 grad = grad_derivatives(params, pixel, place);
        const f32 by_u = dot(grad, {rast_db.x, rast_db.y}),
                  by_v = dot(grad, {rast_db.z, rast_db.w});
        terms[0] += alone(by_u);
        terms[1] += alone(by_v);
        terms[2] -= alone(by_u + by_v);
    }
}

DEVICE float4 grad_rast_db(const InterpolateParams& params, u32 pixel, const u64 (&rows)[3]) {
    float4 sum = {};
#pragma unroll 2
    for (u32 place = 0; place < derived_count(params); place++) {
        const float2 grad = grad_derivatives(params, pixel, place);
        const float2 by = slopes_of(params, rows, derived_channel(params, place));
        sum += make_float4(grad.x * by.x, grad.y * by.x, grad.x * by.y, grad.y * by.y);
    }
    return sum;
}

// Adds to the attributes' gradient, and returns that of `rast`.
DEVICE float4 scatter(const InterpolateParams& params, u32 pixel, float4 rast, bool covered,
                      const u64 (&rows)[3]) {
    const Runs runs(triangle_of(rast), covered, pixel_at(params.stack, pixel).x == 0);
    float4 grad_rast = {};
    each_group(params.channels, [&](u32 first, u32 count) {
        float4 grad = {};
        if (covered && params.out.length) {
            grad = load(params.out, u64(pixel) * params.channels + first, count);
            const auto at = [&](u32 k) { return load(params.attributes, rows[k] + first, count); };
            const float4 third = at(2);
            grad_rast.x += dot(grad, at(0) - third);
            grad_rast.y += dot(grad, at(1) - third);
        }
        if (!params.grad_attributes.values.length) return;
        float4 terms[3] = {grad * rast.x, grad * rast.y, grad * (1 - rast.x - rast.y)};
        if (covered && params.out_da.length)
            add_through_derivatives(params, pixel, first, count, terms);
#pragma unroll
        for (u32 k = 0; k < 3; k++) {
            const float4 sum = runs.sum(terms[k], count);
            if (runs.leads) add(params.grad_attributes, rows[k] + first, count, sum);
        }
    });
    return grad_rast;
}

DEVICE void differentiate(const InterpolateParams& params, u32 pixel) {
    const bool exists = pixel < params.stack.pixels;
    const float4 rast = exists ? params.rast[pixel] : float4{};
    u64 rows[3];
    const bool covered = find_rows(params, pixel, triangle_of(rast), rows);
    const float4 grad_rast =
        votes(covered) ? scatter(params, pixel, rast, covered, rows) : float4{};
    if (exists && params.grad_rast.length) params.grad_rast[pixel] = grad_rast;
    if (exists && params.grad_rast_db.length)
        params.grad_rast_db[pixel] = covered ? grad_rast_db(params, pixel, rows) : float4{};
}

} // namespace diff

EACH_THREAD(InterpolateParams, differentiate)
