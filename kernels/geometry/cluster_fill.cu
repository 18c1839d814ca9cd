// Clusters, step 5: writes each leaf's clusters.
//
// Reads:  meshes, trees, the items' triangles, sizes.
// Writes: clusters, bounds, and sources if there are any.
// A block takes one leaf. A thread stands for a triangle, then for a vertex.
#include "geometry/fit.cuh"
#include "geometry/leaf.cuh"
#include "geometry/packing.cuh"

static_assert(CLUSTER_VERTICES == CLUSTER_TRIANGLES);

DEVICE void write_triangles(const ClusterRecord& cluster, Piece piece, u32 element,
                            u32 first_element, const Numbering& numbering) {
    // The threads outside the piece fill the unused places.
    const u32 number = (threadIdx.x - piece.first) % CLUSTER_TRIANGLES;
    const bool is_used = number < piece.count;
    for (u32 corner = 0; corner < 3; corner++)
        cluster.corner(number, corner) = is_used ? numbering.of_corner[corner] : 0;
    const u32 offset = is_used ? element - first_element : 0;
    if (cluster.is_expanded()) {
        cluster.corner(number, 3) = number;
        cluster.expanded().elements[number] = first_element + offset;
    } else {
        cluster.lower_half(number) = offset;
        if (cluster.is_wide()) cluster.upper_halves()[number] = offset >> 16;
    }
}

extern "C" __global__ void __launch_bounds__(CLUSTER_TRIANGLES)
    KERNEL_NAME(const __grid_constant__ LeafParams params) {
    __shared__ Corners corners;
    __shared__ ClusterSources sources;
    __shared__ Spread spread;
    const Forest& forest = params.forest;
    const Leaf leaf(forest);
    const u32 element = leaf.exists ? item_word(forest, 0, leaf.item, ELEMENT_WORD) : ABSENT;
    if (element != ABSENT) corners.load(forest, leaf.tree, element);
    const u32 total = __syncthreads_count(element != ABSENT);
    const LeafSize before = blockIdx.x ? params.sizes[blockIdx.x - 1] : LeafSize{};
    const u32 pieces = params.sizes[blockIdx.x].extras - before.extras + 1;
    u32 unit = before.units;

    for (u32 index = 0; index < pieces; index++) {
        const u32 place = blockIdx.x + before.extras + index;
        const Piece piece(index, pieces, total);
        const Numbering numbering = corners.number(piece.holds(threadIdx.x));
        spread.measure(piece.holds(threadIdx.x), corners.own(), element);
        const u32 form = params.expands ? 0 : spread.form(leaf.tree);
        const u32 address = params.expands ? place : form | (unit + units_before_body(form));
        unit += units_of_record(form, numbering.count);
        const ClusterRecord cluster(params.clusters, address, numbering.count);
        const ClusterHead head = spread.head(piece.count);
        ClusterBounds& box = params.bounds[place];
        if (threadIdx.x == 0) {
            cluster.body().head = head;
            box = {{}, address, {}, u16(numbering.count), u16(piece.count)};
        }
        write_triangles(cluster, piece, element, head.first_element, numbering);
        for (u32 corner = 0; corner < 3; corner++) {
            if (!numbering.is_first[corner]) continue;
            sources.vertices[numbering.of_corner[corner]] =
                vertex_of(forest, leaf.tree, element, corner);
        }
        __syncthreads();
        if (params.sources.length && threadIdx.x < numbering.count)
            params.sources[place].vertices[threadIdx.x] = sources.vertices[threadIdx.x];
        if (warp_index() == 0) fit(cluster, box, sources, forest.meshes.positions);
    }
    CHECK(params.expands || unit == params.sizes[blockIdx.x].units);
}
