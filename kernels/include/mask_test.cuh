// Alpha masks as the rasterizing stages see them. Only a kernel's FULL variant tests them.
#pragma once
#include "include/layouts.cuh"
#if FULL
#include "include/alpha_mask.cuh"

// Out of line, as the stages would otherwise hold many copies of the sampler.
__device__ __noinline__ bool mask_keeps(const Frame& frame, u32 view, u32 id, i32 x, i32 y) {
    return passes_alpha_mask(frame.surfaces, frame.views[view].camera, id, x, y);
}
#endif

DEVICE bool passes_mask(const Frame& frame, const Origin& origin, i32 x, i32 y) {
#if FULL
    if (origin.draw_and_flags & ALPHA_MASKED)
        return mask_keeps(frame, origin.view, origin.id, x, y);
#endif
    return true;
}
