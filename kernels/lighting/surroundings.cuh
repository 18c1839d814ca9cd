// Surroundings, as radiance.cuh describes them, with an environment, shadows and bounced light.
#pragma once
#include "lighting/bounce.cuh"
#include "lighting/environment.cuh"
#include "lighting/lights.cuh"
#include "lighting/lobe_samples.cuh"
#include "lighting/occlusion.cuh"
#include "lighting/sky.cuh"

namespace lighting {

// Only the rich kernels have room for bounced light.
class CachedSurroundings {
  public:
    DEVICE CachedSurroundings(const ShadingPoint& point, const Illumination& illumination,
                              const WorldPoint& eye)
        : illumination(illumination),
          cache(illumination.cache), receiver{point.position + offset_between(cache.origin, eye),
                                              point.geometric_normal} {
        const auto lobe = GlossyLobe::isotropic(point.normal, point.toward_camera,
                                                squared(__saturatef(point.roughness)));
        open = find_occlusion(cache, receiver, point.normal,
                              Cone::of_lobe(normalize(lobe.direction()), lobe.alpha()));
        if (bounces()) nearby = bounced_light(cache.bounce, {receiver.position, point.normal});
    }

    DEVICE float3 diffuse(float3 normal) const {
        if (!has_maps()) return sky().diffuse(normal);
        float3 sum = environment_above(cache.environment, normal) * open.diffuse.light;
        if (bounces()) sum += nearby.diffuse(open.diffuse.blocked);
        return sum * illumination.exposure;
    }

    DEVICE float3 glossy(const GlossyLobe& lobe) const {
        if (!has_maps()) return sky().glossy(lobe);
        if (bounces() || lobe.is_anisotropic) return sampled(lobe) * illumination.exposure;
        return blurred(lobe.direction(), lobe.alpha()) * open.glossy.light;
    }

#if RICH
    // The lobe is wide, so a sum over the patches is exact enough.
    DEVICE float3 sheen(const SheenLobe& lobe) const {
        if (!has_maps()) return sky().sheen(lobe);
        const ShadowSet& shadows = cache.environment_shadows;
        float3 sum = {};
        f32 whole = 1e-30f;
        const float3 neighbors = bounces() ? nearby.of_neighbors() : splat(0);
        for (u32 index = 0; index < u32(cache.environment.patch_axes.length); index++) {
            const float3 toward = direction_of(cache.environment.patch_axes[index]);
            const f32 weight = lobe.weight(toward);
            if (!(weight > 0)) continue;
            // The maps cannot speak for what is under the surface's own horizon.
            const bool is_tested = shadows.zone_count && dot(toward, receiver.normal) > 0;
            const f32 arriving =
                is_tested ? f32(is_reached(shadows, index, receiver)) : open.glossy.light;
            const float4 patch = unpack(cache.environment.patch_weights[index]);
            sum += mix(neighbors * patch.w, xyz(patch) * cache.environment.strength, arriving) *
                   weight;
            whole = fmaf(patch.w, weight, whole);
        }
        return sum * (illumination.exposure / whole);
    }

    DEVICE float3 transmitted(const TransmittedLobe& lobe) const {
        return blurred(lobe.direction, lobe.alpha);
    }
#endif

    DEVICE f32 visibility(u32 index, const ShadeLight&) const {
        return light_visibility(cache, index, receiver);
    }

    // An occlusion map stands in for the shadows, and would darken them twice.
    DEVICE f32 occlusion(f32 mapped) const {
        return cache.environment_shadows.zone_count ? 1 : mapped;
    }

    // The environment's mean over a GGX lobe, with nothing in the way.
    DEVICE float3 blurred(float3 direction, f32 alpha) const {
        if (!has_maps()) return sky().blurred(direction, alpha);
        return environment_around(cache.environment, direction, alpha) * illumination.exposure;
    }

  private:
    const Illumination& illumination;
    const LightCache& cache;
    const Receiver receiver;
    Occlusion open;
    NearbyLight nearby = {};

    DEVICE bool has_maps() const {
        return !RICH || cache.environment.texels.length;
    }

    DEVICE bool bounces() const {
        return RICH && cache.bounce.grid_count;
    }

    DEVICE SkySurroundings sky() const {
        return {xyz(illumination.up), illumination.sky_strength};
    }

    // The shadow maps tell how much of a wide lobe is hidden. A narrow one falls between their
    // directions, and its samples are traced instead.
    DEVICE float3 sampled(const GlossyLobe& lobe) const {
        const f32 traced = bounces() ? __saturatef((0.3f - lobe.alpha()) * 10) : 0;
        const float3 neighbors = bounces() ? nearby.of_neighbors() : splat(0);
        // A ray that slips between surfels must not bring the sky into a closed room.
        const f32 exits = __saturatef(8 * (1 - open.glossy.blocked));
        LobeSamples samples(lobe, bounces() ? cache.bounce.glossy_rays : 8);
        float3 sum = {};
        f32 whole = 1e-30f;
#pragma unroll 1
        for (u32 index = 0; index < samples.count; index++) {
            const auto [direction, weight, blur] = samples.next();
            if (!(weight > 0)) continue;
            const float3 far = environment_around(cache.environment, direction, blur);
            float3 light = mad(far, open.glossy.light, neighbors * open.glossy.blocked);
            if (traced > 0) {
                const float3 missed = mix(neighbors, far, exits);
                light = mix(light, along_ray(direction, missed, samples.count < 8), traced);
            }
            sum = mad(light, weight, sum);
            whole += weight;
        }
        return sum / whole;
    }

    DEVICE float3 along_ray(float3 direction, float3 missed, bool is_sharp) const {
        const Hit hit = trace(cache.bounce, receiver, direction);
        if (!hit.surfel) return missed;
        if (is_sharp) {
            const float3 normal = xyz(cache.bounce.surfels[hit.surfel - 1].normal);
            const NearbyLight seen = light_nearby(cache.bounce, {hit.point, normal});
            if (seen.weight > 0) return seen.radiance;
        }
        return xyz(cache.bounce.light[hit.surfel - 1].radiance);
    }
};

} // namespace lighting
