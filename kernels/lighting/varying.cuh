// The code of this folder also compiles for the host (crates/lighting). For plain frames an f32 is
// there a whole vector of fragments. So outside `#if RICH`, a value that varies between fragments
// may steer the code only through these two functions, and the result must not depend on the first.
#pragma once
#include "common/vector.cuh"

#ifndef RICH
#define RICH 0
#endif
// An environment and shadows are the part of RICH that a kernel can have alone.
#ifndef SHADOWED
#define SHADOWED RICH
#endif

namespace lighting {

constexpr float PI = 3.14159265f, INVERSE_PI = 0.318309886f;

#ifndef HOST_VECTORS
DEVICE bool any_positive(f32 test) {
    return test > 0;
}

DEVICE f32 where_positive(f32 test, f32 chosen, f32 otherwise) {
    return test > 0 ? chosen : otherwise;
}
#endif

DEVICE f32 squared(f32 x) {
    return x * x;
}

template <typename Function>
DEVICE float3 by_channel(float3 color, Function function) {
    return {function(color.x), function(color.y), function(color.z)};
}

} // namespace lighting
