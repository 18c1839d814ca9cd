// Poses one primitive: adds its morph targets to its vertices at rest, then applies its skin. Ids
// depend on every rounding here, so this does the operations of its twin,
// crates/core/src/scene/animation/deform.rs, in the same order.
//
// Reads:  each attribute's rest and targets; joints, influences.
// Writes: each attribute's posed.
// A thread takes one vertex.
#include "common/layouts.cuh"
#include "common/vector.cuh"

enum AttributeSlot : u32 { POSITION, NORMAL, TANGENT, FIRST_UV, SECOND_UV, COLOR };

// Morphs a vertex's value of `WIDTH` numbers, lets `skin` change it, and stores it.
template <u32 WIDTH, typename Skin>
DEVICE void pose(const DeformedAttribute& attribute, u64 vertex, Skin skin) {
    if (attribute.posed.length == 0) return;
    f32 value[WIDTH];
    for (u32 lane = 0; lane < WIDTH; lane++)
        value[lane] = attribute.rest[vertex * WIDTH + lane];
    for (u32 index = 0; index < attribute.targets.length; index++) {
        const WeightedTarget target = attribute.targets[index];
        for (u32 lane = 0; lane < WIDTH; lane++)
            value[lane] += target.weight * target.shifts[vertex * WIDTH + lane];
    }
    skin(value);
    for (u32 lane = 0; lane < WIDTH; lane++)
        attribute.posed[vertex * WIDTH + lane] = value[lane];
}

// The vertex's joints in one transform, with their weights scaled to add up to 1.
DEVICE void blend(const DeformParams& params, u64 vertex, float3 (&columns)[4]) {
    f32 total = 0;
    for (u32 index = 0; index < params.influences_per_vertex; index++) {
        const JointWeight share = params.influences[vertex * params.influences_per_vertex + index];
        if (!(share.weight > 0)) continue;
        for (u32 column = 0; column < 4; column++)
            columns[column] += xyz(params.joints[share.joint].columns[column]) * share.weight;
        total += share.weight;
    }
    for (u32 column = 0; column < 4; column++)
        columns[column] =
            total == 0 ? xyz(params.joints[0].columns[column]) : columns[column] / total;
}

// Those of vector.cuh fuse and approximate.
namespace unfused {

DEVICE f32 dot(float3 a, float3 b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

DEVICE float3 cross(float3 a, float3 b) {
    return {a.y * b.z - b.y * a.z, a.z * b.x - b.z * a.x, a.x * b.y - b.x * a.y};
}

DEVICE float3 unit_or_zero(float3 a) {
    const f32 scale = 1.0f / sqrtf(unfused::dot(a, a));
    return scale > 0 && scale <= 0x1.fffffep127f ? a * scale : float3{};
}

DEVICE float3 combine(float3 x, float3 y, float3 z, const f32* factors) {
    return x * factors[0] + y * factors[1] + z * factors[2];
}

} // namespace unfused

DEVICE void store(float3 vector, f32* value) {
    value[0] = vector.x, value[1] = vector.y, value[2] = vector.z;
}

extern "C" __global__ void __launch_bounds__(DEFORM_THREADS)
    KERNEL_NAME(const __grid_constant__ DeformParams params) {
    const u64 vertex = u64(blockIdx.x) * DEFORM_THREADS + threadIdx.x;
    if (vertex >= params.vertex_count) return;
    const bool is_skinned = params.joints.length > 0;
    float3 columns[4] = {};
    if (is_skinned) blend(params, vertex, columns);
    const float3 x = columns[0], y = columns[1], z = columns[2];

    pose<3>(params.attributes[POSITION], vertex, [&](f32* position) {
        if (is_skinned) store(unfused::combine(x, y, z, position) + columns[3], position);
    });
    pose<3>(params.attributes[NORMAL], vertex, [&](f32* normal) {
        if (!is_skinned) return;
        // The inverse transpose, but for a factor, and defined for a flat joint too.
        const float3 yz = unfused::cross(y, z), zx = unfused::cross(z, x),
                     xy = unfused::cross(x, y);
        const f32 determinant = unfused::dot(x, yz);
        const f32 sign = determinant != determinant ? determinant : copysignf(1.0f, determinant);
        store(unfused::unit_or_zero(unfused::combine(yz, zx, xy, normal)) * sign, normal);
    });
    pose<4>(params.attributes[TANGENT], vertex, [&](f32* tangent) {
        if (is_skinned) store(unfused::unit_or_zero(unfused::combine(x, y, z, tangent)), tangent);
    });
    const auto unskinned = [](f32*) {};
    pose<2>(params.attributes[FIRST_UV], vertex, unskinned);
    pose<2>(params.attributes[SECOND_UV], vertex, unskinned);
    pose<4>(params.attributes[COLOR], vertex, unskinned);
}
