// The light that falls straight on a matt surface.
#pragma once
#include "lighting/environment.cuh"
#include "lighting/lights.cuh"
#include "lighting/occlusion.cuh"

namespace lighting {

// Irradiance over pi.
struct DirectLight {
    float3 shadowed, unshadowed;
    f32 blocked; // the share of the environment's directions that end on a surface
};

DEVICE DirectLight direct_light(const Illumination& illumination, const Receiver& receiver) {
    const LightCache& cache = illumination.cache;
    const float3 normal = receiver.normal;
    const auto open = find_occlusion(cache, receiver, normal, {normal, 0}).diffuse;
    const float3 above = environment_above(cache.environment, normal) * illumination.exposure;
    DirectLight sum = {above * open.light, above, open.blocked};
    for_each_light(illumination, 0, [&](u32 index, const ShadeLight& light) {
        const auto [toward, fade] = incidence(light, cache.origin, receiver.position);
        const f32 share = fade * dot(toward, normal) * INVERSE_PI;
        if (!(share > 0)) return;
        const float3 arriving = xyz(light.intensity) * share;
        sum.unshadowed += arriving;
        sum.shadowed += arriving * light_visibility(cache, index, receiver);
    });
    return sum;
}

} // namespace lighting
