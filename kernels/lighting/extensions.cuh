// The inputs of glTF's material extensions at one point.
#pragma once
#include "lighting/points.cuh"

namespace lighting {

struct ExtensionPoint {
    f32 ior, specular;
    float3 specular_color, sheen_color;
    f32 sheen_roughness, clearcoat, clearcoat_roughness;
    float3 clearcoat_normal;
    f32 transmission, thickness; // in the world's units
    float3 absorption;
    f32 iridescence, film_ior, film_thickness;
    f32 anisotropy;
    float3 tangent; // along which highlights stretch, of any length
};

// `texel(slot, absent)` gives the linear RGBA of a texture, or `absent` where there is none.
template <typename Texel>
DEVICE ExtensionPoint extension_point(const ExtensionFactors& factors, const ExtensionFrame& frame,
                                      Texel texel) {
    constexpr float4 WHITE = {1, 1, 1, 1};
    const float4 grain = texel(ANISOTROPY, float4{1, 0.5f, 1, 1});
    const f32 u = 2 * grain.x - 1, v = 2 * grain.y - 1;
    const f32 cosine = factors.anisotropy_turn[0], sine = factors.anisotropy_turn[1];
    ExtensionPoint point;
    point.ior = factors.ior;
    point.specular = factors.specular * texel(SPECULAR, WHITE).w;
    point.specular_color = xyz(factors.specular_color) * xyz(texel(SPECULAR_COLOR, WHITE));
    point.sheen_color = xyz(factors.sheen_color) * xyz(texel(SHEEN_COLOR, WHITE));
    point.sheen_roughness = factors.sheen_roughness * texel(SHEEN_ROUGHNESS, WHITE).w;
    point.clearcoat = factors.clearcoat * texel(CLEARCOAT, WHITE).x;
    point.clearcoat_roughness = factors.clearcoat_roughness * texel(CLEARCOAT_ROUGHNESS, WHITE).y;
    point.clearcoat_normal = frame.coat_normal;
    point.transmission = factors.transmission * texel(TRANSMISSION, WHITE).x;
    point.thickness = factors.thickness * texel(THICKNESS, WHITE).y * frame.scale;
    point.absorption = xyz(factors.absorption);
    point.iridescence = factors.iridescence * texel(IRIDESCENCE, WHITE).x;
    point.film_ior = factors.iridescence_ior;
    point.film_thickness = mix(factors.iridescence_thickness[0], factors.iridescence_thickness[1],
                               texel(IRIDESCENCE_THICKNESS, WHITE).y);
    point.anisotropy = factors.anisotropy * grain.z;
    point.tangent =
        frame.tangent * (u * cosine - v * sine) + frame.bitangent * (u * sine + v * cosine);
    return point;
}

} // namespace lighting
