// Directional, point and spot lights, as KHR_lights_punctual has them.
#pragma once
#include "common/layouts.cuh"
#include "lighting/varying.cuh"

namespace lighting {

// `to` - `from`, which is precise where they are near each other, however far from the origin.
DEVICE float3 offset_between(const WorldPoint& from, const WorldPoint& to) {
    return (xyz(to.coarse) - xyz(from.coarse)) + (xyz(to.fine) - xyz(from.fine));
}

// For an orthographic view.
DEVICE float3 toward_parallel_camera(const ShadeView& view) {
    return {view.toward_camera[0].z, view.toward_camera[1].z, view.toward_camera[2].z};
}

// What reaches a point from one light.
struct Incidence {
    float3 toward;
    f32 share; // of the light's intensity
};

// `position` is measured from `eye`.
DEVICE Incidence incidence(const ShadeLight& light, const WorldPoint& eye, float3 position) {
    if (!light.positioned) return {xyz(light.toward), 1};
    const float3 offset = offset_between(eye, light.position) - position;
    const f32 squared_distance = fmaxf(dot(offset, offset), 1e-20f);
    const float3 toward = offset * fast_rsqrt(squared_distance);
    const f32 reach = squared_distance * light.inverse_range_squared;
    const f32 cone =
        __saturatef(fmaf(light.cone[0], dot(toward, xyz(light.toward)), light.cone[1]));
    const f32 fade = __saturatef(fmaf(-reach, reach, 1)) * cone * cone;
    return {toward, fade * fast_reciprocal(squared_distance)};
}

// Calls `visit` with the index of each light, and the ShadeLight. `first` is the view's
// `first_light`.
template <typename Visit>
DEVICE void for_each_light(const Illumination& illumination, u32 first, Visit visit) {
    const auto stored = [&](u32 i) -> const ShadeLight& {
        return (&illumination.more_lights[i])[first];
    };
    const u32 count = illumination.light_count, more = u32(illumination.more_lights.length);
    // The usual lights get straight code of their own, unless shadows make the shader long.
    if (!SHADOWED && illumination.few_directional) {
#pragma unroll
        for (u32 i = 0; i < FEW_LIGHTS; i++) {
            if (i == count) break;
            ShadeLight light = illumination.lights[i];
            light.positioned = false;
            visit(i, light);
        }
        return;
    }
    // Two loops let the first read constant memory, but a rich shader is too long to have twice.
#pragma unroll 1
    for (u32 i = 0; i < count + (RICH ? more : 0); i++)
        visit(i, i < count ? illumination.lights[i] : stored(i - count));
#pragma unroll 1
    for (u32 i = 0; !RICH && i < more; i++)
        visit(count + i, stored(i));
}

} // namespace lighting
