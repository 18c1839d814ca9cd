// Reads a material's core textures through the texture units, all at once. Where lanes may differ
// in a texture object, the compiler loops over each read and waits there for the one before. So a
// warp takes one material at a time.
#pragma once
#include "common/warp.cuh"
#include "shading/texture_sampler.cuh"

// The slots that the built-in shader reads by the first coordinates as they are, a bit for each.
DEVICE u32 plain_slots(u32 material_flags, bool is_lit) {
    return material_flags / MATERIAL_PLAIN_TEXTURE &
           (is_lit ? (1 << CORE_SLOTS) - 1 : 1 << BASE_COLOR);
}

// Those that have a texture which is read in any other way.
DEVICE u32 irregular_slots(u32 material_flags) {
    return (material_flags / MATERIAL_TEXTURE ^ material_flags / MATERIAL_PLAIN_TEXTURE) &
           ((1 << CORE_SLOTS) - 1);
}

struct CoreTexels {
    float4 of_slot[CORE_SLOTS];

    // Reads this lane's `slots` at `footprint()`, and makes the others white. All lanes call this
    // together.
    template <typename MakeFootprint>
    DEVICE void read(const Surfaces& surfaces, u32 material, u32 slots, MakeFootprint footprint) {
#pragma unroll
        for (float4& texel : of_slot)
            texel = {1, 1, 1, 1};
        u32 waiting = ballot(slots);
        if (!waiting) return;
        u64 units[CORE_SLOTS];
#pragma unroll
        for (u32 slot = 0; slot < CORE_SLOTS; slot++)
            units[slot] = surfaces.materials[material].textures[slot].units[0];
        const Footprint uv = footprint();
#pragma unroll 1
        do {
            const u32 leader = 31 - __clz(waiting);
            const u32 now = material == from_lane(material, leader) ? slots : 0;
#pragma unroll
            for (u32 slot = 0; slot < CORE_SLOTS; slot++) {
                const u64 unit = from_lane(units[slot], leader);
                if (now >> slot & 1) of_slot[slot] = sample_unit(unit, uv);
            }
            waiting ^= ballot(now);
        } while (waiting);
    }
};
