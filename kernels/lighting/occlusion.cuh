// How much of the environment a point sees, by the shadow maps of its patches.
#pragma once
#include "lighting/shadows.cuh"

namespace lighting {

// Neighbouring patches whose maps are read together, so that a GPU waits once for all of them.
#ifdef RASTRUM_HOST
constexpr u32 PATCH_GROUP = 1;
#else
constexpr u32 PATCH_GROUP = 2;
#endif

// Power and solid angle. The low bits that an upper half keeps are a last digit's noise.
DEVICE float4 unpack(PatchWeights weights) {
    return {__uint_as_float(weights.red_green), __uint_as_float(weights.red_green << 16),
            __uint_as_float(weights.blue_area), __uint_as_float(weights.blue_area << 16)};
}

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
    if (!set.zone_count) return {};
    // Power and solid angle, and brightness and solid angle.
    float4 diffuse = {}, diffuse_hidden = {};
    float2 glossy = {}, glossy_hidden = {};
    const auto add = [&](u32 index, float3 toward, bool is_lit) {
        const float4 weights = unpack(cache.environment.patch_weights[index]);
        const f32 cosine = __saturatef(dot(toward, normal));
        const f32 in_cone = __saturatef(dot(toward, cone.axis) - cone.least_cosine);
        const f32 brightness = weights.x + weights.y + weights.z;
        const auto add_to = [&](float4& wide, float2& narrow) {
            wide = extend(mad(xyz(weights), cosine, xyz(wide)), fmaf(weights.w, cosine, wide.w));
            narrow = {fmaf(brightness, in_cone, narrow.x), fmaf(weights.w, in_cone, narrow.y)};
        };
        add_to(diffuse, glossy);
        if (!is_lit) add_to(diffuse_hidden, glossy_hidden);
    };
#pragma unroll 1
    for (u32 first = 0; first < u32(set.axes.length); first += PATCH_GROUP) {
        ShadowAxes axes[PATCH_GROUP];
        bool is_above[PATCH_GROUP], any_above = false;
#pragma unroll
        for (u32 at = 0; at < PATCH_GROUP; at++) {
            axes[at] = set.axes[first + at];
            any_above |= is_above[at] = dot(direction_of(axes[at]), receiver.normal) > 0;
        }
        if (!any_above) continue;
        ShadowTest tests[PATCH_GROUP];
#pragma unroll
        for (u32 at = 0; at < PATCH_GROUP; at++)
            tests[at] = test_in_zone(set, 0, first + at, axes[at], receiver);
        if (set.zone_count > 1) {
#pragma unroll
            for (u32 at = 0; at < PATCH_GROUP; at++)
                try_outer_zone(set, first + at, receiver, tests[at]);
        }
#pragma unroll
        for (u32 at = 0; at < PATCH_GROUP; at++) {
            if (is_above[at]) add(first + at, direction_of(axes[at]), tests[at].is_lit());
        }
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
