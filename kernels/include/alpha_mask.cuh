// The alpha test. It gives the CPU back end's answer, bit for bit.
#pragma once
#include "include/element.cuh"

// Whether the masked material of element `id` keeps pixel (x, y) of `view`.
DEVICE bool passes_alpha_mask(const Surfaces& surfaces, u32 view, u32 id, u32 x, u32 y) {
    const SurfaceElement element(surfaces, id);
    const SurfaceMaterial& material = element.material();
    CHECK(material.flags & MATERIAL_MASKED);
    float4 clip[3];
    element.to_clip(view, clip);
    bool counter_clockwise;
    const Weights weights =
        ProjectedElement(surfaces, clip, element.is_triangle()).weights(x, y, counter_clockwise);
    f32 alpha = 1;
    if (material.flags & MATERIAL_TEXTURE << BASE_COLOR) {
        const MaterialTexture& texture = material.textures[BASE_COLOR];
        alpha = software_sampler::mask_alpha(texture, element.footprint(texture, weights));
    }
    return alpha * material.base_color.w * element.vertex_color(weights).w >= material.cutoff;
}
