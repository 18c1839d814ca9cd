// Takes the gradient of the antialiased image to the colours and the positions. A thread is a pixel
// and its two pairs.
#include "diff/antialias.cuh"

namespace diff {

DEVICE void gather_color(const VisibilityParams& params, u32 pixel, const Blends& blends) {
    const u64 channels = params.channels;
    each_group(channels, [&](u32 first, u32 count) {
        const auto grad = [&](u32 at) { return load(params.out, at * channels + first, count); };
        const float4 own = grad(pixel);
        float4 sum = own;
        blends.each(pixel, params.stack.width, [&](u32 other, f32 size, bool gains) {
            sum = gains ? scaled_sum(own, -size, sum) : scaled_sum(grad(other), size, sum);
        });
        store(params.grad_color, pixel * channels + first, count, sum);
    });
}

DEVICE void move_edge(const VisibilityParams& params, u32 pixel, bool vertical, i32 blend) {
    // At ½ the crossing was clamped.
    if (blend == 0 || abs(blend) > BLEND_STEPS) return;
    const u32 other = pixel + (vertical ? params.stack.width : 1),
              gains = blend > 0 ? pixel : other;
    const u64 channels = params.channels;
    f32 grad_blend = 0;
    each_group(channels, [&](u32 first, u32 count) {
        const auto color = [&](u32 at) { return load(params.color, at * channels + first, count); };
        grad_blend +=
            dot(load(params.out, gains * channels + first, count), color(other) - color(pixel));
    });
    const PairEdge edge(params, pixel, other, vertical);
    if (!edge.exists) return;
    const f32 grad_place = (edge.from_second ? grad_blend : -grad_blend) * params.boost;
    const float3 line = edge.exit.line();
    edge.exit.add_gradient(params, edge.scan, {1, line.y / line.x}, grad_place);
}

DEVICE void differentiate(const VisibilityParams& params, u32 pixel) {
    if (pixel >= params.stack.pixels) return;
    const Blends blends(params, pixel);
    if (params.grad_color.length) gather_color(params, pixel, blends);
    if (!params.grad_positions.values.length) return;
#pragma unroll 1
    for (u32 vertical = 0; vertical < 2; vertical++)
        move_edge(params, pixel, vertical, vertical ? blends.above : blends.right);
}

} // namespace diff

EACH_THREAD(VisibilityParams, differentiate)
