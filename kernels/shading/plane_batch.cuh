// A warp's batch of up to 32 triangles, each set up by one lane and then shaded at many pixels.
// Pixels come in groups of one for each lane, and all lie in one square of planes.cuh.
#pragma once
#include "shading/planar_fragment.cuh"

// For a lane that sees no triangle.
constexpr u32 NO_SLOT = 32;

struct PlaneMemory {
    TrianglePlanes planes[32];
    u32 ids[32];

    // All lanes call this together.
    DEVICE float4 shade(const ShadeUniforms& frame, u32 camera, u32 slot, uint2 pixel) const {
        if (!any_lane(slot != NO_SLOT)) return {};
        return shade_from_planes(frame, camera, planes[slot % 32], ids[slot % 32], pixel,
                                 slot != NO_SLOT);
    }
};

// All lanes call each method together.
class PlaneBatch {
  public:
    u32 groups = 0;

    // Adds a group, in which this lane sees `id` or 0. Returns false if there is no room for it,
    // which an empty batch always has.
    DEVICE bool add(PlaneMemory& memory, u32 id) {
        const u32 leader = __ffs(__match_any_sync(ALL_LANES, id)) - 1;
        const bool leads = id && leader == lane_index();
        const u32 leaders = ballot(leads), slot = count + __popc(leaders & ((1u << leader) - 1));
        if (count + __popc(leaders) > 32 || groups == sizeof slots) return false;
        if (leads) memory.ids[slot] = id;
        slots |= u64(id ? slot : NO_SLOT) << 8 * groups++;
        count += __popc(leaders);
        return true;
    }

    // `pixel` is any of the square.
    DEVICE void set_up(const ShadeUniforms& frame, u32 camera, uint2 pixel,
                       PlaneMemory& memory) const {
        __syncwarp();
        if (lane_index() < count)
            set_up_planes(frame, camera, memory.ids[lane_index()], pixel,
                          memory.planes[lane_index()]);
        __syncwarp();
    }

    // Removes the first group, and returns this lane's slot in it.
    DEVICE u32 take() {
        const u32 slot = slots & 255;
        slots >>= 8;
        groups--;
        return slot;
    }

  private:
    u32 count = 0;
    u64 slots = 0; // a byte for each group
};
