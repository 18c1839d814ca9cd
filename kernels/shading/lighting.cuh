// glTF's metallic-roughness model under punctual lights and a sky, and the tone map. The formulas
// are in docs/shading.md.
#pragma once
#include "common/layouts.cuh"
#include "common/vector.cuh"

constexpr f32 DIELECTRIC_REFLECTANCE = 0.04f;
constexpr f32 INVERSE_PI = 0.318309886f;

DEVICE f32 schlick(f32 cosine) {
    const f32 x = __saturatef(1 - cosine), x2 = x * x;
    return x2 * x2 * x;
}

// The radiance from a direction whose upward component is `height`.
DEVICE float3 sky(f32 height, f32 blur) {
    constexpr float3 floor = {SKY_FLOOR[0], SKY_FLOOR[1], SKY_FLOOR[2]};
    constexpr float3 horizon = {SKY_HORIZON[0], SKY_HORIZON[1], SKY_HORIZON[2]};
    constexpr float3 zenith = {SKY_ZENITH[0], SKY_ZENITH[1], SKY_ZENITH[2]};
    const f32 above = fmaf(0.5f * height * (1 + blur), fast_reciprocal(fabsf(height) + blur), 0.5f);
    return mix(floor, mix(horizon, zenith, __saturatef(height)), above);
}

// How one point of a surface reflects toward the camera.
class Brdf {
  public:
    DEVICE Brdf(float3 normal, float3 toward_camera, float3 base_color, f32 metallic, f32 roughness)
        : normal(normal), toward_camera(toward_camera),
          view_cosine(fmaxf(fabsf(dot(normal, toward_camera)), 1e-4f)),
          diffuse(base_color * (1 - __saturatef(metallic))),
          reflectance(mix(splat(DIELECTRIC_REFLECTANCE), base_color, __saturatef(metallic))),
          roughness(fmaxf(__saturatef(roughness), MIN_ROUGHNESS)) {}

    // What an irradiance of `share` from `toward` gives. `softness` widens the highlight.
    DEVICE float3 reflect(float3 toward, f32 share, f32 softness) const {
        const f32 cosine = __saturatef(dot(normal, toward));
        const float3 sum = toward + toward_camera;
        const f32 squared_sum = fmaxf(dot(sum, sum), 1e-12f), inverse_sum = fast_rsqrt(squared_sum);
        const f32 alpha2 = __saturatef(fmaf(alpha(), alpha(), softness));
        // The chord from the half vector to the normal gives sine² with the precision that
        // 1 - cosine² would lose in a highlight.
        const float3 chord = mad(sum, -inverse_sum, normal);
        const f32 squared_chord = dot(chord, chord);
        const f32 spread = fmaf(squared_chord * fmaf(squared_chord, -0.25f, 1), 1 - alpha2, alpha2);
        const auto shadowing = [&](f32 c) { return fast_sqrt(fmaf(c * c, 1 - alpha2, alpha2)); };
        const f32 masking = fmaf(cosine, shadowing(view_cosine), view_cosine * shadowing(cosine));
        const f32 specular =
            0.5f * alpha2 * fast_reciprocal(fmaxf(spread * spread * masking, 1e-20f));
        const f32 fresnel = schlick(0.5f * squared_sum * inverse_sum);
        const f32 scale = cosine * (share * INVERSE_PI);
        const f32 entering = (1 - fresnel) * scale;
        return mad(diffuse, (1 - DIELECTRIC_REFLECTANCE) * entering,
                   mad(reflectance, entering * specular, splat(fresnel * scale * specular)));
    }

    DEVICE float3 reflect_sky(float3 up) const {
        const f32 height = dot(normal, up);
        const f32 mirrored = fmaf(2 * dot(normal, toward_camera), height, -dot(toward_camera, up));
        const f32 reflected = fmaf(height - mirrored, alpha() * alpha(), mirrored);
        const float3 grazing = at_least(reflectance, 1 - roughness);
        const float3 fresnel =
            mix(reflectance, grazing, schlick(view_cosine)) * (1 - 0.25f * alpha());
        const float3 scattered = diffuse * sky(height, 4);
        return mad(sky(reflected, fmaf(2, alpha(), 0.02f)) - scattered, fresnel, scattered);
    }

  private:
    float3 normal, toward_camera;
    f32 view_cosine;
    float3 diffuse, reflectance;
    f32 roughness;

    DEVICE f32 alpha() const { return roughness * roughness; }
};

// What reaches a point from one light.
struct Incidence {
    float3 toward;
    f32 share; // of the light's intensity
};

// `position` is measured from `eye`.
DEVICE Incidence incidence(const ShadeLight& light, const WorldPoint& eye, float3 position) {
    if (!light.positioned) return {xyz(light.toward), 1};
    const float3 offset = (xyz(light.position.coarse) - xyz(eye.coarse)) +
                          (xyz(light.position.fine) - xyz(eye.fine)) - position;
    const f32 squared_distance = fmaxf(dot(offset, offset), 1e-20f);
    const float3 toward = offset * fast_rsqrt(squared_distance);
    const f32 reach = squared_distance * light.inverse_range_squared;
    const f32 cone =
        __saturatef(fmaf(light.cone[0], dot(toward, xyz(light.toward)), light.cone[1]));
    const f32 fade = __saturatef(fmaf(-reach, reach, 1)) * cone * cone;
    return {toward, fade * fast_reciprocal(squared_distance)};
}

// Calls `visit` with each ShadeLight of the frame.
template <typename Visit>
DEVICE void for_each_light(const ShadeUniforms& uniforms, Visit visit) {
#pragma unroll 1
    for (u32 i = 0; i < uniforms.light_count; i++)
        visit(uniforms.lights[i]);
#pragma unroll 1
    for (u32 i = 0; i < u32(uniforms.more_lights.length); i++)
        visit(uniforms.more_lights[i]);
}

// Khronos PBR Neutral.
DEVICE float3 neutral_tonemap(float3 color) {
    const f32 low = -max_component(-color);
    color = color - (low < 0.08f ? fmaf(-6.25f * low, low, low) : 0.04f);
    const f32 peak = max_component(color);
    if (peak <= 0.76f) return color;
    const f32 top = fmaf(-0.24f * 0.24f, fast_reciprocal(peak - 0.52f), 1);
    return mix(splat(top), color * (top * fast_reciprocal(peak)),
               fast_reciprocal(fmaf(0.15f, peak - top, 1)));
}
