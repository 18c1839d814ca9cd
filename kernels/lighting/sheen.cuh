// The sheen of cloth, after Conty and Kulla, "Production Friendly Microfacet Sheen BRDF" (2017).
#pragma once
#include "lighting/glossy.cuh"

namespace lighting {

// The directions from which fibres that stand on a surface reflect light toward the camera.
class SheenLobe {
  public:
    float3 normal, toward_camera;
    f32 alpha;
    f32 albedo; // the integral of `weight`

    SheenLobe() = default;

    DEVICE SheenLobe(float3 normal, float3 toward_camera, f32 roughness)
        : normal(normal), toward_camera(toward_camera),
          alpha(squared(usable_roughness(roughness))) {
        const f32 seen = fminf(view_cosine(normal, toward_camera), 1);
        const f32 whole = tabulated_albedo(seen, usable_roughness(roughness));
        albedo = fminf(whole, 1);
        middle = shadowing_curve(0.5f);
        hidden = 1 + shadowing(seen);
        // The paper's lobe gives more light than it gets where it is smooth and seen edge on.
        scale = (2 + fast_reciprocal(alpha)) * fast_reciprocal(8 * PI * seen * fmaxf(whole, 1));
    }

    // A unit direction amid the lobe, which is wide and lies on the camera's side.
    DEVICE float3 direction() const { return normalize(mad(normal, 1.001f, toward_camera)); }

    // Its BRDF times the cosine, for light from the unit direction `toward`.
    DEVICE f32 weight(float3 toward) const {
        const f32 cosine = __saturatef(dot(normal, toward));
        if (!(cosine > 0)) return 0;
        const float3 sum = toward + toward_camera;
        const f32 sine2 =
            __saturatef(1 - squared(dot(normal, sum)) * fast_reciprocal(dot(sum, sum)));
        return scale * __powf(sine2, 0.5f * fast_reciprocal(alpha)) *
               fast_reciprocal(hidden + shadowing(cosine));
    }

  private:
    f32 middle, hidden, scale;

    // The paper's fit to the logarithm of Smith's Lambda, for cosines up to a half.
    DEVICE f32 shadowing_curve(f32 cosine) const {
        const f32 t = squared(1 - alpha);
        const f32 bend = mix(3.82987f, 3.32435f, t) * __powf(cosine, mix(0.19823f, 0.16801f, t));
        return mix(21.5473f, 25.3245f, t) * fast_reciprocal(1 + bend) +
               fmaf(mix(-1.97760f, -1.27393f, t), cosine, mix(-4.32054f, -4.85967f, t));
    }

    DEVICE f32 shadowing(f32 cosine) const {
        const f32 near = shadowing_curve(fminf(cosine, 1 - cosine));
        return __expf(cosine < 0.5f ? near : 2 * middle - near);
    }

    static DEVICE f32 tabulated_albedo(f32 cosine, f32 roughness) {
        constexpr u32 COLUMNS = sizeof SHEEN_ALBEDO[0] / sizeof(f32);
        constexpr u32 ROWS = sizeof SHEEN_ALBEDO / sizeof SHEEN_ALBEDO[0];
        const f32 least = sqrtf(MIN_ROUGHNESS), x = fast_sqrt(cosine) * (COLUMNS - 1);
        const f32 y = __saturatef((fast_sqrt(roughness) - least) * (1 / (1 - least))) * (ROWS - 1);
        const u32 column = u32(fminf(x, COLUMNS - 2)), row = u32(fminf(y, ROWS - 2));
        const auto along = [&](const f32* at) {
            return mix(at[column], at[column + 1], x - column);
        };
        return mix(along(SHEEN_ALBEDO[row]), along(SHEEN_ALBEDO[row + 1]), y - row);
    }
};

} // namespace lighting
