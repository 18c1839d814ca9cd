// glTF's metallic-roughness material.
#pragma once
#include "include/fragment.cuh"
#include "include/lighting.cuh"

DEVICE float4 shade(const Fragment& fragment) {
    const ShadeUniforms& uniforms = fragment.uniforms;
    const SurfaceMaterial& material = fragment.material();
    if (!uniforms.lit || !(material.flags & MATERIAL_LIT) || !fragment.has_normal())
        return fragment.base_color();

    // Every texture is asked for before any is used, so that their latencies overlap.
    const float4 base_texel = fragment.texture(BASE_COLOR);
    const float4 finish = fragment.texture(METALLIC_ROUGHNESS);
    const f32 occlusion_texel = fragment.texture(OCCLUSION).x;
    const float3 emissive_texel = xyz(fragment.texture(EMISSIVE));
    const float3 normal = fragment.normal();

    const float4 base = fragment.base_color(base_texel);
    const f32 occlusion = fmaf(material.occlusion_strength, occlusion_texel - 1, 1);
    const Brdf brdf(normal, fragment.toward_camera(), xyz(base), material.metallic * finish.z,
                    material.roughness * finish.y);
    float3 color = mad(brdf.reflect_sky(), occlusion, emissive_texel * xyz(material.emissive));
    const float3 position = fragment.position();
    for_each_light(uniforms, [&](const ShadeLight& light) {
        const auto [toward, share] = incidence(light, fragment.view.eye, position);
        const f32 unoccluded = light.softness > 0 ? share * fmaxf(occlusion, 0) : share;
        color = mad(brdf.reflect(toward, unoccluded, light.softness), xyz(light.intensity), color);
    });
    return extend(at_least(uniforms.tonemap ? neutral_tonemap(color) : color, 0), base.w);
}
