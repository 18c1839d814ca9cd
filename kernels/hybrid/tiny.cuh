// Unmasked triangles whose box holds at most 4 × 4 samples, each drawn by one lane in 32-bit
// arithmetic. Their corners are measured from the first sample of that box.
#pragma once
#include "common/bits.cuh"
#include "common/edges.cuh"
#include "common/keys.cuh"
#include "common/tally.cuh"

static_assert(TINY_SIDE <= 4);

// In a box of 8 × 8, edge values are at most 2304² / 256, so a word holds those of two rows, each
// offset by 2^15 to expose its sign.
class PackedEdges {
  public:
    DEVICE explicit PackedEdges(const Vertex (&v)[3]) {
#pragma unroll
        for (u32 edge = 0; edge < 3; edge++) {
            const Vertex &from = v[edge], &to = v[(edge + 1) % 3];
            const i32 step_x = from.y - to.y, step_y = to.x - from.x;
            const i32 value =
                (from.x * to.y - from.y * to.x + fill_bias(step_x, step_y)) >> SUBPIXEL_BITS;
            words[edge] = value * BOTH + (step_y * 0x10000u + SIGNS);
            steps_x[edge] = step_x;
            steps_y[edge] = step_y;
        }
    }

    // A bit for each covered one of the samples (x, y) and (x, y + 1), where y is 0 or 2.
    DEVICE u32 pair(u32 x, u32 y) const {
        u32 inside = SIGNS;
#pragma unroll
        for (u32 edge = 0; edge < 3; edge++)
            inside &= steps_y[edge] * (y * BOTH) + (steps_x[edge] * (x * BOTH) + words[edge]);
        return inside >> (15 - 4 * y - x);
    }

    // From a sum of pairs to a word in which sample (x, y) is bit 8 y + x.
    static DEVICE u32 in_rows(u32 pairs) {
        return __byte_perm(pairs, 0, 0x3120);
    }

  private:
    static constexpr u32 BOTH = 0x10001, SIGNS = 0x8000 * BOTH;
    u32 words[3], steps_x[3], steps_y[3];
};

// The covered samples of the first 4 × 4.
DEVICE u32 tiny_coverage(const Vertex (&v)[3], bool over_2x2) {
    const PackedEdges edges(v);
    u32 pairs = edges.pair(0, 0) + edges.pair(1, 0);
    if (over_2x2)
        pairs += edges.pair(2, 0) + edges.pair(3, 0) + edges.pair(0, 2) + edges.pair(1, 2) +
                 edges.pair(2, 2) + edges.pair(3, 2);
    return PackedEdges::in_rows(pairs);
}

// Draws the samples `covered` of the box that starts at pixel (x0, y0).
DEVICE void draw_tiny(const Frame& frame, const Triangle& local, i32 x0, i32 y0, u32 covered) {
    // Offsets in bytes keep the loop's arithmetic to 32 bits.
    char* const first = reinterpret_cast<char*>(&key_at(frame, local.origin.view, x0, y0));
    constexpr u32 KEY_BYTES = sizeof(u64);
    const u32 row_bytes = frame.width * KEY_BYTES;
    while (covered) {
        const u32 bit = take_any_bit(covered), x = bit & 3, y = bit >> 3;
        // These are small integers, so they are exact.
        const f32 offset_x = fmaf(x, SUBPIXELS, -local.x[0]),
                  offset_y = fmaf(y, SUBPIXELS, -local.y[0]);
        const f32 depth = depth_at_offset(local, offset_x, offset_y);
        TALLY(frame, fragments, 1);
        CHECK(x0 + x < frame.width && y0 + y < frame.height);
        // The background's key changes nothing, and costs less than a branch.
        atomicMax(reinterpret_cast<u64*>(first + (y * row_bytes + x * KEY_BYTES)),
                  depth > 0 ? make_key(depth, local.origin.id) : BACKGROUND_KEY);
    }
}
