// The tests that a masked draw's fragment must pass: the material's alpha mask, which gives the CPU
// back end's answer bit for bit, and a shader that discards or writes depth.
#pragma once
#include "shading/element.cuh"
#if HAS_VERTEX_FUNCTION || DISCARDS || WRITES_DEPTH
#include "shading/shade.cuh"
#endif

DEVICE bool passes_alpha_mask(const SurfaceElement& element, u32 x, u32 y) {
    const SurfaceMaterial& material = element.material();
    CHECK(material.flags & MATERIAL_MASKED);
    float4 clip[3];
    element.to_clip(clip);
    bool counter_clockwise;
    const Weights weights =
        ProjectedElement<FOR_MASK>(element.surfaces, clip, element.is_triangle())
            .weights(x, y, counter_clockwise);
    f32 alpha = 1;
    if (material.flags & MATERIAL_TEXTURE << BASE_COLOR) {
        const MaterialTexture& texture = material.textures[BASE_COLOR];
        alpha = software_sampler::mask_alpha(texture, element.footprint(texture, weights));
    }
    return alpha * material.base_color.w * element.vertex_color(weights).w >= material.cutoff;
}

// 0 if element `id` leaves out pixel (x, y) of `camera`. Otherwise the depth that the shader
// writes, or 1 if it writes none.
DEVICE f32 mask_verdict(const Surfaces& surfaces, u32 camera, u32 id, u32 x, u32 y) {
    const SurfaceElement element(surfaces, camera, id);
#if DISCARDS || WRITES_DEPTH
    if (element.material().flags & MATERIAL_MASKED && !passes_alpha_mask(element, x, y)) return 0;
    // The colour is not used, so the compiler drops all that only leads to it.
    Fragment fragment(surfaces.shader[0].frame, camera, id, x, y);
    shader::shade(fragment);
    return fragment.verdict();
#else
    return passes_alpha_mask(element, x, y);
#endif
}
