// Shades each pixel's visible surface once.
//
// Reads:  visibility.keys, with one sample in a pixel
// Writes: colors: every pixel, premultiplied
// A thread takes one pixel, and a block a tile of 16×8. With ONLY_PICKS, a thread takes one of
// `picks` in the one view, and no other pixel is written.
#include "shading/shade.cuh"
#include "shading/visibility.cuh"

// As many blocks on a multiprocessor as leave the built-in shaders enough registers.
constexpr u32 SHADE_BLOCKS = RICH ? 4 : !UNITS_ONLY ? 5 : SHADOWED ? 7 : 8;

#ifndef ONLY_PICKS
#define ONLY_PICKS 0
#endif

// What is left of NO_PICK lies outside every image.
DEVICE ViewPixel picked_pixel(const ShadeParams& params) {
    const u32 place = blockIdx.x * SHADE_THREADS + threadIdx.x, width = params.visibility.size[0];
    const u32 sample = (place < params.picks.length ? params.picks[place] : NO_PICK) & ~PICK_IS_MET;
    return {0, sample % width, sample / width};
}

extern "C" __global__ void __launch_bounds__(SHADE_THREADS, SHADE_BLOCKS)
    KERNEL_NAME(const __grid_constant__ ShadeParams params) {
    const Visibility& visibility = params.visibility;
    ViewPixel pixel = along_z_curve(block_corner(visibility), threadIdx.x);
    wait_for_previous_kernel();
    if (ONLY_PICKS) pixel = picked_pixel(params);
    const bool exists = is_in_image(visibility, pixel);
    const u64 index = pixel_index(visibility, pixel);
    const u32 id = exists ? id_of(__ldcs(&visibility.keys[index])) : 0;
    const float4 color = shade_in_warp(params.uniforms, pixel.view, id, pixel.x, pixel.y);
    if (exists) __stcs(&params.colors[index], id ? premultiply(color) : params.background);
}
