// The plain shader and the tone maps, for a vector of LANES fragments.
#ifdef __AVX__
#include <immintrin.h>
#endif

#include "scalar.h"

#define JOIN(name, lanes) name##_##lanes
#define FOR_LANES(name, lanes) JOIN(name, lanes)

namespace {
#if LANES > 1
namespace vectors {
#include "vectors.h"
#endif
#include "lighting/lit_color.cuh"
#include "lighting/tonemap.cuh"

using Color = float3;
#if LANES > 1
} // namespace vectors
namespace lighting = vectors::lighting;
using vectors::Color;
#endif
} // namespace

// The pointers have no types, since those of an unnamed namespace would hide the functions.
extern "C" [[gnu::flatten]] void FOR_LANES(rastrum_lit_color,
                                           LANES)(const void* illumination, const void* view,
                                                  const void* point, void* color) {
    *(Color*)color =
        lighting::lit_color(*(const lighting::ShadingPoint*)point,
                            *(const Illumination*)illumination, *(const ShadeView*)view);
}

extern "C" [[gnu::flatten]] void FOR_LANES(rastrum_tonemap, LANES)(u32 tonemap, void* color) {
    *(Color*)color = lighting::tonemapped(*(Color*)color, tonemap);
}
