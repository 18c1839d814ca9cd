// Triangles of medium size, drawn by a warp straight into the frame. The lanes stand first for
// triangles, then for their rows, and then for the fragments in those rows, so they stay busy at
// any size and shape, and neighbouring lanes' atomics fall in the same sectors.
#pragma once
#include "common/edges.cuh"
#include "common/keys.cuh"
#include "hybrid/mask_queue.cuh"
#include "common/tally.cuh"

// An edge as a bound on the columns of each row of a box.
struct alignas(16) Boundary {
    i32 value, step_y; // of its function, in the box's first column
    i32 step_x;        // positive on the left of the triangle
    f32 inverse_step;  // of |step_x|

    // Narrows the columns from `first` to `last`. The estimate is the rounded-down quotient or one
    // more wherever that is near the box, and the remainder tells which.
    DEVICE void narrow(i32 row, i32& first, i32& last) const {
        const i32 at_start = value + step_y * row;
        const i32 estimate = __float2int_rn(at_start * inverse_step);
        const i32 quotient = estimate + ((at_start - estimate * abs(step_x)) >> 31);
        if (step_x > 0) first = max(first, -quotient);
        if (step_x < 0) last = min(last, quotient);
    }
};

struct alignas(16) SpanTriangle {
    Boundary boundaries[3];
    i32 x0, y0, width;
    u32 first_place; // of its first row, among the warp's rows
    i32 corner_x, corner_y;
    f32 z, dz_dy;
    f32 dz_dx, z_min, z_max;
    Origin origin;
};

// The covered pixels of one row. `key_index`, `offset_x`, `pixel` and `mask_place` hold for place 0
// among the warp's fragments, wherever in them the row starts.
struct alignas(16) Row {
    u64 key_index;
    i32 offset_x; // from corner 0, in sub-pixels
    f32 z;        // at the x of corner 0
    f32 dz_dx, z_min, z_max;
    u32 id;
#if FULL
    u32 pixel; // x + 2^16 y
    u32 view, draw_and_flags;
    u32 mask_place;
#endif
};

struct SpanMemory {
    SpanTriangle triangles[32];
    LaneRecords<Row> rows;
};

// Whether the edge functions fit 32 bits all over `box`, as `draw_spans` needs. Any of 60 × 60
// does.
DEVICE bool suits_spans(const Triangle& t, const Box& box) {
    const f32 extent_x = max(max(t.x[0], t.x[1]), t.x[2]) - min(min(t.x[0], t.x[1]), t.x[2]);
    const f32 extent_y = max(max(t.y[0], t.y[1]), t.y[2]) - min(min(t.y[0], t.y[1]), t.y[2]);
    return fmaf(extent_x, box.height(), extent_y * box.width()) < 0.98f * 0x1p30f;
}

DEVICE SpanTriangle make_span_triangle(const Triangle& t, const Box& box, u32 first_place) {
    CHECK(suits_spans(t, box));
    const Edges edges = edges_from(t, box.x0, box.y0);
    // A level edge bounds no column. It lies along the box, which already leaves out what it would.
    const auto boundary = [&](u32 edge) {
        return Boundary{edges.value[edge], edges.step_y[edge], edges.step_x[edge],
                        __fdividef(1.0f, abs(edges.step_x[edge]))};
    };
    return {{boundary(0), boundary(1), boundary(2)},
            box.x0,
            box.y0,
            box.width(),
            first_place,
            t.x[0],
            t.y[0],
            t.z,
            t.dz_dy,
            t.dz_dx,
            t.z_min,
            t.z_max,
            t.origin};
}

// `masks_end` is the end of the warp's queue of masked fragments.
DEVICE void draw_fragment(const HybridParams& params, const Row& row, u32 place, u32 masks_end) {
    const Frame& frame = params.frame;
    const f32 unclamped = fmaf(row.dz_dx, i32(row.offset_x + place * SUBPIXELS), row.z);
    const f32 depth = fminf(fmaxf(unclamped, row.z_min), row.z_max);
    u64 key = make_key(depth, row.id);
    u64& stored = frame.keys[row.key_index + place];
    TALLY(frame, fragments, 1);
#if FULL
    const Origin origin = {row.id, row.view, row.draw_and_flags};
    const MaskPlaces places = {row.mask_place, masks_end};
    const u32 pixel = row.pixel + place;
    if (is_masked(row.draw_and_flags) &&
        !places.offer(params, place, origin, pixel & 0xffff, pixel >> 16, key))
        return;
#endif
    if (depth > 0) atomicMax(&stored, key);
}

// Draws row `row` of its box for each lane's triangle, if the lane `exists`.
DEVICE void draw_rows(const HybridParams& params, const SpanTriangle& t, i32 row, bool exists,
                      LaneRecords<Row>& rows) {
    const Frame& frame = params.frame;
    i32 first = 0, last = t.width - 1;
#pragma unroll
    for (const Boundary& boundary : t.boundaries)
        boundary.narrow(row, first, last);
    const bool covers = exists && first <= last;
    if (covers) prefetch_key(frame, t.origin.view, t.x0 + first, t.y0 + row);
    const Packing fragments(covers ? last - first + 1 : 0);
    const u32 masked_count = is_masked(t.origin.draw_and_flags) ? fragments.count : 0;
    MaskPlaces places = {};
    if (FULL && any_lane(masked_count)) places = MaskPlaces::reserve(params, masked_count);
    if (fragments.count) {
        const i32 x = t.x0 + first, y = t.y0 + row, x_at_0 = x - fragments.start;
        CHECK(t.x0 + last < frame.width);
        const Row own = {
            key_index(frame, t.origin.view, x, y) - fragments.start,
            x_at_0 * SUBPIXELS - t.corner_x,
            fmaf(t.dz_dy, y * SUBPIXELS - t.corner_y, t.z),
            t.dz_dx,
            t.z_min,
            t.z_max,
            t.origin.id,
#if FULL
            u32(x_at_0 + (y << 16)),
            t.origin.view,
            t.origin.draw_and_flags,
            places.first - fragments.start,
#endif
        };
        rows.store(fragments.owner_index, own);
    }
    __syncwarp();
    fragments.for_each([&](u32 place, u32 owner) {
        const Row own = rows.load(owner);
        TALLY(frame, fragment_lanes, 1);
        if (place < fragments.total) draw_fragment(params, own, place, places.end);
    });
    __syncwarp();
}

// Draws the part of each lane's triangle in its `box`, which lies within the triangle's own and
// may be empty. All lanes call this together.
DEVICE void draw_spans(const HybridParams& params, const Triangle& triangle, const Box& box,
                       SpanMemory& memory) {
    const Packing rows(box.is_empty() ? 0 : box.height());
    if (rows.count)
        memory.triangles[rows.owner_index] = make_span_triangle(triangle, box, rows.start);
    __syncwarp();
    rows.for_each([&](u32 place, u32 owner) {
        const SpanTriangle own = memory.triangles[owner];
        draw_rows(params, own, place - own.first_place, place < rows.total, memory.rows);
    });
}
