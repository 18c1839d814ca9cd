// Gives draws their instances' new poses, and all that the host would derive from them.
//
// Reads:  poses.
// Writes: the transforms and flags of draws; the flags of surface_draws; surface_instances.
// A thread takes one draw and one instance.
#include "geometry/placing.cuh"

extern "C" __global__ void __launch_bounds__(ARRAY_THREADS)
    KERNEL_NAME(const __grid_constant__ PlaceParams params) {
    const u32 index = blockIdx.x * ARRAY_THREADS + threadIdx.x;
    if (index < params.draws.length) {
        DrawRecord& draw = params.draws[index];
        move_draw(draw, params.poses[draw.instance]);
        if (index < params.surface_draws.length)
            follow_mirroring(params.surface_draws[index], draw);
    }
    if (index < params.surface_instances.length)
        move_instance(params.surface_instances[index], params.poses[index]);
}
