// The light that leaves a point toward the camera.
//
// A material does not know where light comes from. It weighs each lobe by its albedo, and asks its
// Surroundings for the mean radiance that arrives in that lobe, with the exposure applied:
//
//   float3 diffuse(float3 normal)
//   float3 glossy(const GlossyLobe&)             for the base and for a clear coat
//   float3 sheen(const SheenLobe&)               only under RICH
//   float3 transmitted(const TransmittedLobe&)   only under RICH
//   f32 visibility(u32 index, const ShadeLight&) the share of a punctual light that is not shadowed
//   f32 occlusion(f32 mapped)                    what the occlusion map's value dims them all by
#pragma once
#include "lighting/brdf.cuh"
#include "lighting/lights.cuh"
#if RICH
#include "lighting/layers.cuh"
#endif

namespace lighting {

// `brdf` is a Brdf or a LayeredBrdf, and `emitted` the emission that gets through it.
template <typename AnyBrdf, typename Surroundings>
DEVICE float3 radiance(const ShadingPoint& point, const AnyBrdf& brdf, float3 emitted,
                       const Surroundings& around, const Illumination& illumination,
                       const ShadeView& view) {
    const f32 occlusion = around.occlusion(point.occlusion);
    float3 color = mad(brdf.gather(around), occlusion, emitted * illumination.exposure);
    for_each_light(illumination, view.first_light, [&](u32 index, const ShadeLight& light) {
        const auto [toward, fade] = incidence(light, view.eye, point.position);
        // Whole warps often face away from a light.
        if (!brdf.takes_light(toward) || (RICH && !any_positive(fade))) return;
        const f32 dimmed = light.softness > 0 ? fade * fmaxf(occlusion, 0) : fade;
        const f32 share = dimmed * around.visibility(index, light);
        color = mad(brdf.reflect(toward, share, light.softness), xyz(light.intensity), color);
    });
    return color;
}

} // namespace lighting
