// Drawing an opaque triangle straight into the frame with atomics, by a lane, a team or a warp.
#pragma once
#include "include/mask_test.cuh"
#include "include/bits.cuh"
#include "include/edges.cuh"
#include "include/keys.cuh"
#include "include/tally.cuh"

// The side of the largest box of samples that one lane draws.
constexpr i32 TINY_SIDE = 4;
// Four keys fill a 32-byte sector, and an atomic costs by the sector. Stamps start on one.
constexpr i32 SECTOR_PIXELS = 4;
// A team of lanes draws a stamp of 4 × 2 pixels at a time.
constexpr u32 TEAM_LANES = 8;
// The side of the largest box that a team may be given, as its edges are never rebased.
constexpr i32 MAX_TEAM_SIDE = 60;
// A warp draws a stamp of 8 × 4 pixels at a time, and tests the stamps of 2^5 × 2^5 at once.
constexpr i32 STAMP_WIDTH = 8, STAMP_HEIGHT = 4, SHEET_SHIFT = 5;

DEVICE void draw_fragment(const Frame& frame, const Triangle& triangle, i32 x, i32 y) {
    TALLY(frame, fragments, 1);
    const f32 depth = depth_at(triangle, x, y);
    u64& stored = key_at(frame, triangle.origin.view, x, y);
    if (depth > 0 && passes_mask(frame, triangle.origin, x, y))
        atomicMax(&stored, make_key(depth, triangle.origin.id));
}

// The covered samples of a tiny triangle's box. The sample at (x, y) is bit 16 (x % 2) + 2 y + x
// / 2. Edge values are below 2 × 1280 × 5, so a word holds two, each offset by 2^15 to expose its
// sign.
DEVICE u32 tiny_coverage(const Vertex (&v)[3], const Box& box, bool over_2x2) {
    constexpr u32 BOTH = 0x10001, SIGNS = 0x8000 * BOTH;
    const Edges edges =
        edges_from<i32>({v[0].x, v[1].x, v[2].x}, {v[0].y, v[1].y, v[2].y}, box.x0, box.y0, 0);
    const auto pair = [&](i32 x, i32 y) {
        u32 inside = SIGNS;
#pragma unroll
        for (u32 edge = 0; edge < 3; edge++)
            inside &= u32(edges.at(edge, x, y)) * BOTH + ((u32(edges.step_x[edge]) << 16) + SIGNS);
        return inside >> (15 - 2 * y - x / 2);
    };
    u32 covered = pair(0, 0) | pair(0, 1);
    if (over_2x2)
        covered |= pair(2, 0) | pair(2, 1) | pair(0, 2) | pair(2, 2) | pair(0, 3) | pair(2, 3);
    return covered;
}

DEVICE void draw_by_lane(const Frame& frame, const Triangle& triangle, const Box& box,
                         u32 covered) {
    while (covered) {
        const i32 bit = take_any_bit(covered);
        draw_fragment(frame, triangle, box.x0 + (bit >> 4) + (bit & 1) * 2,
                      box.y0 + (bit >> 1 & 3));
    }
}

// Walks the whole box. The lanes of a team need not keep in step.
DEVICE void draw_by_team(const Frame& frame, const Triangle& triangle) {
    const Box box = box_of(triangle);
    const i32 member = lane_index() % TEAM_LANES;
    const i32 first_x = (box.x0 & -SECTOR_PIXELS) + member % 4, first_y = box.y0 + member / 4;
    const Edges edges = edges_from(triangle, first_x, first_y);
    for (i32 x = first_x; x < box.x1; x += 4)
        for (i32 y = first_y; y < box.y1; y += 2) {
            TALLY(frame, fragment_lanes, 1);
            if (edges.contain(x - first_x, y - first_y)) draw_fragment(frame, triangle, x, y);
        }
}

// Lays cells of side 2^shift over `box` from its corner, 8 × 4 at a time, one for each lane. All
// lanes call `visit(x, y, touched)` together, with the first pixel of their cell.
template <typename Visit>
DEVICE void visit_cells(const Triangle& triangle, const Box& box, i32 shift, Visit visit) {
    for (i32 top = box.y0; top < box.y1; top += 4 << shift)
        for (i32 left = box.x0; left < box.x1; left += 8 << shift) {
            const i32 x = left + (lane_index() % 8 << shift), y = top + (lane_index() / 8 << shift);
            visit(x, y,
                  x < box.x1 && y < box.y1 && edges_from(triangle, x, y, shift).contain(0, 0));
        }
}

// Draws the part of the triangle in `sheet`, which is at most 4 × 8 stamps.
DEVICE void draw_sheet(const Frame& frame, const Triangle& triangle, const Box& sheet) {
    const Edges edges = edges_from(triangle, sheet.x0, sheet.y0);
    const i32 lane = lane_index();
    const i32 stamp_x = lane % 4 * STAMP_WIDTH, stamp_y = lane / 4 * STAMP_HEIGHT;
    u32 stamps = ballot(stamp_x < sheet.width() && stamp_y < sheet.height() &&
                        edges.widened(STAMP_WIDTH, STAMP_HEIGHT).contain(stamp_x, stamp_y));
    TALLY(frame, fragment_lanes, __popc(stamps));
    while (stamps) {
        const i32 stamp = take_any_bit(stamps);
        const i32 dx = stamp % 4 * STAMP_WIDTH + lane % STAMP_WIDTH;
        const i32 dy = stamp / 4 * STAMP_HEIGHT + lane / STAMP_WIDTH;
        if (dx < sheet.width() && dy < sheet.height() && edges.contain(dx, dy))
            draw_fragment(frame, triangle, sheet.x0 + dx, sheet.y0 + dy);
    }
}

// The whole warp draws the part of one triangle in `box`.
DEVICE void draw_by_warp(const Frame& frame, const Triangle& triangle, Box box) {
    box.x0 &= -SECTOR_PIXELS;
    visit_cells(triangle, box, SHEET_SHIFT, [&](i32 x, i32 y, bool touched) {
        for (u32 sheets = ballot(touched); sheets;) {
            const u32 lane = take_any_bit(sheets);
            const Box sheet = square(from_lane(x, lane), from_lane(y, lane), 1 << SHEET_SHIFT);
            draw_sheet(frame, triangle, sheet.within(box));
        }
    });
}
