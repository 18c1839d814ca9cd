// Turns keys into `rast` and `rast_db`. A thread is a pixel.
#include "diff/barycentrics.cuh"

namespace diff {

DEVICE void write_pixel(const BarycentricsParams& params, u32 index) {
    if (index >= params.stack.pixels) return;
    const u32 id = u32(params.keys[index]);
    float4 rast = {}, rast_db = {};
    u32 vertices[3];
    if (find_vertices(params.mesh.faces, id - 1, vertices)) {
        const Barycentrics at(params, pixel_at(params.stack, index), vertices);
        const auto mixed = [&](f32 first, f32 second, f32 third) {
            return fmaf(at.u, first - third, fmaf(at.v, second - third, third));
        };
        const f32 z = mixed(at.corners[0].z, at.corners[1].z, at.corners[2].z);
        const f32 w = mixed(at.corners[0].w, at.corners[1].w, at.corners[2].w);
        rast = {at.u, at.v, clamp(z / w, -1, 1), encode_id(id)};
        rast_db = at.derivatives();
    }
    params.rast[index] = rast;
    params.rast_db[index] = rast_db;
}

} // namespace diff

EACH_THREAD(BarycentricsParams, write_pixel)
