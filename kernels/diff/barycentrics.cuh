// Perspective-correct weights from unclipped corners, after Olano and Greer, "Triangle Scan
// Conversion using 2D Homogeneous Coordinates" (1997).
#pragma once
#include "diff/channels.cuh"
#include "diff/mesh.cuh"

namespace diff {

struct Barycentrics {
    float2 centre;
    float4 corners[3]; // seen from the centre
    float3 lines[3];   // of the edge opposite each corner: z is its weight times a common factor
    float3 total;      // of the lines
    f32 inverse;       // of that factor, or 0 for a triangle without area
    f32 u, v;
    float2 pixel_size;

    DEVICE Barycentrics(const BarycentricsParams& params, Pixel pixel, const u32 (&vertices)[3]) {
        centre = centre_of(params.stack, pixel);
        pixel_size = {params.stack.pixel_size[0], params.stack.pixel_size[1]};
#pragma unroll
        for (u32 k = 0; k < 3; k++)
            corners[k] = seen_from(centre, position_of(params.mesh, pixel.view, vertices[k]));
#pragma unroll
        for (u32 k = 0; k < 3; k++)
            lines[k] = cross(xyw(corners[(k + 1) % 3]), xyw(corners[(k + 2) % 3]));
        total = lines[0] + lines[1] + lines[2];
        inverse = 1 / total.z;
        if (!isfinite(inverse)) inverse = 0;
        // Snapping can cover a centre that is just outside the triangle.
        u = __saturatef(lines[0].z * inverse);
        v = __saturatef(lines[1].z * inverse);
        if (u + v > 1) u /= u + v, v = 1 - u;
    }

    // Of u along x and y, then of v, for a step of one pixel.
    DEVICE float4 derivatives() const {
        const f32 along_x = pixel_size.x * inverse, along_y = pixel_size.y * inverse;
        const float4 found = {
            fmaf(-u, total.x, lines[0].x) * along_x, fmaf(-u, total.y, lines[0].y) * along_y,
            fmaf(-v, total.x, lines[1].x) * along_x, fmaf(-v, total.y, lines[1].y) * along_y};
        return is_finite(found) ? found : float4{};
    }
};

} // namespace diff
