// glTF's metallic-roughness material.
#pragma once
#include "include/fragment.cuh"
#include "include/lighting.cuh"

DEVICE float4 shade(const Fragment& fragment) {
    const ShadeUniforms& uniforms = fragment.uniforms;
    const SurfaceMaterial& material = fragment.material();
    const float4 base = fragment.base_color();
    if (!uniforms.lit || !(material.flags & MATERIAL_LIT) || !fragment.has_normal()) return base;

    const float4 finish = fragment.texture(METALLIC_ROUGHNESS);
    const f32 occlusion = fmaf(material.occlusion_strength, fragment.texture(OCCLUSION).x - 1, 1);
    const float3 emissive = xyz(fragment.texture(EMISSIVE)) * xyz(material.emissive);
    const Brdf brdf(fragment.normal(), fragment.toward_camera(), xyz(base),
                    material.metallic * finish.z, material.roughness * finish.y);

    float3 color = mad(brdf.reflect_sky(), occlusion, emissive);
    const float3 position = fragment.position();
    for_each_light(uniforms, [&](const ShadeLight& light) {
        const Incidence arriving = incidence(light, fragment.view.eye, position);
        const f32 unoccluded = light.softness > 0 ? fmaxf(occlusion, 0) : 1;
        color = mad(brdf.reflect(arriving.toward, light.softness), arriving.irradiance * unoccluded,
                    color);
    });
    return extend(at_least(uniforms.tonemap ? neutral_tonemap(color) : color, 0), base.w);
}
