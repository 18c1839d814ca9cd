// Masks as the rasterizing stages see them. Only a kernel's FULL variant tests them.
#pragma once
#include "common/keys.cuh"
#if FULL
#include "shading/alpha_mask.cuh"

// Out of line, as the stages would otherwise hold many copies of the sampler.
__device__ __noinline__ f32 call_mask(const Frame& frame, u32 view, u32 id, i32 x, i32 y) {
    return mask_verdict(frame.surfaces, frame.views[view].camera, id, x, y);
}
#endif

// A shader that writes depth changes `depth`, which is 1 until then.
DEVICE bool passes_mask(const Frame& frame, const Origin& origin, i32 x, i32 y, f32& depth) {
#if FULL
    if (origin.draw_and_flags & ALPHA_MASKED) {
        const f32 verdict = call_mask(frame, origin.view, origin.id, x, y);
        if (WRITES_DEPTH) depth = verdict;
        return verdict > 0;
    }
#endif
    return true;
}

// The same for the depth in `key`.
DEVICE bool passes_mask(const Frame& frame, const Origin& origin, i32 x, i32 y, u64& key) {
    f32 depth = 1;
    const bool passes = passes_mask(frame, origin, x, y, depth);
    if (WRITES_DEPTH) key = make_key(depth, origin.id);
    return passes;
}
