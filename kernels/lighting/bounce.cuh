// The light that reaches a point from other surfaces, by the surfels about it.
#pragma once
#include "lighting/surfel_rays.cuh"

namespace lighting {

// A weighted sum of the light of surfels.
struct NearbyLight {
    float3 radiance, gathered;
    f32 hit_share, weight;

    DEVICE void add(const SurfelLight& light, f32 share) {
        radiance = mad(xyz(light.radiance), share, radiance);
        gathered = mad(xyz(light.gathered), share, gathered);
        hit_share = fmaf(light.hit_share, share, hit_share);
        weight += share;
    }

    DEVICE NearbyLight scaled(f32 by) const {
        return {radiance * by, gathered * by, hit_share * by, weight * by};
    }

    DEVICE NearbyLight mean() const { return scaled(weight > 0 ? 1 / weight : 0); }

    // The mean radiance of the surfaces in sight. Any that the grid is too coarse to show are taken
    // to be like the point's own.
    DEVICE float3 of_neighbors() const {
        constexpr f32 UNSEEN = 0.01f;
        return mad(radiance, UNSEEN, gathered) / (hit_share + UNSEEN);
    }

    // The irradiance over pi, where the shadow maps find a share of the hemisphere `blocked`. They
    // are finer than the grid, so what they add or take away is close by. A lamp is not.
    DEVICE float3 diffuse(f32 blocked) const {
        const float3 all = of_neighbors();
        const float3 close = {fminf(all.x, 2 * radiance.x), fminf(all.y, 2 * radiance.y),
                              fminf(all.z, 2 * radiance.z)};
        return at_least(mad(close, blocked - hit_share, gathered), 0);
    }
};

// Over the surfels within a cell and a half that face as `receiver` does.
DEVICE NearbyLight sum_nearby(const Bounce& bounce, const SurfelGrid& grid,
                              const Receiver& receiver) {
    const float3 at = in_cells(grid, receiver.position);
    const f32 normal[3] = {receiver.normal.x, receiver.normal.y, receiver.normal.z};
    const u32 left = __float2int_rd(at.x - 1), top = __float2int_rd(at.y - 1),
              front = __float2int_rd(at.z - 1);
    NearbyLight sum = {};
#pragma unroll 1
    for (u32 step = 0; step < 27; step++) {
        const u32 x = left + step % 3, y = top + step / 3 % 3, z = front + step / 9;
        if (x >= grid.size[0] || y >= grid.size[1] || z >= grid.size[2]) continue;
        const u32 cell = cell_index(grid, x, y, z);
        if (grid.clearance[cell]) continue;
#pragma unroll
        for (u32 axis = 0; axis < 3; axis++) {
            const u32 number = grid.faces[face_index(cell, axis, normal[axis])];
            if (!number) continue;
            const Surfel& surfel = bounce.surfels[number - 1];
            const float3 offset = (xyz(surfel.position) - receiver.position) * grid.inverse_cell;
            const f32 near = __saturatef(fmaf(dot(offset, offset), -1 / 2.25f, 1));
            const f32 alike = __saturatef(fmaf(dot(xyz(surfel.normal), receiver.normal), 2, -1));
            sum.add(bounce.light[number - 1], near * near * alike * alike);
        }
    }
    return sum;
}

// Its weight is 1, or 0 if no surfel is near. The finer grid fades out over its last cells.
DEVICE NearbyLight light_nearby(const Bounce& bounce, const Receiver& receiver) {
    const f32 fine =
        bounce.grid_count > 1 ? __saturatef(depth_in(bounce.grids[0], receiver.position) / 6) : 1;
    NearbyLight sum = {};
#pragma unroll 1
    for (u32 grid = 0; grid < bounce.grid_count; grid++) {
        const f32 share = grid ? 1 - fine : fine;
        if (!(share > 0)) continue;
        const NearbyLight more =
            sum_nearby(bounce, bounce.grids[grid], receiver).mean().scaled(share);
        sum = {sum.radiance + more.radiance, sum.gathered + more.gathered,
               sum.hit_share + more.hit_share, sum.weight + more.weight};
    }
    return sum.mean();
}

// The same for any point. One on something too thin to have surfels sends its own rays.
DEVICE NearbyLight bounced_light(const Bounce& bounce, const Receiver& receiver) {
    NearbyLight light = light_nearby(bounce, receiver);
    if (!(light.weight > 0))
        light.add(gather(bounce, receiver, 2 * bounce.glossy_rays, 1u << 31), 1);
    return light;
}

} // namespace lighting
