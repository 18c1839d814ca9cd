// The colours of a thin film, after Belcour and Barla, "A Practical Extension to Microfacet Theory
// for the Modeling of Varying Iridescence" (2017), as KHR_materials_iridescence simplifies it.
#pragma once
#include "lighting/glossy.cuh"

namespace lighting {

// The reflectance head on between two indices of refraction.
DEVICE f32 facing_reflectance(f32 first, f32 second) {
    return squared((first - second) * fast_reciprocal(first + second));
}

// The linear sRGB of the spectrum cos(2 pi * path / wavelength), with `path` in nanometres. The
// paper fits Gaussians over frequency to the eye's responses, so each term is a fading cosine.
DEVICE float3 fringe_color(f32 path) {
    const f32 phase = 2e-3f * PI * path;
    const auto term = [&](f32 area, f32 per_micrometre, f32 variance) {
        return area * __cosf(per_micrometre * phase) * __expf(-variance * squared(phase));
    };
    const float3 cie = {term(0.84659f, 1.6810f, 4.3278e-3f) + term(0.15387f, 2.2399f, 4.5282e-3f),
                        term(1.00022f, 1.7953f, 9.3046e-3f), term(1.00112f, 2.2084f, 6.6121e-3f)};
    return {dot(cie, {3.2404542f, -1.5371385f, -0.4985314f}),
            dot(cie, {-0.9692660f, 1.8760108f, 0.0415560f}),
            dot(cie, {0.0556434f, -0.2040259f, 1.0572252f})};
}

// A film in air, for light at one angle.
class ThinFilm {
  public:
    DEVICE ThinFilm(f32 ior, f32 nanometres, f32 cosine) : ior(ior) {
        const f32 inside = fast_sqrt(__saturatef(1 - (1 - squared(cosine)) / squared(ior)));
        top = mix(facing_reflectance(ior, 1), 1, schlick_weight(cosine));
        inner_edge = schlick_weight(inside);
        const f32 path = 2 * ior * nanometres * inside;
        first = fringe_color(path);
        second = fringe_color(2 * path);
    }

    // Its reflectance on a material that reflects `base` head on in air.
    DEVICE float3 over(float3 base) const {
        return {channel(base.x, first.x, second.x), channel(base.y, first.y, second.y),
                channel(base.z, first.z, second.z)};
    }

  private:
    f32 ior, top, inner_edge;
    float3 first, second;

    // Airy's sum, up to the light that has crossed the film four times.
    DEVICE f32 channel(f32 base, f32 first_fringe, f32 second_fringe) const {
        const f32 root = fast_sqrt(clamp(base, 0, 0.9999f));
        const f32 base_ior = (1 + root) * fast_reciprocal(1 - root);
        const f32 bottom = mix(facing_reflectance(base_ior, ior), 1, inner_edge);
        const f32 round_trip = fminf(top * bottom, 0.9999f), entering = 1 - top;
        const f32 returning = squared(entering) * bottom * fast_reciprocal(1 - round_trip);
        // A reflection from a denser material turns the wave over.
        const f32 amplitude = fast_sqrt(round_trip) * (base_ior < ior ? 1 : -1);
        const f32 fringes = amplitude * fmaf(amplitude, second_fringe, first_fringe);
        return __saturatef(fmaf(2 * (returning - entering), fringes, top + returning));
    }
};

} // namespace lighting
