// Writes the normal, the texture coordinates or the weights of each pixel's visible surface.
//
// Reads:  visibility.keys, with one sample in a pixel
// Writes: values: every channel of every pixel, 0 for the background
// A thread takes one pixel, and a block a tile of 16×8.
#include "shading/surface.cuh"
#include "shading/visibility.cuh"
#if HAS_VERTEX_FUNCTION
#include "shading/shade.cuh"
#endif

DEVICE float3 surface_value(const Surface& surface, const ShadeView& view, u32 output) {
    static_assert(SURFACE_OUTPUTS == 3, "a new output needs its case here");
    if (output == OUTPUT_BARYCENTRIC) return surface.barycentric();
    if (output == OUTPUT_UV) return {surface.uv(0).uv.x, surface.uv(0).uv.y, 0};
    const float3 normal = rotate(view.output_from_world, surface.normal());
    return dot(normal, normal) > 0 ? normalize(normal) : float3{};
}

extern "C" __global__ void __launch_bounds__(SHADE_THREADS)
    KERNEL_NAME(const __grid_constant__ SurfaceOutputParams params) {
    const Visibility& visibility = params.visibility;
    const ViewPixel pixel = along_z_curve(block_corner(visibility), threadIdx.x);
    wait_for_previous_kernel();
    if (!is_in_image(visibility, pixel)) return;
    const u64 index = pixel_index(visibility, pixel);
    const u32 id = id_of(visibility.keys[index]);
    float3 value = {};
    if (id) {
        const Surface surface(params.uniforms, pixel.view, id, pixel.x, pixel.y);
        value = surface_value(surface, params.uniforms.views[pixel.view], params.output);
    }
    const u32 channels = params.channels;
    params.values[index * channels] = value.x;
    if (channels > 1) params.values[index * channels + 1] = value.y;
    if (channels > 2) params.values[index * channels + 2] = value.z;
}
