// Shades each pixel's visible surface once with the built-in shader, as shade.cu does, but sets
// each triangle up once for many pixels.
//
// Reads:  visibility.keys, with one sample in a pixel
// Writes: colors: every pixel, premultiplied
// A warp takes `warp_pixels` pixels in groups of 8 × 4. A lane stands for a triangle of as many
// groups as have 32 in all, and then for a pixel of each of those groups.
#include "shading/plane_batch.cuh"
#include "shading/visibility.cuh"

// With more blocks on a multiprocessor, registers spill and planes crowd textures out of its cache.
constexpr u32 SHADE_BLOCKS = 6;

struct WarpMemory {
    PlaneMemory batch;
    u32 ids[PLANE_WARP_PIXELS / 32][32];
};

// A warp's pixels.
struct Groups {
    const ShadeParams& params;
    ViewPixel first; // this lane's in the first group

    // The groups go along the Z curve too.
    static_assert(PLANE_WARP_PIXELS == 4 * 32);
    DEVICE ViewPixel pixel(u32 group) const {
        return {first.view, first.x + (group & 2) * 4, first.y + (group & 1) * 4};
    }

    DEVICE u32 count() const { return params.warp_pixels / 32; }

    // All keys are asked for at once.
    DEVICE void load_ids(WarpMemory& memory) const {
        const Visibility& visibility = params.visibility;
        u64 keys[PLANE_WARP_PIXELS / 32] = {};
#pragma unroll
        for (u32 group = 0; group < PLANE_WARP_PIXELS / 32; group++)
            if (group < count() && is_in_image(visibility, pixel(group)))
                keys[group] = __ldcs(&visibility.keys[pixel_index(visibility, pixel(group))]);
#pragma unroll
        for (u32 group = 0; group < PLANE_WARP_PIXELS / 32; group++)
            memory.ids[group][lane_index()] = id_of(keys[group]);
    }

    DEVICE void shade(u32 group, u32 slot, const PlaneMemory& memory) const {
        const ViewPixel at = pixel(group);
        const float4 shaded = memory.shade(params.uniforms, at.view, slot, {at.x, at.y});
        const float4 color = slot == NO_SLOT ? params.background : premultiply(shaded);
        if (is_in_image(params.visibility, at))
            __stcs(&params.colors[pixel_index(params.visibility, at)], color);
    }
};

extern "C" __global__ void __launch_bounds__(SHADE_THREADS, SHADE_BLOCKS)
    KERNEL_NAME(const __grid_constant__ ShadeParams params) {
    __shared__ WarpMemory memories[SHADE_THREADS / 32];
    const u32 warp = uniform_warp_index();
    WarpMemory& memory = memories[warp];
    const Groups groups = {params, along_z_curve(block_corner(params.visibility),
                                                 warp * params.warp_pixels + lane_index())};
    wait_for_previous_kernel();
    groups.load_ids(memory);
    for (u32 group = 0; group < groups.count();) {
        PlaneBatch batch;
        while (group + batch.groups < groups.count() &&
               batch.add(memory.batch, memory.ids[group + batch.groups][lane_index()])) {
        }
        const auto [view, x, y] = groups.first;
        batch.set_up(params.uniforms, view, {x, y}, memory.batch);
        while (batch.groups)
            groups.shade(group++, batch.take(), memory.batch);
        __syncwarp();
    }
}
