// The sRGB curve, to the very bytes that the host rounds to.
#pragma once
#include "common/base.cuh"

// `steps` has, for each byte, the lowest linear value that rounds to a higher one.
// The estimate is the code or one less, and the step above it tells which. NaN gives 0.
DEVICE u32 srgb_code(const f32* steps, f32 linear) {
    const f32 value = fminf(fmaxf(linear, 0), 1);
    const f32 encoded =
        value <= 0.0031308f ? 12.92f * value : fmaf(1.055f, __powf(value, 1 / 2.4f), -0.055f);
    const u32 estimate = u32(255 * encoded);
    return estimate + (value >= steps[estimate]);
}
