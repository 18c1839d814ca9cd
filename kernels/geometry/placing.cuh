// All that the host would derive from an instance's pose.
#pragma once
#include "geometry/strided.cuh"

constexpr u32 BOTH_WINDINGS = KEEP_CLOCKWISE | KEEP_COUNTER_CLOCKWISE;
// What inverting or multiplying in f32 leaves in the last row.
constexpr f64 LAST_ROW_TOLERANCE = 1e-4;

DEVICE bool is_sound(const StridedArray& source, u32 index) {
    bool sound = true;
    for (u32 entry = 0; entry < 4 * source.rows; entry++) {
        const f64 value = number_at(source, index, entry / 4, entry % 4);
        sound &= entry < 12 ? isfinite(value) : fabs(value - (entry == 15)) <= LAST_ROW_TOLERANCE;
    }
    return sound;
}

// A 3×3 matrix by columns. The arithmetic is that of `DrawFrame` on the host, in its order.
struct Linear {
    f64 columns[3][3];

    DEVICE static Linear of(const f64 (&rows)[12]) {
        Linear linear;
        for (u32 at = 0; at < 9; at++)
            linear.columns[at % 3][at / 3] = rows[at / 3 * 4 + at % 3];
        return linear;
    }

    DEVICE f64 cofactor(u32 column, u32 row) const {
        const f64 *a = columns[(column + 1) % 3], *b = columns[(column + 2) % 3];
        return a[(row + 1) % 3] * b[(row + 2) % 3] - b[(row + 1) % 3] * a[(row + 2) % 3];
    }

    DEVICE bool mirrors() const {
        const f64* x = columns[0];
        return x[0] * cofactor(0, 0) + x[1] * cofactor(0, 1) + x[2] * cofactor(0, 2) < 0;
    }

    DEVICE Linear for_normals() const {
        const f64 sign = mirrors() ? -1 : 1;
        Linear result;
        for (u32 at = 0; at < 9; at++)
            result.columns[at / 3][at % 3] = cofactor(at / 3, at % 3) * sign;
        return result;
    }

    DEVICE Linear at_unit_scale() const {
        f64 largest = 0x1p-1022;
        for (u32 at = 0; at < 9; at++)
            largest = fmax(largest, fabs(columns[at / 3][at % 3]));
        Linear result = *this;
        for (u32 at = 0; at < 9; at++)
            result.columns[at / 3][at % 3] /= largest;
        return result;
    }

    DEVICE f64 scale() const {
        f64 sum = 0;
        for (u32 at = 0; at < 9; at++)
            sum += columns[at / 3][at % 3] * columns[at / 3][at % 3];
        return sqrt(sum / 3);
    }

    DEVICE void store(float4 (&rows)[3]) const {
        for (u32 row = 0; row < 3; row++)
            rows[row] = {f32(columns[0][row]), f32(columns[1][row]), f32(columns[2][row]), 0};
    }
};

DEVICE void move_draw(DrawRecord& draw, const Pose& pose) {
    const bool turns_over =
        Linear::of(pose.world_from_model).mirrors() != Linear::of(draw.world_from_model).mirrors();
    if (turns_over && __popc(draw.flags & BOTH_WINDINGS) == 1) draw.flags ^= BOTH_WINDINGS;
    for (u32 at = 0; at < 12; at++)
        draw.world_from_model[at] = pose.world_from_model[at];
}

DEVICE void follow_mirroring(SurfaceDraw& surface, const DrawRecord& draw) {
    const bool mirrors = Linear::of(draw.world_from_model).mirrors();
    surface.flags = mirrors ? surface.flags | SURFACE_MIRRORED : surface.flags & ~SURFACE_MIRRORED;
}

DEVICE void move_instance(SurfaceInstance& instance, const Pose& pose) {
    const Linear whole = Linear::of(pose.world_from_model), linear = whole.at_unit_scale();
    linear.store(instance.tangent_matrix);
    instance.tangent_matrix[0].w = f32(whole.scale());
    linear.for_normals().at_unit_scale().store(instance.normal_matrix);
}
