// Triangle setup and depth: sections 3 and 5 of docs/reference/rasterization.md.
#pragma once
#include "common/transform.cuh"

constexpr i32 SUBPIXELS = 1 << SUBPIXEL_BITS;

// The pixels from (x0, y0) up to, but without, (x1, y1).
struct Box {
    i32 x0, y0, x1, y1;

    DEVICE i32 width() const { return x1 - x0; }
    DEVICE i32 height() const { return y1 - y0; }
    DEVICE bool is_empty() const { return x0 >= x1 || y0 >= y1; }
    DEVICE Box within(const Box& other) const {
        return {max(x0, other.x0), max(y0, other.y0), min(x1, other.x1), min(y1, other.y1)};
    }
    // The cells of side 2^shift that it touches.
    DEVICE Box in_cells(i32 shift) const {
        return {x0 >> shift, y0 >> shift, ((x1 - 1) >> shift) + 1, ((y1 - 1) >> shift) + 1};
    }
};

DEVICE Box square(i32 x, i32 y, i32 side) {
    return {x, y, x + side, y + side};
}

DEVICE Box image_box(const Frame& frame) {
    return {0, 0, frame.width, frame.height};
}

DEVICE Box box_of(const Triangle& triangle) {
    return {i32(triangle.box_start & 0xffff), i32(triangle.box_start >> 16),
            i32(triangle.box_end & 0xffff), i32(triangle.box_end >> 16)};
}

DEVICE u32 draw_of(const Origin& origin) {
    return origin.draw_and_flags >> DRAW_FLAG_BITS;
}

// In sub-pixels.
DEVICE Box corner_box(const Vertex (&v)[3]) {
    return {min(min(v[0].x, v[1].x), v[2].x), min(min(v[0].y, v[1].y), v[2].y),
            max(max(v[0].x, v[1].x), v[2].x), max(max(v[0].y, v[1].y), v[2].y)};
}

// The pixels in which a sample may be covered. The top-left rule never covers one at the greatest x
// or y. `round_up` is what must be added to a coordinate for a shift to give the next sample.
DEVICE Box sample_box(const Vertex (&v)[3], i32 round_up = SUBPIXELS - 1,
                      const SampleSpread& spread = {}) {
    const Box box = corner_box(v);
    return {(box.x0 + (round_up - spread.most[0])) >> SUBPIXEL_BITS,
            (box.y0 + (round_up - spread.most[1])) >> SUBPIXEL_BITS,
            (box.x1 + (round_up - spread.least[0])) >> SUBPIXEL_BITS,
            (box.y1 + (round_up - spread.least[1])) >> SUBPIXEL_BITS};
}

// Twice the signed area, which is below 2^48. It is negative for a counter-clockwise triangle.
DEVICE i64 signed_area(const Vertex (&v)[3]) {
    return i64(v[1].x - v[0].x) * (v[2].y - v[0].y) + i64(v[0].x - v[2].x) * (v[1].y - v[0].y);
}

DEVICE bool keeps_facing(const Origin& origin, i64 area) {
    return area != 0 &&
           origin.draw_and_flags & (area < 0 ? KEEP_COUNTER_CLOCKWISE : KEEP_CLOCKWISE);
}

// Turns the corners so that the area is positive, and returns it.
template <typename Area>
DEVICE f32 orient(Vertex (&v)[3], Area area) {
    const Vertex second = area < 0 ? v[2] : v[1], third = area < 0 ? v[1] : v[2];
    v[1] = second;
    v[2] = third;
    return fabsf(f32(area));
}

// `v` and `area` are as `orient` leaves them.
DEVICE Triangle make_triangle(const Vertex (&v)[3], f32 area, const Box& box,
                              const Origin& origin) {
    // Where the shader writes depth, a triangle is as near as can be, so no early test hides it.
    const auto z = [&](int corner) { return WRITES_DEPTH ? 1 : v[corner].z; };
    const f32 x1 = v[1].x - v[0].x, y1 = v[1].y - v[0].y, z1 = z(1) - z(0);
    const f32 x2 = v[2].x - v[0].x, y2 = v[2].y - v[0].y, z2 = z(2) - z(0);
    const f32 inverse_area = reciprocal_in_range(area);
    return {{v[0].x, v[1].x, v[2].x},
            {v[0].y, v[1].y, v[2].y},
            z(0),
            fmaf(z1, y2, -(z2 * y1)) * inverse_area,
            fmaf(z2, x1, -(z1 * x2)) * inverse_area,
            fminf(fminf(z(0), z(1)), z(2)),
            fminf(fmaxf(fmaxf(z(0), z(1)), z(2)), 1.0f),
            origin,
            u32(box.x0 | box.y0 << 16),
            u32(box.x1 | box.y1 << 16)};
}

// Returns false if the triangle can cover nothing.
DEVICE bool set_up(const Frame& frame, Vertex (&v)[3], const Origin& origin, Triangle& triangle,
                   const SampleSpread& spread = {}) {
    const Box box = sample_box(v, SUBPIXELS - 1, spread).within(image_box(frame));
    const i64 area = signed_area(v);
    if (box.is_empty() || !keeps_facing(origin, area)) return false;
    const f32 size = orient(v, area);
    triangle = make_triangle(v, size, box, origin);
    return true;
}

// The depth at an offset from corner 0, in sub-pixels.
DEVICE f32 depth_at_offset(const Triangle& triangle, f32 dx, f32 dy) {
    const f32 depth = fmaf(triangle.dz_dx, dx, fmaf(triangle.dz_dy, dy, triangle.z));
    return fminf(fmaxf(depth, triangle.z_min), triangle.z_max);
}

DEVICE f32 depth_at(const Triangle& triangle, i32 x, i32 y) {
    return depth_at_offset(triangle, x * SUBPIXELS - triangle.x[0], y * SUBPIXELS - triangle.y[0]);
}

// No fragment in `box` is nearer. Rounding keeps the formula monotonic, so a corner bounds it.
DEVICE f32 nearest_depth_in(const Triangle& triangle, const Box& box) {
    return depth_at(triangle, triangle.dz_dx > 0 ? box.x1 - 1 : box.x0,
                    triangle.dz_dy > 0 ? box.y1 - 1 : box.y0);
}

// No fragment in `box` is farther.
DEVICE f32 farthest_depth_in(const Triangle& triangle, const Box& box) {
    return depth_at(triangle, triangle.dz_dx > 0 ? box.x0 : box.x1 - 1,
                    triangle.dz_dy > 0 ? box.y0 : box.y1 - 1);
}
