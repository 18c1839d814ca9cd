// Lights each surfel by the lights and the environment.
//
// Reads:  illumination.
// Writes: each surfel's `direct` and `blocked`; next, with a first guess at its radiance.
// A thread takes one surfel.
#include "lighting/direct.cuh"
#include "common/each_thread.cuh"

namespace lighting {

DEVICE void light_surfel(const SurfelLightParams& params, u32 index) {
    if (index >= params.next.length) return;
    Surfel& surfel = params.illumination.cache.bounce.surfels[index];
    const Receiver receiver = {xyz(surfel.position), xyz(surfel.normal)};
    const DirectLight light = direct_light(params.illumination, receiver);
    const float3 albedo = xyz(surfel.albedo),
                 direct = mad(albedo, light.shadowed, xyz(surfel.emission));
    surfel.blocked = light.blocked;
    surfel.direct[0] = direct.x, surfel.direct[1] = direct.y, surfel.direct[2] = direct.z;
    // The sum of all bounces among surfaces like this one. Later rounds only have to move it about.
    const float3 guess = direct / at_least(1 - albedo * light.blocked, 0.25f);
    params.next[index] = {{guess.x, guess.y, guess.z}};
}

} // namespace lighting

EACH_THREAD_OF(LIGHT_THREADS, SurfelLightParams, lighting::light_surfel)
