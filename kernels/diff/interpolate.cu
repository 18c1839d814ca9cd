// Interpolates attributes and their derivatives on the screen. A thread is a pixel.
#include "diff/interpolate.cuh"

namespace diff {

DEVICE void interpolate(const InterpolateParams& params, u32 pixel) {
    if (pixel >= params.stack.pixels) return;
    const float4 rast = params.rast[pixel];
    u64 rows[3];
    const bool covered = find_rows(params, pixel, triangle_of(rast), rows);
    const u32 derived = derived_count(params);
    const float4 rast_db = covered && derived ? params.rast_db[pixel] : float4{};

    each_group(params.channels, [&](u32 first, u32 count) {
        float4 value = {};
        if (covered) {
            const auto at = [&](u32 k) { return load(params.attributes, rows[k] + first, count); };
            // As differences, so that equal corners give exactly their value.
            const float4 third = at(2);
            value = scaled_sum(at(0) - third, rast.x, scaled_sum(at(1) - third, rast.y, third));
        }
        store(params.out, u64(pixel) * params.channels + first, count, value);
    });
#pragma unroll 2
    for (u32 place = 0; place < derived; place++) {
        const float2 by =
            covered ? slopes_of(params, rows, derived_channel(params, place)) : float2{};
        vector_at<float2>(params.out_da, u64(pixel) * derived + place) = {
            fmaf(by.x, rast_db.x, by.y * rast_db.z), fmaf(by.x, rast_db.y, by.y * rast_db.w)};
    }
}

} // namespace diff

EACH_THREAD(InterpolateParams, interpolate)
