// The built-in environment in closed form: a sky over a floor, with a horizon that roughness blurs.
#pragma once
#include "lighting/glossy.cuh"
#if RICH
#include "lighting/sheen.cuh"
#include "lighting/transmission.cuh"
#endif

namespace lighting {

// Surroundings, as radiance.cuh describes them, in which nothing casts a shadow.
struct SkySurroundings {
    float3 up;
    f32 strength;

    DEVICE float3 diffuse(float3 normal) const { return at_height(dot(normal, up), 4); }

    DEVICE float3 glossy(const GlossyLobe& lobe) const {
        return at_height(lobe.direction_along(up), blur_of(lobe.alpha()));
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
        return at_height(dot(direction, up), blur_of(alpha));
    }

  private:
    static DEVICE f32 blur_of(f32 alpha) {
        return fmaf(2, alpha, 0.02f);
    }

    // The radiance from a direction whose upward component is `height`.
    DEVICE float3 at_height(f32 height, f32 blur) const {
        const f32 steepness = fmaf(blur, 0.5f, 0.5f) * fast_reciprocal(fabsf(height) + blur);
        const f32 above = fmaf(height, steepness, 0.5f) * strength, below = strength - above;
        const f32 high = above * __saturatef(height), low = above - high;
        constexpr float3 floor = {SKY_FLOOR[0], SKY_FLOOR[1], SKY_FLOOR[2]};
        constexpr float3 horizon = {SKY_HORIZON[0], SKY_HORIZON[1], SKY_HORIZON[2]};
        constexpr float3 zenith = {SKY_ZENITH[0], SKY_ZENITH[1], SKY_ZENITH[2]};
        return mad(zenith, high, mad(horizon, low, floor * below));
    }
};

} // namespace lighting
