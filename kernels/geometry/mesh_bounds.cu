// Finds the box of the finite vertices that a mesh's elements use, after a linear map.
//
// Reads:  mesh.
// Writes: boxes.
// A lane takes every so many indices, and a warp writes the box of its lanes' vertices.
#include "common/layouts.cuh"
#include "common/warp.cuh"

extern "C" __global__ void __launch_bounds__(ARRAY_THREADS)
    KERNEL_NAME(const __grid_constant__ MeshBoundsParams params) {
    const f64 infinity = __uint_as_float(0x7f800000);
    WideBox box = {{infinity, infinity, infinity}, {-infinity, -infinity, -infinity}};
    const u32 thread = blockIdx.x * ARRAY_THREADS + threadIdx.x;
    for (u64 place = thread; place < params.mesh.indices.length;
         place += gridDim.x * ARRAY_THREADS) {
        const auto [x, y, z] = params.mesh.positions[params.mesh.indices[place]];
        const auto& map = params.columns;
        f64 point[3];
        for (u32 axis = 0; axis < 3; axis++)
            point[axis] = map[0][axis] * x + map[1][axis] * y + map[2][axis] * z;
        if (!isfinite(point[0]) || !isfinite(point[1]) || !isfinite(point[2])) continue;
        for (u32 axis = 0; axis < 3; axis++) {
            box.low[axis] = fmin(box.low[axis], point[axis]);
            box.high[axis] = fmax(box.high[axis], point[axis]);
        }
    }
    for (u32 flip = 16; flip; flip /= 2) {
        for (u32 axis = 0; axis < 3; axis++) {
            box.low[axis] = fmin(box.low[axis], __shfl_xor_sync(ALL_LANES, box.low[axis], flip));
            box.high[axis] = fmax(box.high[axis], __shfl_xor_sync(ALL_LANES, box.high[axis], flip));
        }
    }
    if (lane_index() == 0) params.boxes[thread / 32] = box;
}
