// glTF's metallic-roughness material, made to conserve energy. The formulas are in
// docs/reference/shading.md.
#pragma once
#include "lighting/sky.cuh"

namespace lighting {

// That of an index of refraction of 1.5.
DEVICE Fresnel plain_dielectric() {
    return {splat(0.04f), splat(1)};
}

// How one point of a surface reflects toward the camera: a glossy lobe over a diffuse one.
struct Brdf {
    GlossyLobe lobe;
    Fresnel fresnel;
    // The shares of an even light that the two lobes reflect.
    float3 glossy, diffuse;

    DEVICE Brdf(float3 normal, float3 toward_camera, float3 base_color, f32 metallic, f32 roughness,
                Fresnel dielectric = plain_dielectric())
        : Brdf(GlossyLobe::isotropic(normal, toward_camera, squared(usable_roughness(roughness))),
               {view_cosine(normal, toward_camera), usable_roughness(roughness)}, base_color,
               metallic, dielectric, {base_color, splat(1)}) {}

    DEVICE Brdf(const GlossyLobe& lobe, const GlossyAlbedo& albedo, float3 base_color, f32 metallic,
                Fresnel dielectric, Fresnel metal)
        : lobe(lobe) {
        metallic = __saturatef(metallic);
        dielectric = albedo.with_all_bounces(dielectric);
        const float3 of_metal = albedo.gain(metal) * metallic;
        fresnel = {mad(metal.facing, of_metal, dielectric.facing * (1 - metallic)),
                   mad(metal.grazing, of_metal, dielectric.grazing * (1 - metallic))};
        glossy = albedo.with(fresnel);
        const f32 entering = __saturatef(1 - max_component(albedo.with(dielectric)));
        diffuse = base_color * (entering * (1 - metallic));
    }

    // Whether light from `toward` may reach the camera.
    DEVICE bool takes_light(float3 toward) const { return any_positive(cosine_of(toward)); }

    // What an irradiance of `share` from `toward` gives. `softness` widens the highlight.
    DEVICE float3 reflect(float3 toward, f32 share, f32 softness) const {
        const f32 cosine = cosine_of(toward);
        const auto [strength, edge] = lobe.highlight(toward, cosine, softness);
        return mad(fresnel.at(edge), strength, diffuse) * (cosine * (share * INVERSE_PI));
    }

    // What the light of `around` gives.
    template <typename Surroundings>
    DEVICE float3 gather(const Surroundings& around) const {
        // Other surroundings than the sky's may be costly to ask.
        if (RICH && !any_positive(max_component(diffuse))) return around.glossy(lobe) * glossy;
        return mad(around.glossy(lobe), glossy, around.diffuse(lobe.normal) * diffuse);
    }

    DEVICE float3 reflect_sky(float3 up) const { return gather(SkySurroundings{up, 1}); }

  private:
    DEVICE f32 cosine_of(float3 toward) const { return __saturatef(dot(lobe.normal, toward)); }
};

} // namespace lighting
