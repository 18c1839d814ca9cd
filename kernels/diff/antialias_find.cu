// Finds the blends of each pixel's two pairs. A thread is a pixel.
#include "diff/antialias.cuh"

namespace diff {

// How far past either centre a crossing still counts.
constexpr f32 OVERSHOOT = 1.0f / 16;

DEVICE i32 blend_of(const VisibilityParams& params, u32 first, u32 second, bool vertical) {
    const PairEdge edge(params, first, second, vertical);
    if (!edge.exists) return 0;
    const float3 line = edge.exit.line();
    if (!(line.x >= fabsf(line.y))) return 0;

    u32 corner;
    const u32 beyond = vertex_beyond(params, edge.exit.corner, corner);
    if (beyond != NONE) {
        // A neighbour with a vertex that is not finite was not drawn.
        const float4 point = edge.scan.point(params.mesh, beyond);
        if (dot(line, xyw(point)) > 0 && is_finite(point)) return 0;
    }
    const f32 place = -line.z / line.x;
    if (!(place > -OVERSHOOT && place < 1 + OVERSHOOT)) return 0;
    const i32 blend = encode_blend(0.5f - __saturatef(place));
    return edge.from_second ? -blend : blend;
}

DEVICE void find_blends(const VisibilityParams& params, u32 pixel) {
    const Stack& stack = params.stack;
    if (pixel >= stack.pixels) return;
    const auto differs = [&](u32 step) {
        return params.rast[min(pixel + step, stack.pixels - 1)].w != params.rast[pixel].w;
    };
    u32 blends = 0;
    // Bit 0 is the pair to the right. Lanes with one pair each take theirs together.
    for (u32 pairs = differs(1) | differs(stack.width) << 1; pairs; pairs &= pairs - 1) {
        const bool vertical = pairs == 2;
        const u32 other = next_pixel(stack, pixel, vertical);
        if (other != NONE)
            blends |= u32(u16(blend_of(params, pixel, other, vertical))) << 16 * vertical;
    }
    params.blends[pixel] = blends;
}

} // namespace diff

EACH_THREAD(VisibilityParams, find_blends)
