// What the built-in shader and the CPU back end both call: a point's radiance in its frame's
// surroundings. Under RICH, materials have glTF's extensions.
#pragma once
#include "lighting/radiance.cuh"
#if RICH
#include "lighting/behind.cuh"
#endif
#if SHADOWED
#include "lighting/surroundings.cuh"
#endif

namespace lighting {

#if SHADOWED
using Surroundings = CachedSurroundings;

DEVICE Surroundings surroundings(const ShadingPoint& point, const Illumination& illumination,
                                 const ShadeView& view) {
    return {point, illumination, view.eye};
}
#else
using Surroundings = SkySurroundings;

DEVICE Surroundings surroundings(const ShadingPoint& point, const Illumination& illumination,
                                 const ShadeView& view) {
    return {xyz(illumination.up), illumination.sky_strength};
}
#endif

#if RICH
DEVICE float3 lit_color(const ShadingPoint& point, const ExtensionPoint& more,
                        const Illumination& illumination, const ShadeView& view,
                        const BehindView* behind) {
    const LayeredBrdf brdf(point, more);
    const WithBehind<Surroundings> around = {surroundings(point, illumination, view), behind,
                                             point.position};
    return radiance(point, brdf, point.emission * brdf.through_coat(), around, illumination, view);
}
#else
DEVICE float3 lit_color(const ShadingPoint& point, const Illumination& illumination,
                        const ShadeView& view) {
    const Fresnel dielectric = {splat(point.facing_reflectance), splat(point.grazing_reflectance)};
    const Brdf brdf(point.normal, point.toward_camera, point.base_color, point.metallic,
                    point.roughness, dielectric);
    return radiance(point, brdf, point.emission, surroundings(point, illumination, view),
                    illumination, view);
}
#endif

} // namespace lighting
