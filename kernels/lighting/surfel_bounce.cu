// One bounce: each surfel gathers the light of those that it sees.
//
// Reads:  illumination.cache.bounce.
// Writes: next.
// A thread takes one surfel. Its rays depend on its seed alone, so every run gives the same light.
#include "lighting/bounce.cuh"
#include "common/each_thread.cuh"

namespace lighting {

DEVICE u32 scramble(u32 value) {
    value = (value ^ value >> 16) * 0x7feb352d;
    value = (value ^ value >> 15) * 0x846ca68b;
    return value ^ value >> 16;
}

DEVICE void bounce_at_surfel(const SurfelLightParams& params, u32 index) {
    if (index >= params.next.length) return;
    const Bounce& bounce = params.illumination.cache.bounce;
    const Surfel& surfel = bounce.surfels[index];
    const Receiver receiver = {xyz(surfel.position), xyz(surfel.normal)};
    SurfelLight light =
        gather(bounce, receiver, params.rays, scramble(scramble(surfel.seed) + params.round));
    const NearbyLight own = {xyz(bounce.light[index].radiance), xyz(light.gathered),
                             light.hit_share};
    const float3 radiance =
        mad(xyz(surfel.albedo), own.diffuse(surfel.blocked), xyz(surfel.direct));
    light.radiance[0] = radiance.x, light.radiance[1] = radiance.y, light.radiance[2] = radiance.z;
    params.next[index] = light;
}

} // namespace lighting

EACH_THREAD_OF(LIGHT_THREADS, SurfelLightParams, lighting::bounce_at_surfel)
