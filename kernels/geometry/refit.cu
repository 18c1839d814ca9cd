// Gives clusters their vertices' new positions, and fits their boxes to them.
//
// Reads:  positions, sources.
// Writes: the clusters' vertices, and the centres and extents of their bounds.
// A warp takes one cluster, and a lane every 32nd vertex.
#include "geometry/fit.cuh"

extern "C" __global__ void __launch_bounds__(ARRAY_THREADS)
    KERNEL_NAME(const __grid_constant__ RefitParams params) {
    const u32 index = blockIdx.x * (ARRAY_THREADS / 32) + warp_index();
    if (index >= params.bounds.length) return;
    ClusterBounds& box = params.bounds[index];
    fit(ClusterRecord(params.clusters, box), box, params.sources[index], params.positions);
}
