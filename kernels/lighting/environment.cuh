// Reads a prefiltered environment.
#pragma once
#include "common/layouts.cuh"
#include "lighting/directions.cuh"

namespace lighting {

DEVICE float3 environment_level(const EnvironmentMaps& maps, float2 place, u32 level) {
    const auto [start, side] = maps.levels[level];
    const f32 x = place.x * f32(side), y = place.y * f32(side);
    const u32 column = min(u32(x), side - 1), row = min(u32(y), side - 1);
    const u32 top = start + row * (side + 1) + column, bottom = top + side + 1;
    const f32 across = x - f32(column);
    return mix(mix(xyz(maps.texels[top]), xyz(maps.texels[top + 1]), across),
               mix(xyz(maps.texels[bottom]), xyz(maps.texels[bottom + 1]), across), y - f32(row));
}

// The mean radiance over a GGX lobe about `direction`.
DEVICE float3 environment_around(const EnvironmentMaps& maps, float3 direction, f32 alpha) {
    constexpr u32 LAST = ENVIRONMENT_LEVELS - 1;
    const f32 steps = __saturatef(alpha) * (1 << (LAST - 1));
    const f32 level = steps < 1 ? steps : __log2f(steps) + 1;
    const u32 finer = min(u32(level), LAST - 1);
    const float2 place = octahedral(rotate(maps.from_world, direction));
    return mix(environment_level(maps, place, finer), environment_level(maps, place, finer + 1),
               level - f32(finer)) *
           maps.strength;
}

// The irradiance over pi. At an alpha of 1, GGX's lobe is the cosine's.
DEVICE float3 environment_above(const EnvironmentMaps& maps, float3 normal) {
    const float2 place = octahedral(rotate(maps.from_world, normal));
    return environment_level(maps, place, ENVIRONMENT_LEVELS - 1) * maps.strength;
}

} // namespace lighting
