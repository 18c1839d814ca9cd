// How much of the environment a point sees, by the shadow maps of its patches.
#pragma once
#include "lighting/shadows.cuh"

namespace lighting {

// Both are weighted by a lobe.
template <typename Light>
struct Openness {
    Light light; // the share of the environment's light that arrives
    f32 blocked; // the share of directions that end on a surface
};

// Weighs a direction by how far its cosine with `axis` is over `least_cosine`.
struct Cone {
    float3 axis;
    f32 least_cosine;

    // About as wide as a GGX lobe, but wide enough to hold several patches.
    static DEVICE Cone of_lobe(float3 axis, f32 alpha) {
        return {axis, clamp(fmaf(-4 * alpha, alpha, 1), 0, 0.88f)};
    }
};

struct Occlusion {
    Openness<float3> diffuse = {{1, 1, 1}, 0};
    Openness<f32> glossy = {1, 0};
};

// Directions under the surface's own horizon count neither way, so that an open surface is as
// bright as it is without shadows, however its shading `normal` leans.
DEVICE Occlusion find_occlusion(const LightCache& cache, const Receiver& receiver, float3 normal,
                                Cone cone) {
    const ShadowSet& set = cache.environment_shadows;
    if (!set.count) return {};
    // Power and solid angle, and brightness and solid angle.
    float4 diffuse = {}, diffuse_hidden = {};
    float2 glossy = {}, glossy_hidden = {};
    for (u32 index = 0; index < set.count; index++) {
        const EnvironmentPatch patch = cache.environment.patches[index];
        const float3 toward = xyz(patch.toward);
        if (dot(toward, receiver.normal) <= 0) continue;
        const f32 cosine = __saturatef(dot(toward, normal));
        const f32 in_cone = __saturatef(dot(toward, cone.axis) - cone.least_cosine);
        const auto add = [&](float4& wide, float2& narrow) {
            wide = extend(mad(xyz(patch.power), cosine, xyz(wide)),
                          fmaf(patch.solid_angle, cosine, wide.w));
            narrow = {fmaf(patch.brightness, in_cone, narrow.x),
                      fmaf(patch.solid_angle, in_cone, narrow.y)};
        };
        add(diffuse, glossy);
        if (!is_reached(set, index, receiver)) add(diffuse_hidden, glossy_hidden);
    }
    // A little of the whole hemisphere speaks for a cone that holds no patch.
    const auto widened = [](float2 narrow, float4 wide) {
        return narrow + float2{wide.x + wide.y + wide.z, wide.w} * 1e-4f;
    };
    const float4 wide = diffuse_hidden / (diffuse + 1e-30f);
    const float2 narrow =
        widened(glossy_hidden, diffuse_hidden) / (widened(glossy, diffuse) + 1e-30f);
    return {{1 - xyz(wide), wide.w}, {1 - narrow.x, narrow.y}};
}

} // namespace lighting
