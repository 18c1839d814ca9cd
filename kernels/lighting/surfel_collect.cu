// Makes surfels of what the views through a grid's slabs show from one side.
//
// Reads:  raw_depths, normals, albedos, emissions.
// Writes: one face of every cell; surfels, in any order; count.
// A thread takes one pixel, which is one cell. If `surfels` is too short, `count` says so.
#include "common/each_thread.cuh"
#include "lighting/surfel_rays.cuh"

namespace lighting {

// A surface that leans further than this is seen better along another axis.
constexpr f32 LEAST_FACING = 0.25f;

// 1 + the index of the new surfel, or 0.
DEVICE u32 add_surfel(const SurfelCollectParams& params, u32 pixel, const f32 (&place)[3],
                      u32 seed) {
    const float3 normal = {params.normals[3 * pixel], params.normals[3 * pixel + 1],
                           params.normals[3 * pixel + 2]};
    const f32 facing = params.normals[3 * pixel + params.face / 2];
    if (!((params.face % 2 ? -facing : facing) > LEAST_FACING)) return 0;
    const u32 index = atomic_add(params.count[0], 1u);
    if (index >= params.surfels.length) return 0;
    const float3 position = mad(xyz(place), params.grid.cell, xyz(params.grid.corner));
    const float4 albedo = params.albedos[pixel], emission = params.emissions[pixel];
    // Even a black surface reflects this much.
    const auto reflected = [](f32 channel) { return fmaf(__saturatef(channel), 0.96f, 0.04f); };
    params.surfels[index] = {{position.x, position.y, position.z},
                             seed,
                             {normal.x, normal.y, normal.z},
                             0,
                             {reflected(albedo.x), reflected(albedo.y), reflected(albedo.z)},
                             {emission.x, emission.y, emission.z}};
    return index + 1;
}

DEVICE void collect(const SurfelCollectParams& params, u32 pixel) {
    if (pixel >= params.raw_depths.length) return;
    const SurfelGrid& grid = params.grid;
    const bool faces_down = params.face % 2;
    // The views' right and up are the two axes after their own, swapped when seen from below.
    const u32 axis = params.face / 2;
    const u32 right = (axis + 1 + faces_down) % 3, up = (axis + 2 - faces_down) % 3;
    u32 at[3];
    at[right] = pixel % grid.size[right];
    at[up] = grid.size[up] - 1 - pixel / grid.size[right] % grid.size[up];
    at[axis] = pixel / (grid.size[right] * grid.size[up]);

    const f32 raw_depth = params.raw_depths[pixel];
    f32 place[3] = {f32(at[0]) + 0.5f, f32(at[1]) + 0.5f, f32(at[2]) + 0.5f};
    place[axis] += (raw_depth - 0.5f) * (1 + 2 * params.overlap) * (faces_down ? -1 : 1);
    const u32 face = 6 * cell_index(grid, at[0], at[1], at[2]) + params.face;
    grid.faces[face] = raw_depth > 0 ? add_surfel(params, pixel, place, params.seed + face) : 0;
}

} // namespace lighting

EACH_THREAD_OF(LIGHT_THREADS, SurfelCollectParams, lighting::collect)
