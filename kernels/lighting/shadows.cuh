// Whether light reaches a point, by the shadow maps.
//
// A point is lifted off its surface by as much as that surface's plane can rise within the texels
// that are read. So no plane shadows itself, at any scale, and there is no bias to choose.
#pragma once
#include "common/layouts.cuh"
#include "lighting/varying.cuh"

namespace lighting {

// How far a point can be from the middle of its own texel, and of the furthest of the 3×3 about it.
constexpr f32 OWN_TEXEL_REACH = 0.75f, FILTER_REACH = 2.15f;

// A point of a surface, measured from `LightCache::origin`, and that surface's own normal.
struct Receiver {
    float3 position, normal;

    DEVICE float3 lifted(f32 height) const { return mad(normal, height, position); }
};

DEVICE float3 direction_of(const ShadowAxes& axes) {
    return {axes.heading[0] * axes.elevation[0], axes.elevation[1],
            axes.heading[1] * axes.elevation[0]};
}

// The receiver's place in texels from a zone's middle, lifted by `lift` of them.
DEVICE float3 in_zone(const ShadowZone& zone, const Receiver& receiver, f32 lift) {
    return mad(receiver.position - xyz(zone.center), zone.texels_per_unit, receiver.normal * lift);
}

// The column, row and raw depth of such a place in the map along `axes`.
DEVICE float3 project(const ShadowSet& set, u32 zone, const ShadowAxes& axes, float3 place) {
    const f32 middle = 0.5f * f32(set.side), cosine = axes.elevation[0], sine = axes.elevation[1];
    const f32 ahead = fmaf(axes.heading[0], place.x, axes.heading[1] * place.z);
    return {fmaf(axes.heading[1], place.x, fmaf(-axes.heading[0], place.z, middle)),
            fmaf(sine, ahead, fmaf(-cosine, place.y, middle)),
            fmaf(fmaf(cosine, ahead, sine * place.y), set.zones[zone].depth_per_texel, 0.5f)};
}

DEVICE f32 depth_at(const ShadowSet& set, u32 map, u32 x, u32 y) {
    return set.depths[(map * set.side + y) * set.side + x];
}

// A map's depth, and the receiver's. Comparing them late lets several reads be under way at once.
struct ShadowTest {
    f32 caster, receiver;

