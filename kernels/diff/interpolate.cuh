// What interpolation and its gradient share.
#pragma once
#include "diff/channels.cuh"
#include "diff/mesh.cuh"

namespace diff {

// Where the attributes of a triangle's corners start. Returns false if it has none.
DEVICE bool find_rows(const InterpolateParams& params, u32 pixel, u32 triangle, u64 (&rows)[3]) {
    u32 vertices[3];
    if (!find_vertices(params.faces, triangle, vertices)) return false;
    const u32 view = pixel_at(params.stack, pixel).view;
#pragma unroll
    for (u32 k = 0; k < 3; k++)
        rows[k] = in_view(params.faces, view, vertices[k]) * params.channels;
    return true;
}

// The number of channels that have derivatives.
DEVICE u32 derived_count(const InterpolateParams& params) {
    if (!params.out_da.length) return 0;
    return params.listed_count ? params.listed_count : params.channels;
}

DEVICE u32 derived_channel(const InterpolateParams& params, u32 place) {
    return params.listed_count ? params.listed[place] : place;
}

// A channel's derivatives by u and by v.
DEVICE float2 slopes_of(const InterpolateParams& params, const u64 (&rows)[3], u32 channel) {
    const f32 third = params.attributes[rows[2] + channel];
    return {params.attributes[rows[0] + channel] - third,
            params.attributes[rows[1] + channel] - third};
}

} // namespace diff
