// The rich shader, for one fragment after another.
#define RICH 1
#include "scalar.h"

namespace {
#include "lighting/lit_color.cuh"

// One lane of a `T` whose every number is a vector of `lanes`.
template <typename T>
T lane_of(const float* vectors, u32 lanes, u32 lane) {
    T value;
    for (u32 word = 0; word < sizeof(T) / sizeof(float); word++)
        reinterpret_cast<float*>(&value)[word] = vectors[word * lanes + lane];
    return value;
}
} // namespace

// Fills the first `count` lanes of `colors`. `texels` has a pointer for each slot of an extension,
// which is null where the material has no texture. `behind` may be null too.
extern "C" [[gnu::flatten]] void rastrum_rich_color(const void* illumination, const void* view,
                                                    const void* behind, const void* factors,
                                                    const float* points, const float* frames,
                                                    const float* const* texels, u32 lanes,
                                                    u32 count, float* colors) {
    using namespace lighting;
    for (u32 lane = 0; lane < count; lane++) {
        const auto texel = [&](TextureSlot slot, float4 absent) {
            const float* found = texels[slot - CORE_SLOTS];
            return found ? lane_of<float4>(found, lanes, lane) : absent;
        };
        const ExtensionPoint more = extension_point(
            *(const ExtensionFactors*)factors, lane_of<ExtensionFrame>(frames, lanes, lane), texel);
        const float3 color = lit_color(lane_of<ShadingPoint>(points, lanes, lane), more,
                                       *(const Illumination*)illumination, *(const ShadeView*)view,
                                       (const BehindView*)behind);
        colors[lane] = color.x;
        colors[lanes + lane] = color.y;
        colors[2 * lanes + lane] = color.z;
    }
}
