// The frame buffer's words. For opaque draws the greatest key wins, in any order.
#pragma once
#include "common/layouts.cuh"

constexpr u64 BACKGROUND_KEY = 0;

DEVICE u64 make_key(f32 depth, u32 id) {
    return u64(__float_as_uint(depth)) << 32 | ~id;
}

DEVICE f32 depth_of(u64 key) {
    return __uint_as_float(key >> 32);
}

DEVICE u32 id_of(u64 key) {
    return key == BACKGROUND_KEY ? 0 : ~u32(key);
}

// The place of a pixel in one of a stack of images, such as the keys.
DEVICE u64 place_in_stack(u32 width, u32 height, u32 image, u32 x, u32 y) {
    return u64(image) * (width * height) + (y * width + x);
}

DEVICE u64 place_in_stack(const Frame& frame, u32 image, i32 x, i32 y) {
    return place_in_stack(frame.width, frame.height, image, x, y);
}

DEVICE u64 key_index(const Frame& frame, u32 view, i32 x, i32 y) {
    CHECK(x >= 0 && x < frame.width && y >= 0 && y < frame.height);
    return place_in_stack(frame, view, x, y);
}

DEVICE u64& key_at(const Frame& frame, u32 view, i32 x, i32 y) {
    return frame.keys[key_index(frame, view, x, y)];
}

// Asks for a key ahead of an atomic, since one that misses the L2 cache holds up those behind it.
// In a frame that fits the cache, asking would only cost time.
DEVICE void prefetch_key(const Frame& frame, u32 view, i32 x, i32 y) {
#ifndef RASTRUM_EMULATOR
    if (frame.keys.length > CACHED_KEYS)
        asm volatile("prefetch.global.L2 [%0];" ::"l"(&key_at(frame, view, x, y)));
#endif
}

// The index of the draw that holds `id`.
DEVICE u32 draw_holding(const Span<DrawRecord>& draws, u32 id) {
    return last_where(draws.length, [&](u32 draw) { return draws[draw].first_id <= id; });
}

// What a finished key shows, from its id, which is not 0.
DEVICE Winner winner_of(const Frame& frame, u32 id) {
    const Span<Winner>& winners = frame.surfaces.winners;
    return winners.length ? winners[id - 1] : Winner{id, id, draw_holding(frame.draws, id)};
}
