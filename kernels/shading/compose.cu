// Composes the matrix of every draw for every camera, for shaders and alpha masks to look up.
//
// Reads:  views, draws.
// Writes: matrices.
// A thread takes one entry of a matrix.
#include "common/block.cuh"
#include "common/transform.cuh"

extern "C" __global__ void __launch_bounds__(SHADE_THREADS)
    KERNEL_NAME(const __grid_constant__ ComposeParams params) {
    wait_for_previous_kernel();
    const u32 entry = threadIdx.x % 16;
    const u64 matrix = u64(blockIdx.x) * (SHADE_THREADS / 16) + threadIdx.x / 16;
    if (matrix >= params.matrices.length) return;
    const View& view = params.views[matrix / params.draw_count * params.view_step];
    const DrawRecord& draw = params.draws[view.first_draw + matrix % params.draw_count];
    reinterpret_cast<f32*>(&params.matrices[matrix])[entry] = compose_entry(view, draw, entry);
}
