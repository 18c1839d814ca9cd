// The built-in environment in closed form: a sky over a floor, with a horizon that roughness blurs.
#pragma once
#include "lighting/glossy.cuh"
#if RICH
#include "lighting/sheen.cuh"
#include "lighting/transmission.cuh"
#endif

namespace lighting {

// The radiance from a direction whose upward component is `height`.
DEVICE float3 sky(f32 height, f32 blur) {
    constexpr float3 floor = {SKY_FLOOR[0], SKY_FLOOR[1], SKY_FLOOR[2]};
    constexpr float3 horizon = {SKY_HORIZON[0], SKY_HORIZON[1], SKY_HORIZON[2]};
    constexpr float3 zenith = {SKY_ZENITH[0], SKY_ZENITH[1], SKY_ZENITH[2]};
    const f32 above = fmaf(0.5f * height * (1 + blur), fast_reciprocal(fabsf(height) + blur), 0.5f);
    return mix(floor, mix(horizon, zenith, __saturatef(height)), above);
}

// Surroundings, as radiance.cuh describes them, in which nothing casts a shadow.
struct SkySurroundings {
    float3 up;
    f32 strength;

    DEVICE float3 diffuse(float3 normal) const { return sky(dot(normal, up), 4) * strength; }

    DEVICE float3 glossy(const GlossyLobe& lobe) const {
        return blurred(lobe.direction(), lobe.alpha());
    }

#if RICH
    DEVICE float3 sheen(const SheenLobe& lobe) const {
        return diffuse(lobe.direction());
    }

    DEVICE float3 transmitted(const TransmittedLobe& lobe) const {
        return blurred(lobe.direction, lobe.alpha);
    }
#endif

    DEVICE f32 visibility(u32, const ShadeLight&) const {
        return 1;
    }

    DEVICE f32 occlusion(f32 mapped) const {
        return mapped;
    }

    DEVICE float3 blurred(float3 direction, f32 alpha) const {
        return sky(dot(direction, up), fmaf(2, alpha, 0.02f)) * strength;
    }
};

} // namespace lighting