    // An empty texel holds 0, which must not shadow what lies past the far plane.
    DEVICE bool is_lit() const { return caster <= fmaxf(receiver, 0); }
};

// The caster is -1 outside the zone's map. `axes` are those of `direction`.
DEVICE ShadowTest test_in_zone(const ShadowSet& set, u32 zone, u32 direction,
                               const ShadowAxes& axes, const Receiver& receiver) {
    const float3 at = project(set, zone, axes, in_zone(set.zones[zone], receiver, OWN_TEXEL_REACH));
    const u32 x = __float2int_rd(at.x), y = __float2int_rd(at.y);
    const u32 map = zone * u32(set.axes.length) + direction;
    return {max(x, y) < set.side ? depth_at(set, map, x, y) : -1, at.z};
}

// Replaces the first zone's test, if the receiver is outside that zone's map.
DEVICE void try_outer_zone(const ShadowSet& set, u32 direction, const Receiver& receiver,
                           ShadowTest& test) {
    if (test.caster < 0) test = test_in_zone(set, 1, direction, set.axes[direction], receiver);
}

// Whether parallel rays from one of the set's directions reach `receiver`.
DEVICE bool is_reached(const ShadowSet& set, u32 direction, const Receiver& receiver) {
    ShadowTest test = test_in_zone(set, 0, direction, set.axes[direction], receiver);
    if (set.zone_count > 1) try_outer_zone(set, direction, receiver, test);
    return test.is_lit();
}

DEVICE bool can_filter(const ShadowSet& set, float3 at) {
    return fminf(at.x, at.y) >= 1 && fmaxf(at.x, at.y) < f32(set.side - 1);
}

// The lit share of the 3×3 texels about `at`, under a quadratic B-spline.
DEVICE f32 filtered(const ShadowSet& set, u32 map, float3 at) {
    const u32 column = u32(at.x), row = u32(at.y);
    const auto weight = [](f32 t, u32 tap) {
        return tap == 0 ? 0.5f * (1 - t) * (1 - t) : tap == 1 ? 0.5f + t * (1 - t) : 0.5f * t * t;
    };
    f32 shadowed = 0;
#pragma unroll
    for (u32 tap = 0; tap < 9; tap++) {
        const f32 share = weight(at.x - f32(column), tap % 3) * weight(at.y - f32(row), tap / 3);
        const f32 caster = depth_at(set, map, column + tap % 3 - 1, row + tap / 3 - 1);
        if (!ShadowTest{caster, at.z}.is_lit()) shadowed += share;
    }
    return __saturatef(1 - shadowed);
}

// The lift for `filtered`, in texels. A surface that faces the light needs next to none.
DEVICE f32 filter_lift(float3 normal, float3 axis) {
    const f32 cosine = dot(normal, axis);
    return fmaf(FILTER_REACH, fast_sqrt(__saturatef(fmaf(-cosine, cosine, 1))), 0.5f);
}

DEVICE f32 sharp_visibility(const ShadowSet& set, const Receiver& receiver) {
    const f32 lift = filter_lift(receiver.normal, direction_of(set.axes[0]));
    for (u32 zone = 0; zone < set.zone_count; zone++) {
        const float3 at = project(set, zone, set.axes[0], in_zone(set.zones[zone], receiver, lift));
        if (can_filter(set, at)) return filtered(set, zone, at);
    }
    return 1;
}

DEVICE f32 soft_visibility(const ShadowSet& set, const Receiver& receiver) {
    // The surface itself hides the part of the light that is under its horizon, and the cosine
    // has seen to that already.
    u32 above = 0, reached = 0;
    for (u32 direction = 0; direction < u32(set.axes.length); direction++) {
        if (dot(direction_of(set.axes[direction]), receiver.normal) <= 0) continue;
        above++;
        reached += is_reached(set, direction, receiver);
    }
    return above ? f32(reached) / f32(above) : 0;
}

// What `filtered` gives in a perspective map, or -1 outside it.
DEVICE f32 visibility_in(const ShadowSet& set, u32 map, f32 texel, const Receiver& from_light) {
    const float3 axis = xyz(set.maps[map].rows[2]);
    const f32 lift = filter_lift(from_light.normal, axis) * texel * dot(axis, from_light.position);
    const float3 projected = rotate(set.maps[map].rows, from_light.lifted(lift));
    const float3 at = float3{projected.x, projected.y, set.near} * fast_reciprocal(projected.z);
    return projected.z > 0 && can_filter(set, at) ? filtered(set, map, at) : -1;
}

DEVICE u32 cube_face(float3 a) {
    if (fabsf(a.x) >= fmaxf(fabsf(a.y), fabsf(a.z))) return a.x < 0;
    return fabsf(a.y) >= fabsf(a.z) ? 2 + (a.y < 0) : 4 + (a.z < 0);
}

DEVICE f32 positioned_visibility(const ShadowSet& set, const Receiver& receiver) {
    const Receiver from_light = {receiver.position - xyz(set.center), receiver.normal};
#pragma unroll 1
    for (u32 step = 0; step <= set.zone_count && step < u32(set.maps.length); step++) {
        const u32 map = step < set.zone_count ? step : step + cube_face(from_light.position);
        const f32 share = visibility_in(set, map, set.texel[step], from_light);
        if (share >= 0) return share;
    }
    return 1;
}

// The share of the frame's light number `index` that reaches `receiver`.
DEVICE f32 light_visibility(const LightCache& cache, u32 index, const Receiver& receiver) {
    if (index >= u32(cache.light_shadows.length)) return 1;
    const ShadowSet& set = cache.light_shadows[index];
    if (set.maps.length) return positioned_visibility(set, receiver);
    return set.axes.length == 1 ? sharp_visibility(set, receiver) : soft_visibility(set, receiver);
}

} // namespace lighting
