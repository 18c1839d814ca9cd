// From a model's vertex to a snapped one: sections 1 to 3 of docs/reference/rasterization.md.
#pragma once
#include "common/layouts.cuh"
#include "common/warp.cuh"

struct Matrix {
    float4 x, y, z, w; // rows
};

// x and y are in sub-pixels from the sample of pixel (0, 0), so samples lie at multiples of 256.
struct Vertex {
    i32 x, y;
    f32 z;
};

// One of the scene's draws as `view` sees it. Its pose and flags are those of the view's world.
DEVICE const DrawRecord& draw_in(const Frame& frame, const View& view, u32 draw) {
    return frame.camera_draws[view.first_draw + draw];
}

DEVICE bool is_hidden(const DrawRecord& draw) {
    return !(draw.flags & (KEEP_CLOCKWISE | KEEP_COUNTER_CLOCKWISE));
}

// Entry `index`, by rows, of the matrix from a draw's model to a view's clip space.
DEVICE f32 compose_entry(const View& view, const DrawRecord& draw, u32 index) {
    const f64* row = view.clip_from_world + (index & 12);
    const f64* column = draw.world_from_model + (index & 3);
    const f64 last = (index & 3) == 3 ? row[3] : 0.0;
    return f32(fma(row[0], column[0], fma(row[1], column[4], fma(row[2], column[8], last))));
}

// All of that matrix, in one thread.
DEVICE Matrix compose_matrix(const View& view, const DrawRecord& draw) {
    const auto row = [&](u32 first) {
        const auto entry = [&](u32 column) { return compose_entry(view, draw, first + column); };
        return make_float4(entry(0), entry(1), entry(2), entry(3));
    };
    return {row(0), row(4), row(8), row(12)};
}

// The matrix whose entries lanes 0 to 15 hold.
DEVICE Matrix gather_matrix(f32 entry) {
    const auto row = [&](u32 first) {
        return make_float4(from_lane(entry, first), from_lane(entry, first + 1),
                           from_lane(entry, first + 2), from_lane(entry, first + 3));
    };
    return {row(0), row(4), row(8), row(12)};
}

DEVICE f32 transform(float4 row, Position point) {
    return fmaf(row.x, point.x, fmaf(row.y, point.y, fmaf(row.z, point.z, row.w)));
}

DEVICE float4 transform(const Matrix& matrix, Position point) {
    return make_float4(transform(matrix.x, point), transform(matrix.y, point),
                       transform(matrix.z, point), transform(matrix.w, point));
}

constexpr f32 RECIPROCAL_LOW = 0x1p-100f, RECIPROCAL_HIGH = 0x1p100f;

// 1 / value, correctly rounded, for a value between those two. One Newton step is exact there,
// which saves the branch that a division has for other values.
DEVICE f32 reciprocal_in_range(f32 value) {
    CHECK(value >= RECIPROCAL_LOW && value <= RECIPROCAL_HIGH);
#ifdef RASTRUM_EMULATOR
    return 1.0f / value;
#else
    f32 estimate;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(estimate) : "f"(value));
    return fmaf(estimate, fmaf(-value, estimate, 1.0f), estimate);
#endif
}

DEVICE Vertex snap(const Frame& frame, float4 clip, f32 inverse_w, int2 sample_offset) {
    const f32 half_x = frame.half_viewport[0], half_y = frame.half_viewport[1];
    return {__float2int_rn(clip.x * inverse_w * half_x + half_x) - sample_offset.x,
            __float2int_rn(half_y - clip.y * inverse_w * half_y) - sample_offset.y,
            clip.z * inverse_w};
}

DEVICE int2 sample_offset_of(const View& view) {
    return make_int2(view.sample_offset[0], view.sample_offset[1]);
}
