// Gives each vertex the mean normal of its triangles, weighted by their areas.
//
// Reads:  mesh.
// Writes: sums, normals.
// A thread takes one vertex or one triangle, by the step. The sums are of integers, so their order
// does not matter, and the arithmetic is that of `Primitive::smooth_normals` on the host.
#include "common/layouts.cuh"

enum Step : u32 { CLEAR, FIND_LARGEST, ADD, NORMALIZE };
static_assert(NORMAL_STEPS == NORMALIZE + 1);

DEVICE void add_triangle(const NormalsParams& params, u64 first_index) {
    u32 vertices[3];
    f64 corners[3][3];
    for (u32 corner = 0; corner < 3; corner++) {
        vertices[corner] = params.mesh.indices[first_index + corner];
        const auto [x, y, z] = params.mesh.positions[vertices[corner]];
        corners[corner][0] = x, corners[corner][1] = y, corners[corner][2] = z;
    }
    const auto edge = [&](u32 to, u32 axis) {
        return corners[to][axis % 3] - corners[0][axis % 3];
    };
    f64 cross[3], largest = 0;
    for (u32 axis = 0; axis < 3; axis++) {
        cross[axis] = edge(1, axis + 1) * edge(2, axis + 2) - edge(2, axis + 1) * edge(1, axis + 2);
        if (!isfinite(cross[axis])) return;
        largest = fmax(largest, fabs(cross[axis]));
    }
    if (largest == 0) return;
    for (const u32 vertex : vertices) {
        NormalSum& around = params.sums[vertex];
        if (params.step == FIND_LARGEST) {
            atomicMax(&around.largest, u64(__double_as_longlong(largest)));
            continue;
        }
        // A mesh has fewer than 2^32 corners, so no sum reaches 2^62.
        const f64 scale = 0x1p30 / __longlong_as_double(around.largest);
        for (u32 axis = 0; axis < 3; axis++)
            atomicAdd(&around.sum[axis], u64(i64(rint(cross[axis] * scale))));
    }
}

DEVICE Position direction_of(const NormalSum& around) {
    const f64 x = i64(around.sum[0]), y = i64(around.sum[1]), z = i64(around.sum[2]);
    // Only zero is shorter than 1, and it stays zero.
    const f64 length = fmax(sqrt(x * x + y * y + z * z), 1.0);
    return {f32(x / length), f32(y / length), f32(z / length)};
}

extern "C" __global__ void __launch_bounds__(ARRAY_THREADS)
    KERNEL_NAME(const __grid_constant__ NormalsParams params) {
    const u64 index = u64(blockIdx.x) * ARRAY_THREADS + threadIdx.x;
    if (params.step == FIND_LARGEST || params.step == ADD) {
        if (3 * index < params.mesh.indices.length) add_triangle(params, 3 * index);
    } else if (index < params.sums.length) {
        if (params.step == CLEAR)
            params.sums[index] = {};
        else
            params.normals[index] = direction_of(params.sums[index]);
    }
}
