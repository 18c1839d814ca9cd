// Reflection from microfacets: GGX with height-correlated Smith shadowing, and Schlick's Fresnel.
#pragma once
#include "lighting/varying.cuh"
#include "lighting/points.cuh"

namespace lighting {

DEVICE f32 fifth_power(f32 x) {
    return squared(x * x) * x;
}

DEVICE f32 schlick_weight(f32 cosine) {
    return fifth_power(__saturatef(1 - cosine));
}

DEVICE f32 usable_roughness(f32 roughness) {
    return fmaxf(__saturatef(roughness), MIN_ROUGHNESS);
}

// A normal map may turn the normal away from the camera.
DEVICE f32 view_cosine(float3 normal, float3 toward_camera) {
    return fmaxf(fabsf(dot(normal, toward_camera)), 1e-4f);
}

// What the microfacets that mirror one direction do.
struct Highlight {
    f32 strength; // pi times the BRDF, without Fresnel
    f32 edge;     // Schlick's weight
};

// The directions from which a glossy layer reflects light toward the camera.
struct GlossyLobe {
    float3 normal, toward_camera;
    float3 tangent; // 0 unless it is anisotropic
    f32 alpha_along, alpha_across;
    bool is_anisotropic;

    static DEVICE GlossyLobe isotropic(float3 normal, float3 toward_camera, f32 alpha) {
        return {normal, toward_camera, splat(0), alpha, alpha, false};
    }

    // That of the isotropic lobe which is most like it.
    DEVICE f32 alpha() const {
        if (!is_anisotropic) return alpha_across;
        return fast_sqrt(0.5f * (squared(alpha_along) + squared(alpha_across)));
    }

    // Toward its middle, which leans to the normal as it gets rougher. It may be under unit length.
    DEVICE float3 direction() const {
        const float3 mirrored = mad(normal, 2 * dot(normal, toward_camera), -toward_camera);
        return mix(mirrored, normal, squared(alpha()));
    }

    // That direction's component along `axis`, in fewer steps.
    DEVICE f32 direction_along(float3 axis) const {
        const f32 straight = dot(normal, axis);
        const f32 mirrored =
            fmaf(straight, 2 * dot(normal, toward_camera), -dot(toward_camera, axis));
        return mix(mirrored, straight, squared(alpha()));
    }

    // Its BRDF without Fresnel, times the cosine, for light from the unit direction `toward`.
    DEVICE f32 weight(float3 toward) const {
        const f32 cosine = __saturatef(dot(normal, toward));
        return highlight(toward, cosine, 0).strength * cosine * INVERSE_PI;
    }

    // `cosine` is that of `toward` with the normal. `softness` is added to each alpha².
    DEVICE Highlight highlight(float3 toward, f32 cosine, f32 softness) const {
        const float3 sum = toward + toward_camera;
        const f32 squared_sum = fmaf(sum.x, sum.x, fmaf(sum.y, sum.y, fmaf(sum.z, sum.z, 1e-12f)));
        const f32 inverse_sum = fast_rsqrt(squared_sum);
        const f32 edge = fifth_power(__saturatef(fmaf(squared_sum * inverse_sum, -0.5f, 1)));
        if (is_anisotropic) return {stretched(toward, cosine, sum * inverse_sum, softness), edge};
        const f32 alpha2 = __saturatef(fmaf(alpha_across, alpha_across, softness));
        // The chord from the half vector to the normal gives sine² with the precision that
        // 1 - cosine² would lose in a highlight.
        const float3 chord = mad(sum, -inverse_sum, normal);
        const f32 squared_chord = dot(chord, chord), seen = view_cosine(normal, toward_camera);
        const f32 spread = fmaf(squared_chord * fmaf(squared_chord, -0.25f, 1), 1 - alpha2, alpha2);
        const auto shadowing = [&](f32 c) { return fast_sqrt(fmaf(c * c, 1 - alpha2, alpha2)); };
        const f32 masking = fmaf(cosine, shadowing(seen), seen * shadowing(cosine));
        return {0.5f * alpha2 * fast_reciprocal(fmaf(spread * spread, masking, 1e-30f)), edge};
    }

  private:
    DEVICE f32 stretched(float3 toward, f32 cosine, float3 half, f32 softness) const {
        const auto softened = [&](f32 a) { return __saturatef(fmaf(a, a, softness)); };
        const float3 alphas2 = {softened(alpha_along), softened(alpha_across), 1};
        const auto squares = [&](float3 a, f32 up) {
            return by_channel({dot(a, tangent), dot(a, cross(normal, tangent)), up}, squared);
        };
        const f32 spread =
            dot(squares(half, dot(half, normal)), by_channel(alphas2, fast_reciprocal));
        const f32 seen = view_cosine(normal, toward_camera);
        const f32 masking = cosine * fast_sqrt(dot(squares(toward_camera, seen), alphas2)) +
                            seen * fast_sqrt(dot(squares(toward, cosine), alphas2));
        return 0.5f * fast_rsqrt(alphas2.x * alphas2.y) *
               fast_reciprocal(fmaxf(spread * spread * masking, 1e-20f));
    }
};

// Reflectance, as a line over Schlick's weight.
struct Fresnel {
    float3 facing, grazing;

    DEVICE float3 at(f32 edge) const { return mix(facing, grazing, edge); }
};

// A glossy lobe's integrals over all directions of light.
struct GlossyAlbedo {
    f32 loss; // the share of light that meets a second microfacet
    f32 edge; // the mean of Schlick's weight over the rest

    DEVICE GlossyAlbedo(f32 view_cosine, f32 roughness) {
        const f32 alpha = squared(roughness), s = alpha * fast_reciprocal(view_cosine + alpha);
        loss = s * ggx_loss(s, alpha);
        edge = fifth_power(__saturatef(1 - view_cosine + ggx_edge(s, roughness)));
    }

    // What further bounces, which form a geometric series, multiply `fresnel` by. The mean of
    // Schlick's weight over a hemisphere is 1/21.
    DEVICE float3 gain(const Fresnel& fresnel) const {
        return by_channel(fresnel.at(1 / 21.0f), [&](f32 mean) {
            return fast_reciprocal(fmaf(__saturatef(mean), -loss, 1));
        });
    }

    DEVICE Fresnel with_all_bounces(const Fresnel& fresnel) const {
        return {fresnel.facing * gain(fresnel), fresnel.grazing * gain(fresnel)};
    }

    // The share of an even light that the lobe reflects with `fresnel`.
    DEVICE float3 with(const Fresnel& fresnel) const { return fresnel.at(edge) * (1 - loss); }
};

} // namespace lighting
