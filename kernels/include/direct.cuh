// Drawing an opaque triangle straight into the frame with atomics, by a team or a warp.
#pragma once
#include "include/mask_test.cuh"
#include "include/bits.cuh"
#include "include/edges.cuh"
#include "include/keys.cuh"
#include "include/tally.cuh"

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

// Walks the whole box. The lanes of a team need not keep in step.
DEVICE void draw_by_team(const Frame& frame, const Triangle& triangle) {
    const Box box = box_of(triangle);
    const i32 member = lane_index() % TEAM_LANES;
    const i32 first_x = (box.x0 & -SECTOR_PIXELS) + member % 4, first_y = box.y0 + member / 4;
    const Edges edges = edges_from(triangle, first_x, first_y);
#pragma unroll 1
    for (i32 x = first_x, y = first_y; x < box.x1;) {
        TALLY(frame, fragment_lanes, 1);
        if (y < box.y1 && edges.contain(x - first_x, y - first_y))
            draw_fragment(frame, triangle, x, y);
        y += 2;
        if (y >= box.y1) {
            y = first_y;
            x += 4;
        }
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

// The whole warp draws the part of one triangle in `box`. It tests 8 × 4 sheets at once.
DEVICE void draw_by_warp(const Frame& frame, const Triangle& triangle, Box box) {
    constexpr i32 SIDE = 1 << SHEET_SHIFT;
    box.x0 &= -SECTOR_PIXELS;
    for (i32 top = box.y0; top < box.y1; top += 4 * SIDE)
        for (i32 left = box.x0; left < box.x1; left += 8 * SIDE) {
            const auto sheet = [&](i32 lane) {
                return square(left + lane % 8 * SIDE, top + lane / 8 * SIDE, SIDE).within(box);
            };
            const Box own = sheet(lane_index());
            u32 sheets = ballot(!own.is_empty());
            if (sheets & (sheets - 1))
                sheets &= ballot(edges_from(triangle, own.x0, own.y0, SHEET_SHIFT).contain(0, 0));
            while (sheets)
                draw_sheet(frame, triangle, sheet(take_any_bit(sheets)));
        }
}
