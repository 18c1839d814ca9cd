// Marks the triangles that may be doubled faces: at each of their corners, some triangle faces the
// other way. Its twin is crates/scene/src/doubled/sieve.rs, which marks the same ones.
//
// Reads:  mesh.
// Writes: leans, suspects.
// A thread takes one word of `leans` or one triangle, by the step.
#include "common/layouts.cuh"
#include "common/warp.cuh"

// Sets of the six axis directions: those that a triangle leans to, and the one most opposite to it.
struct Facing {
    u32 leans, opposite;
};

DEVICE f32 largest_part(Position v) {
    return fmaxf(fmaxf(fabsf(v.x), fabsf(v.y)), fabsf(v.z));
}

DEVICE u32 directions(Position v, f32 least) {
    return (v.x >= least) | (v.y >= least) << 1 | (v.z >= least) << 2 | (v.x <= -least) << 3 |
           (v.y <= -least) << 4 | (v.z <= -least) << 5;
}

DEVICE Facing facing_of(Position a, Position b, Position c) {
    const Position ab = {b.x - a.x, b.y - a.y, b.z - a.z}, ac = {c.x - a.x, c.y - a.y, c.z - a.z};
    const Position normal = {ab.y * ac.z - ac.y * ab.z, ab.z * ac.x - ac.z * ab.x,
                             ab.x * ac.y - ac.x * ab.y};
    const f32 most = largest_part(normal), length = fmaxf(largest_part(ab), largest_part(ac));
    const bool is_finite = isfinite(normal.x) && isfinite(normal.y) && isfinite(normal.z);
    if (is_finite && SLIVER_ASPECT * most > length * length)
        return {directions(normal, LEAST_LEAN * most),
                directions({-normal.x, -normal.y, -normal.z}, most)};
    const auto differ = [](Position p, Position q) {
        return p.x != q.x || p.y != q.y || p.z != q.z;
    };
    return {differ(a, b) && differ(b, c) && differ(c, a) ? 0xffu : 0, 0};
}

DEVICE u64 mix(u64 word) {
    constexpr u64 FACTOR = 0x9e3779b97f4a7c15;
    return word * FACTOR ^ __umul64hi(word, FACTOR);
}

// The byte of `leans` for all vertices at `position`.
DEVICE u64 slot_of(const SieveParams& params, Position position) {
    const auto bits = [](f32 value) { return u64(value == 0 ? 0 : __float_as_uint(value)); };
    const u64 hash = mix(mix(bits(position.x) << 32 | bits(position.y)) ^ bits(position.z));
    return hash & (4 * params.leans.length - 1);
}

// Adds the triangle's leans to its corners, or else returns whether it is a suspect.
DEVICE bool visit(const SieveParams& params, u64 triangle) {
    Position corners[3];
#pragma unroll
    for (u32 corner = 0; corner < 3; corner++)
        corners[corner] = params.mesh.positions[params.mesh.indices[3 * triangle + corner]];
    const Facing facing = facing_of(corners[0], corners[1], corners[2]);
    bool is_opposed = true;
#pragma unroll
    for (u32 corner = 0; corner < 3; corner++) {
        const u64 slot = slot_of(params, corners[corner]);
        const u32 shift = slot % 4 * 8, leans = params.leans[slot / 4] >> shift;
        if (params.step == SIEVE_LEAN && facing.leans & ~leans)
            atomicOr(&params.leans[slot / 4], facing.leans << shift);
        is_opposed &= (leans & facing.opposite) != 0;
    }
    return is_opposed || !facing.opposite;
}

extern "C" __global__ void __launch_bounds__(ARRAY_THREADS)
    KERNEL_NAME(const __grid_constant__ SieveParams params) {
    const u64 index = u64(blockIdx.x) * ARRAY_THREADS + threadIdx.x;
    if (params.step == SIEVE_CLEAR) {
        if (index < params.leans.length) params.leans[index] = 0;
        return;
    }
    const bool exists = 3 * index < params.mesh.indices.length;
    const u32 suspects = ballot(exists && visit(params, index));
    if (params.step == SIEVE_MARK && exists && lane_index() == 0)
        params.suspects[index / 32] = suspects;
}
