// The way of light through glass: KHR_materials_transmission and KHR_materials_volume.
#pragma once
#include "lighting/extensions.cuh"
#include "lighting/glossy.cuh"

namespace lighting {

// The directions from which light passes through a surface toward the camera.
struct TransmittedLobe {
    float3 exit;      // where the camera's ray leaves the material, from the eye
    float3 direction; // the unit direction in which it goes on
    f32 alpha;        // that of a glossy lobe which is as wide
};

// Of the far side of a volume only its distance is known. It is taken as parallel to the near side.
DEVICE TransmittedLobe transmitted_lobe(const ShadingPoint& point, const ExtensionPoint& more) {
    const f32 alpha = squared(__saturatef(point.roughness)), bending = fabsf(more.ior - 1);
    const float3 onward = -point.toward_camera;
    // A thin wall's lobe is its reflection's mirror image, unless it hardly bends light.
    if (!(more.thickness > 0)) return {point.position, onward, alpha * fminf(2 * bending, 1)};
    const f32 ratio = fast_reciprocal(fmaxf(more.ior, 1)), cosine = dot(point.normal, onward);
    const f32 inside = fast_sqrt(__saturatef(1 - squared(ratio) * (1 - squared(cosine))));
    const float3 refracted = mad(point.normal, -fmaf(ratio, cosine, inside), onward * ratio);
    // A facet turns a reflected ray by twice its tilt, and each of two sides a refracted one by
    // ior - 1 times it.
    return {mad(refracted, more.thickness, point.position), onward,
            alpha * fminf(0.7071f * bending, 1)};
}

// The share of light that a volume does not absorb, by the Beer-Lambert law.
DEVICE float3 transmittance(const ExtensionPoint& more) {
    return by_channel(more.absorption, [&](f32 rate) { return __expf(-rate * more.thickness); });
}

} // namespace lighting
