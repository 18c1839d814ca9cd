// A material with glTF's extensions: a clear coat over sheen over the base. Each layer passes on
// the light that it does not reflect. The formulas are in docs/reference/shading.md.
#pragma once
#include "lighting/brdf.cuh"
#include "lighting/thin_film.cuh"

namespace lighting {

// The base under KHR_materials_ior, specular, anisotropy and iridescence.
DEVICE Brdf extended_base(const ShadingPoint& point, const ExtensionPoint& more) {
    const f32 alpha = squared(usable_roughness(point.roughness));
    GlossyLobe lobe = GlossyLobe::isotropic(point.normal, point.toward_camera, alpha);
    const float3 along = mad(point.normal, -dot(point.normal, more.tangent), more.tangent);
    if (more.anisotropy > 0 && dot(along, along) > 1e-12f) {
        lobe.tangent = normalize(along);
        lobe.alpha_along = mix(alpha, 1, squared(more.anisotropy));
        lobe.is_anisotropic = true;
    }
    const f32 seen = view_cosine(point.normal, point.toward_camera);
    const float3 tinted = more.specular_color * facing_reflectance(more.ior, 1);
    Fresnel dielectric = {by_channel(tinted, [](f32 x) { return fminf(x, 1); }) * more.specular,
                          splat(more.specular)};
    Fresnel metal = {point.base_color, splat(1)};
    if (more.iridescence > 0 && more.film_thickness > 0) {
        const ThinFilm film(more.film_ior, more.film_thickness, fminf(seen, 1));
        const auto cover = [&](Fresnel& fresnel) {
            const float3 color = film.over(fresnel.facing);
            fresnel = {mix(fresnel.facing, color, more.iridescence),
                       mix(fresnel.grazing, color, more.iridescence)};
        };
        cover(dielectric);
        cover(metal);
    }
    return {lobe, {seen, fast_sqrt(lobe.alpha())}, point.base_color, point.metallic, dielectric,
            metal};
}

// It offers what Brdf does. A layer that the point lacks costs a test.
class LayeredBrdf {
  public:
    DEVICE LayeredBrdf(const ShadingPoint& point, const ExtensionPoint& more)
        : base(extended_base(point, more)), coat(more.clearcoat) {
        if (coat > 0) {
            const f32 roughness = usable_roughness(more.clearcoat_roughness);
            const GlossyAlbedo albedo(view_cosine(more.clearcoat_normal, point.toward_camera),
                                      roughness);
            coat_lobe = GlossyLobe::isotropic(more.clearcoat_normal, point.toward_camera,
                                              squared(roughness));
            coat_fresnel = albedo.with_all_bounces(plain_dielectric());
            coat_albedo = coat * albedo.with(coat_fresnel).x;
        }
        to_base = through_coat();
        if (max_component(more.sheen_color) > 0) {
            sheen_lobe = {point.normal, point.toward_camera, more.sheen_roughness};
            sheen = more.sheen_color * to_base;
            to_base -= max_component(sheen) * sheen_lobe.albedo;
        }
        if (more.transmission > 0) {
            passing_lobe = transmitted_lobe(point, more);
            passing = base.diffuse * transmittance(more) * (more.transmission * to_base);
            base.diffuse *= 1 - more.transmission;
        }
    }

    // The share of emitted light that gets out.
    DEVICE f32 through_coat() const { return 1 - coat_albedo; }

    DEVICE bool takes_light(float3 toward) const {
        return base.takes_light(toward) || transmits() ||
               (coat > 0 && dot(coat_lobe.normal, toward) > 0);
    }

    DEVICE float3 reflect(float3 toward, f32 share, f32 softness) const {
        float3 sum = base.reflect(toward, to_base, softness);
        if (coat > 0) {
            const f32 cosine = __saturatef(dot(coat_lobe.normal, toward));
            const auto [strength, edge] = coat_lobe.highlight(toward, cosine, softness);
            sum += coat_fresnel.at(edge).x * (coat * strength * cosine * INVERSE_PI);
        }
        if (has_sheen()) sum = mad(sheen, sheen_lobe.weight(toward), sum);
        if (transmits()) sum = mad(passing, from_behind(toward, softness), sum);
        return sum * share;
    }

    template <typename Surroundings>
    DEVICE float3 gather(const Surroundings& around) const {
        float3 sum = base.gather(around) * to_base;
        if (coat > 0) sum = mad(around.glossy(coat_lobe), coat_albedo, sum);
        if (has_sheen()) sum = mad(around.sheen(sheen_lobe), sheen * sheen_lobe.albedo, sum);
        if (transmits()) sum = mad(around.transmitted(passing_lobe), passing, sum);
        return sum;
    }

  private:
    Brdf base;
    f32 coat, coat_albedo = 0, to_base;
    GlossyLobe coat_lobe = {};
    Fresnel coat_fresnel = {};
    SheenLobe sheen_lobe = {};
    TransmittedLobe passing_lobe = {};
    float3 sheen = {}, passing = {};

    DEVICE bool has_sheen() const { return max_component(sheen) > 0; }

    DEVICE bool transmits() const { return max_component(passing) > 0; }

    // A light behind the surface shines through as its mirror image would be reflected.
    DEVICE f32 from_behind(float3 toward, f32 softness) const {
        const float3 normal = base.lobe.normal, toward_camera = base.lobe.toward_camera;
        const f32 cosine = -dot(normal, toward);
        if (!(cosine > 0)) return 0;
        const f32 roughness = usable_roughness(fast_sqrt(passing_lobe.alpha));
        const GlossyLobe lobe = GlossyLobe::isotropic(normal, toward_camera, squared(roughness));
        const f32 kept = 1 - GlossyAlbedo(view_cosine(normal, toward_camera), roughness).loss;
        return lobe.highlight(mad(normal, 2 * cosine, toward), cosine, softness).strength * cosine *
               fast_reciprocal(PI * kept);
    }
};

} // namespace lighting
