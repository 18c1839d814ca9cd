// Tests boxes against what the earlier rounds have drawn. Keys only ever rise, so a box that is
// strictly behind them at every sample that it may cover can change no pixel.
#pragma once
#include "common/keys.cuh"
#include "hybrid/verdicts.cuh"

// Stands for a texel off the image: no depth's bits are greater.
constexpr i32 NO_TEXEL = 0x7fffffff;

// One level of a view's depth pyramid. At level 0, a texel is the upper half of a key.
struct DepthLevel {
    i32* texels;
    i32 step, columns, rows;

    DEVICE DepthLevel(const RoundParams& params, u32 view, u32 level) {
        const Frame& frame = params.hybrid.frame;
        const DepthPyramid& pyramid = params.pyramid;
        CHECK(level <= pyramid.top);
        columns = ((frame.width - 1) >> level) + 1;
        rows = ((frame.height - 1) >> level) + 1;
        step = level ? 1 : 2;
        const u64 start = u64(place_of(params.hybrid, view)) * pyramid.view_texels;
        texels = level ? &pyramid.texels[start + pyramid.starts[level]]
                       : reinterpret_cast<i32*>(&key_at(frame, view, 0, 0)) + 1;
    }

    DEVICE bool holds(i32 x, i32 y) const { return x < columns && y < rows; }

    DEVICE i32& at(i32 x, i32 y) const {
        CHECK(x >= 0 && y >= 0 && holds(x, y));
        return texels[(y * columns + x) * step];
    }
};

// Level 0 has an image for each sample. The others have one for them all.
template <typename Visit>
DEVICE void for_each_image(const RoundParams& params, u32 view, u32 level, Visit visit) {
    u32 left = level ? 1 : sample_count(spread_of(params.hybrid));
#pragma unroll 1
    do
        visit(DepthLevel(params, view + --left, level));
    while (left);
}

// The lowest level at which `samples` lie in at most TESTED_TEXELS each way.
DEVICE u32 level_for(const Box& samples) {
    const u32 level = 32 - __clz((max(samples.width(), samples.height()) - 1) / TESTED_TEXELS);
    const Box texels = samples.in_cells(level);
    return level + (max(texels.width(), texels.height()) > TESTED_TEXELS);
}

// The bits of a depth that none of `samples` is behind.
DEVICE i32 farthest_in(const RoundParams& params, u32 view, const Box& samples) {
    const u32 shift = level_for(samples);
    const Box box = samples.in_cells(shift);
    i32 farthest = NO_TEXEL;
    for_each_image(params, view, shift, [&](const DepthLevel& level) {
#pragma unroll
        for (i32 dy = 0; dy < TESTED_TEXELS; dy++)
#pragma unroll
            for (i32 dx = 0; dx < TESTED_TEXELS; dx++)
                if (dx < box.width() && dy < box.height())
                    farthest = min(farthest, level.at(box.x0 + dx, box.y0 + dy));
    });
    return farthest;
}

DEVICE Verdict judge_in_round(const RoundParams& params, u32 view, const BoxFootprint& footprint) {
    if (footprint.verdict != Verdict::Unclipped) return footprint.verdict;
    if (footprint.samples.is_empty()) return Verdict::Outside;
    // An equal depth proves nothing, as the earlier triangle keeps a tie.
    const bool is_hidden =
        params.round > 0 && footprint.nearest < farthest_in(params, view, footprint.samples);
    return is_hidden ? Verdict::Hidden : Verdict::Unclipped;
}

DEVICE ViewRounds& rounds_of(const RoundParams& params, u32 view) {
    return params.views[place_of(params.hybrid, view)];
}

// Many threads say the same, so most need not write.
DEVICE void ask_for_round(const RoundParams& params, u32 view, u32 round) {
    u32& is_needed = rounds_of(params, view).is_needed[round];
    if (!is_needed) is_needed = 1;
}

DEVICE const CullBox& box_of(const RoundParams& params, const CullNode& node) {
    return params.node_boxes[node.own_box];
}

DEVICE BoxFootprint footprint_of(const RoundParams& params, const CullNode& node, u32 view_index) {
    const Frame& frame = params.hybrid.frame;
    const View& view = frame.views[view_index];
    const DrawRecord& draw = draw_in(frame, view, node.draw);
    if (is_hidden(draw)) return {Verdict::Outside};
    return footprint_of(frame, box_of(params, node).bounds, compose_matrix(view, draw),
                        sample_offset_of(view), spread_of(params.hybrid));
}
