// Unmasked triangles whose box holds at most 8 × 8 samples, drawn straight from setup. A lane finds
// one triangle's coverage, and eight lanes then draw its columns. The L2 cache takes one atomic
// instruction's keys of a sector together, so that is faster than a lane for each triangle.
#pragma once
#include "hybrid/tiny.cuh"

constexpr i32 SMALL_SIDE = 8;

// The covered samples: the one at (x, y) is bit 8 y + x. Corners are measured from the first.
DEVICE u64 small_coverage(Vertex (&v)[3], bool over_4_rows) {
    const auto four_rows = [&] {
        const PackedEdges edges(v);
        u32 pairs = 0;
#pragma unroll
        for (u32 x = 0; x < SMALL_SIDE; x++)
            pairs += edges.pair(x, 0) + edges.pair(x, 2);
        return PackedEdges::in_rows(pairs);
    };
    const u32 upper = four_rows();
    if (!over_4_rows) return upper;
#pragma unroll
    for (Vertex& vertex : v)
        vertex.y -= 4 * SUBPIXELS;
    return u64(four_rows()) << 32 | upper;
}

// Draws the samples `covered` of each lane's box, which starts at pixel (x0, y0). All lanes call
// this together, and have one view.
DEVICE void draw_small(const Frame& frame, const Triangle& local, i32 x0, i32 y0, u64 covered) {
    const u32 column = lane_index() % SMALL_SIDE, own_pixel = y0 * frame.width + x0;
    const u32 owners = ballot(covered != 0);
    u64* const keys = &key_at(frame, local.origin.view, 0, 0) + column;
#pragma unroll 1
    for (u32 first = 0; first < 32 && owners >> first; first += 32 / SMALL_SIDE) {
        const u32 owner = first + lane_index() / SMALL_SIDE;
        const Triangle plane = {{},
                                {},
                                from_lane(local.z, owner),
                                from_lane(local.dz_dx, owner),
                                from_lane(local.dz_dy, owner),
                                from_lane(local.z_min, owner),
                                from_lane(local.z_max, owner)};
        const u32 id = from_lane(local.origin.id, owner);
        // These are small integers, so they are exact.
        const f32 offset_x = i32(column * SUBPIXELS) - from_lane(local.x[0], owner);
        f32 offset_y = -from_lane(local.y[0], owner);
        u64* key = keys + from_lane(own_pixel, owner);
#pragma unroll 1
        for (u64 rows = from_lane(covered, owner) >> column & 0x0101010101010101; rows;
             rows >>= SMALL_SIDE, offset_y += SUBPIXELS, key += frame.width) {
            const f32 depth = depth_at_offset(plane, offset_x, offset_y);
            TALLY(frame, fragments, rows & 1);
            CHECK(!(rows & 1) || key < keys - column + frame.width * frame.height);
            if (rows & 1 && depth > 0) atomicMax(key, make_key(depth, id));
        }
    }
}
