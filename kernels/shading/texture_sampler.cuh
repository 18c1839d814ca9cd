// Filters a texture with the GPU's texture units if the host bound it to them, or else in software.
#pragma once
#include "shading/software_sampler.cuh"

// A kernel compiled with UNITS_ONLY=1 has no software filter, which spares it registers.
#ifndef UNITS_ONLY
#define UNITS_ONLY 0
#endif

// A call, so that each use of a texture does not carry its own copy of the filter.
__device__ __noinline__ float4 sample_in_software(const MaterialTexture& texture,
                                                  Footprint footprint, Span<f32> srgb_to_linear) {
    return software_sampler::sample(texture, footprint, srgb_to_linear);
}

DEVICE float4 sample_unit(u64 unit, const Footprint& footprint) {
    CHECK(unit != 0);
    return tex2DGrad<float4>(unit, footprint.uv.x, footprint.uv.y, footprint.along_x,
                             footprint.along_y);
}

// Linear RGBA.
DEVICE float4 sample_texture(const MaterialTexture& texture, const Footprint& footprint,
                             const Surfaces& surfaces) {
    u64 unit = texture.units[0];
    const u64 magnifying_unit = texture.units[1];
    if (!UNITS_ONLY && !unit)
        return sample_in_software(texture, footprint, surfaces.srgb_to_linear);
    // A CUDA texture object has one filter, where glTF has one each for large and small texels.
    if (unit != magnifying_unit && software_sampler::strip_of(texture, footprint).length <= 1)
        unit = magnifying_unit;
    return sample_unit(unit, footprint);
}
