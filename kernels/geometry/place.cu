// Gives draws their instances' new poses, and all that the host would derive from them.
//
// Reads:  poses.
// Writes: the transforms and flags of draws; the flags of surface_draws; surface_instances.
// A thread takes one draw and one instance.
#include "common/layouts.cuh"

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

DEVICE void place_draw(const PlaceParams& params, u32 index) {
    constexpr u32 BOTH_WINDINGS = KEEP_CLOCKWISE | KEEP_COUNTER_CLOCKWISE;
    DrawRecord& draw = params.draws[index];
    const Pose pose = params.poses[draw.instance];
    const bool mirrors = Linear::of(pose.world_from_model).mirrors();
    const bool turns_over = mirrors != Linear::of(draw.world_from_model).mirrors();
    if (turns_over && __popc(draw.flags & BOTH_WINDINGS) == 1) draw.flags ^= BOTH_WINDINGS;
    for (u32 at = 0; at < 12; at++)
        draw.world_from_model[at] = pose.world_from_model[at];
    if (index >= params.surface_draws.length) return;
    u8& flags = params.surface_draws[index].flags;
    flags = mirrors ? flags | SURFACE_MIRRORED : flags & ~SURFACE_MIRRORED;
}

DEVICE void place_instance(const PlaceParams& params, u32 index) {
    const Linear whole = Linear::of(params.poses[index].world_from_model);
    const Linear linear = whole.at_unit_scale();
    linear.store(params.surface_instances[index].tangent_matrix);
    params.surface_instances[index].tangent_matrix[0].w = f32(whole.scale());
    linear.for_normals().at_unit_scale().store(params.surface_instances[index].normal_matrix);
}

extern "C" __global__ void __launch_bounds__(ARRAY_THREADS)
    KERNEL_NAME(const __grid_constant__ PlaceParams params) {
    const u32 index = blockIdx.x * ARRAY_THREADS + threadIdx.x;
    if (index < params.draws.length) place_draw(params, index);
    if (index < params.surface_instances.length) place_instance(params, index);
}
