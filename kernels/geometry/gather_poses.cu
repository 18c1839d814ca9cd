// Checks a user's poses, and in a second launch copies them if all are sound.
//
// Reads:  source; fault in the second launch.
// Writes: fault in the first launch, poses in the second.
// A thread takes one pose.
#include "geometry/placing.cuh"

extern "C" __global__ void __launch_bounds__(ARRAY_THREADS)
    KERNEL_NAME(const __grid_constant__ GatherPosesParams params) {
    const u32 index = blockIdx.x * ARRAY_THREADS + threadIdx.x;
    if (index >= params.poses.length) return;
    if (!params.writes) {
        if (!is_sound(params.source, index)) atomicMin(&params.fault[0], index);
    } else if (params.fault[0] == NO_FAULT) {
        f64* pose = params.poses[index].world_from_model;
        for (u32 entry = 0; entry < 12; entry++)
            pose[entry] = number_at(params.source, index, entry / 4, entry % 4);
    }
}
