// Writes one value of each pixel's visible surface, such as its normal, position or roughness.
//
// Reads:  visibility.keys, with one sample in a pixel
// Writes: values: every channel of every pixel, 0 for the background
// A thread takes one pixel, and a block a tile of 16×8.
#include "shading/surface.cuh"
#include "shading/visibility.cuh"
#if HAS_VERTEX_FUNCTION
#include "shading/shade.cuh"
#endif

DEVICE float3 object_position(const Surface& surface, Span<float4> object_spaces) {
    const float4 point = extend(surface.model_position(), 1);
    const auto row = [&](u32 index) { return object_spaces[3 * surface.instance_index() + index]; };
    return {dot(row(0), point), dot(row(1), point), dot(row(2), point)};
}

DEVICE float3 surface_value(const Surface& surface, const ShadeView& view,
                            const SurfaceOutputParams& params) {
    static_assert(SURFACE_OUTPUTS == 8, "a new output needs its case here");
    const u32 output = params.output;
    const SurfaceMaterial& material = surface.material();
    if (output == OUTPUT_BARYCENTRIC) return surface.barycentric();
    if (output == OUTPUT_UV) return {surface.uv(0).uv.x, surface.uv(0).uv.y, 0};
    if (output == OUTPUT_POSITION) return surface.world_position();
    if (output == OUTPUT_OBJECT_POSITION) return object_position(surface, params.object_spaces);
    if (output == OUTPUT_EMISSION) return xyz(surface.texture(EMISSIVE)) * xyz(material.emissive);
    if (output == OUTPUT_METALLIC || output == OUTPUT_ROUGHNESS) {
        const float4 texel = surface.texture(METALLIC_ROUGHNESS);
        const f32 metallic = texel.z * material.metallic, roughness = texel.y * material.roughness;
        return splat(__saturatef(output == OUTPUT_METALLIC ? metallic : roughness));
    }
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
        value = surface_value(surface, params.uniforms.views[pixel.view], params);
    }
    const u32 channels = params.channels;
    params.values[index * channels] = value.x;
    if (channels > 1) params.values[index * channels + 1] = value.y;
    if (channels > 2) params.values[index * channels + 2] = value.z;
}
