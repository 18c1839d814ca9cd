// The outputs that follow from a pixel's key alone.
#pragma once
#include "common/keys.cuh"

// Along the view's axis.
DEVICE f32 distance_of(const View& view, u64 key) {
    const f32 raw = depth_of(key), *decoder = view.depth_decoder;
    if (key == BACKGROUND_KEY) return 0;
    return fmaf(raw, decoder[0], decoder[1]) / fmaf(raw, decoder[2], decoder[3]);
}

DEVICE u32 words_of_key_output(const Frame& frame, u32 output) {
    return output == OUTPUT_TRIANGLE && frame.surfaces.winners.length ? 2 : 1;
}

// One of the words of `output` for the key at `place`. `object_ids` has one for each draw.
DEVICE u32 key_output(const Frame& frame, Span<u32> object_ids, u32 output, u64 place, u32 word) {
    const u64 key = frame.keys[place];
    if (key == BACKGROUND_KEY) return 0;
    const auto winner = [&] { return winner_of(frame, id_of(key)); };
    static_assert(KEY_OUTPUTS == 7, "a new output needs its case here");
    switch (output) {
    case OUTPUT_TRIANGLE:
        return winner().wide_id >> 32 * word;
    case OUTPUT_RAW_DEPTH:
        return __float_as_uint(depth_of(key));
    case OUTPUT_DEPTH:
        return __float_as_uint(
            distance_of(frame.views[place / u32(frame.width * frame.height)], key));
    case OUTPUT_INSTANCE:
        return 1 + frame.draws[winner().draw].instance;
    case OUTPUT_OBJECT:
        return object_ids[winner().draw];
    case OUTPUT_MASK:
        return 1;
    default:
        CHECK(output == OUTPUT_MATERIAL);
        return 1 + frame.draws[winner().draw].material;
    }
}
