// Puts the environment, and the shadows on the ground, behind colour that was drawn over nothing.
//
// Reads:  illumination, views, picture.
// Writes: colors, in place.
// A thread takes one pixel.
#include "lighting/direct.cuh"
#include "common/each_thread.cuh"
#include "lighting/surfel_rays.cuh"
#include "lighting/tonemap.cuh"

namespace lighting {

// The ray through a pixel's centre, from `LightCache::origin`.
DEVICE Ray pixel_ray(const BackdropParams& params, u32 pixel) {
    const u32 row = pixel / params.size[0];
    const ShadeView& view = params.views[row / params.size[1]];
    const float4 clip = {f32(2 * (pixel % params.size[0]) + 1) / f32(params.size[0]) - 1,
                         1 - f32(2 * (row % params.size[1]) + 1) / f32(params.size[1]), 1, 1};
    const float4* rows = view.eye_from_clip;
    const float3 point = {dot(rows[0], clip), dot(rows[1], clip), dot(rows[2], clip)};
    const float3 eye = offset_between(params.illumination.cache.origin, view.eye);
    if (view.orthographic) return {eye + point, -toward_parallel_camera(view)};
    return {eye, normalize(point)};
}

DEVICE float4 far_color(const BackdropParams& params, float3 direction) {
    if (!params.picture.length) return params.background;
    const EnvironmentMaps& maps = params.illumination.cache.environment;
    const u32 width = params.picture_size[0], height = params.picture_size[1];
    const float2 place = equirectangular(rotate(maps.from_world, direction));
    const float3 radiance = sample_equirectangular(place, width, height, [&](u32 x, u32 y) {
        const u64 at = 3 * (u64(y) * width + x);
        return float3{params.picture[at], params.picture[at + 1], params.picture[at + 2]};
    });
    const float3 exposed = radiance * (maps.strength * params.illumination.exposure);
    return extend(tonemapped(exposed, params.tonemap), 1);
}

// The share of its light that the ground loses where `ray` meets it from above.
DEVICE f32 ground_shadow(const BackdropParams& params, const Ray& ray) {
    const float3 up = xyz(params.ground);
    const f32 height = dot(ray.origin, up) - params.ground.w, descent = -dot(ray.direction, up);
    if (!(height > 0 && descent > 1e-6f)) return 0;
    const Receiver receiver = {mad(ray.direction, height / descent, ray.origin), up};
    const DirectLight light = direct_light(params.illumination, receiver);
    const float3 luminance = {0.2126f, 0.7152f, 0.0722f};
    return __saturatef(dot(light.unshadowed - light.shadowed, luminance) /
                       (dot(light.unshadowed, luminance) + 1e-30f));
}

DEVICE void add_backdrop(const BackdropParams& params, u32 pixel) {
    if (pixel >= params.colors.length) return;
    const float4 color = params.colors[pixel];
    if (color.w >= 1) return;
    const Ray ray = pixel_ray(params, pixel);
    const f32 shadow = ground_shadow(params, ray);
    const float4 behind = far_color(params, ray.direction) * (1 - shadow) + float4{0, 0, 0, shadow};
    params.colors[pixel] = color + behind * (1 - color.w);
}

} // namespace lighting

EACH_THREAD_OF(LIGHT_THREADS, BackdropParams, lighting::add_backdrop)
