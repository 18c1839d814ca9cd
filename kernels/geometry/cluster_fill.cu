// Clusters, step 5: writes each leaf's clusters.
//
// Reads:  meshes, trees, the items' triangles, extras.
// Writes: clusters, bounds, and sources if there are any.
// A block takes one leaf. A thread stands for a triangle, then for a vertex's place.
#include "geometry/fit.cuh"
#include "geometry/leaf.cuh"

static_assert(CLUSTER_VERTICES == CLUSTER_TRIANGLES);

DEVICE void write_triangles(Cluster& cluster, Piece piece, u32 element,
                            const Numbering& numbering) {
    // The threads outside the piece fill the unused places.
    const u32 number = (threadIdx.x - piece.first) % CLUSTER_TRIANGLES;
    const auto [a, b, c] = numbering.of_corner;
    const bool is_used = number < piece.count;
    cluster.triangles[number % 32 * 4 + number / 32] =
        is_used ? a | b << 8 | c << 16 | number << 24 : 0;
    cluster.elements[number] = is_used ? element : 0;
}

extern "C" __global__ void __launch_bounds__(CLUSTER_TRIANGLES)
    KERNEL_NAME(const __grid_constant__ LeafParams params) {
    __shared__ Corners corners;
    __shared__ ClusterSources sources;
    const Forest& forest = params.forest;
    const Leaf leaf(forest);
    const u32 element = leaf.exists ? item_word(forest, 0, leaf.item, ELEMENT_WORD) : ABSENT;
    if (element != ABSENT) corners.load(forest, leaf.tree, element);
    const u32 total = __syncthreads_count(element != ABSENT);
    const u32 extras_before = blockIdx.x ? params.extras[blockIdx.x - 1] : 0;
    const u32 pieces = params.extras[blockIdx.x] - extras_before + 1;

    for (u32 index = 0; index < pieces; index++) {
        const u32 cluster = blockIdx.x + extras_before + index;
        const Piece piece(index, pieces, total);
        const Numbering numbering = corners.number(piece.holds(threadIdx.x));
        write_triangles(params.clusters[cluster], piece, element, numbering);
        for (u32 corner = 0; corner < 3; corner++) {
            if (!numbering.is_first[corner]) continue;
            const u32 vertex = vertex_of(forest, leaf.tree, element, corner);
            for (u32 at = numbering.of_corner[corner]; at < CLUSTER_VERTICES; at += numbering.count)
                sources.vertices[at] = vertex;
        }
        __syncthreads();
        if (params.sources.length)
            params.sources[cluster].vertices[threadIdx.x] = sources.vertices[threadIdx.x];
        ClusterBounds& box = params.bounds[cluster];
        if (threadIdx.x == 0) box.vertex_count = numbering.count, box.triangle_count = piece.count;
        if (warp_index() == 0) fit(params.clusters[cluster], box, sources, forest.meshes.positions);
    }
}
