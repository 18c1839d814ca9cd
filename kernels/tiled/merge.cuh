// The stencil test, the depth test and blending for one sample, as in
// docs/reference/ordered-output.md.
#pragma once
#include "common/layouts.cuh"
#include "common/vector.cuh"

template <typename T>
DEVICE bool compares(u32 function, T value, T stored) {
    return function & (value < stored ? 1 : value == stored ? 2 : 4);
}

DEVICE u32 updated_stencil(u32 operation, u32 value, u32 reference) {
    switch (operation) {
    case STENCIL_ZERO:
        return 0;
    case STENCIL_REPLACE:
        return reference;
    case STENCIL_INVERT:
        return ~value;
    case STENCIL_INCREMENT_CLAMP:
        return min(value + 1, 255u);
    case STENCIL_DECREMENT_CLAMP:
        return max(value, 1u) - 1;
    case STENCIL_INCREMENT_WRAP:
        return value + 1;
    case STENCIL_DECREMENT_WRAP:
        return value - 1;
    default:
        return value;
    }
}

// Runs both tests, updates what is stored, and returns whether the sample passed.
DEVICE bool test_sample(const OutputState& state, bool counter_clockwise, f32 depth,
                        f32& stored_depth, u8& stored_stencil) {
    // Depth is reversed, so the lesser distance is the greater depth.
    bool passes = compares(state.depth_compare, -depth, -stored_depth);
    if (state.has_stencil) {
        const StencilRule& rule = state.stencil_rules[counter_clockwise];
        const u32 old = stored_stencil, read = state.read_mask;
        const bool stencil_passes = compares(rule.compare, state.reference & read, old & read);
        const u32 operation = !stencil_passes ? rule.fail : passes ? rule.pass : rule.depth_fail;
        const u32 changed = old ^ updated_stencil(operation, old, state.reference);
        stored_stencil = old ^ (changed & state.write_mask);
        passes &= stencil_passes;
    }
    if (passes && state.depth_write) stored_depth = depth;
    return passes;
}

// Blend::OVER, for a source that is already premultiplied.
DEVICE float4 over(float4 source, float4 destination) {
    return extend(mad(xyz(destination), 1 - source.w, xyz(source)),
                  fmaf(destination.w, 1 - source.w, source.w));
}

// What one channel's blend factors can be made of.
struct Channel {
    f32 source, destination, constant, source_alpha, destination_alpha;
    bool is_alpha;

    DEVICE f32 factor(u32 kind) const {
        const u32 plain = kind & ~1u;
        const f32 room = 1 - destination_alpha;
        if (plain == FACTOR_SATURATED)
            return is_alpha ? 1 : room < source_alpha ? room : source_alpha;
        const f32 value = plain == FACTOR_SOURCE              ? source
                          : plain == FACTOR_SOURCE_ALPHA      ? source_alpha
                          : plain == FACTOR_DESTINATION       ? destination
                          : plain == FACTOR_DESTINATION_ALPHA ? destination_alpha
                          : plain == FACTOR_CONSTANT          ? constant
                                                              : 0;
        return kind & 1 ? 1 - value : value;
    }

    DEVICE f32 blend(const Equation& equation) const {
        const u32 operation = equation.operation;
        if (operation == BLEND_MIN) return destination < source ? destination : source;
        if (operation == BLEND_MAX) return destination > source ? destination : source;
        const f32 scaled = source * factor(equation.source);
        return fmaf(operation == BLEND_SUBTRACT ? -destination : destination,
                    factor(equation.destination),
                    operation == BLEND_REVERSE_SUBTRACT ? -scaled : scaled);
    }
};

DEVICE float4 blend_by_equations(const OutputState& state, float4 s, float4 d) {
    const float4 c = state.constant;
    return {Channel{s.x, d.x, c.x, s.w, d.w, false}.blend(state.equations[0]),
            Channel{s.y, d.y, c.y, s.w, d.w, false}.blend(state.equations[0]),
            Channel{s.z, d.z, c.z, s.w, d.w, false}.blend(state.equations[0]),
            Channel{s.w, d.w, c.w, s.w, d.w, true}.blend(state.equations[1])};
}

// `source` has straight alpha.
DEVICE float4 blended_color(const OutputState& state, float4 source, float4 stored) {
    float4 color = premultiply(source);
    if (state.blending == BLENDING_OVER) color = over(color, stored);
    if (state.blending == BLENDING_GENERAL) color = blend_by_equations(state, source, stored);
    return color;
}

// `color` in the channels that the draw writes, and `stored` in the others.
DEVICE float4 written_channels(const OutputState& state, float4 color, float4 stored) {
    const u32 written = state.color_write;
    return {written & 1 ? color.x : stored.x, written & 2 ? color.y : stored.y,
            written & 4 ? color.z : stored.z, written & 8 ? color.w : stored.w};
}
