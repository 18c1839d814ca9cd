// Clusters, step 3: finds how many clusters each leaf makes, and how long their records are. Most
// make one. A leaf with too many vertices is sorted along its longest axis, and cut into the fewest
// even pieces that fit.
//
// Reads:  meshes, trees, items.
// Writes: sizes; the items' triangles, with those that are left out last and ABSENT.
// A block takes one leaf, and a thread one triangle.
#include "geometry/leaf.cuh"
#include "geometry/packing.cuh"

// Pieces of this many fit even if they share no vertex.
constexpr u32 MOST_PIECES = 4;
static_assert(3 * CLUSTER_TRIANGLES / MOST_PIECES <= CLUSTER_VERTICES);

// This thread's place when the block is sorted by `key`, with equals in their order.
DEVICE u32 rank_by(u32 key) {
    __shared__ u32 keys[CLUSTER_TRIANGLES];
    keys[threadIdx.x] = key;
    __syncthreads();
    u32 rank = 0;
    for (u32 other = 0; other < CLUSTER_TRIANGLES; other++)
        rank += keys[other] < key || (keys[other] == key && other < threadIdx.x);
    return rank;
}

DEVICE bool pieces_fit(Corners& corners, u32 pieces, u32 total, u32 rank) {
    for (u32 index = 0; index < pieces; index++)
        if (corners.number(Piece(index, pieces, total).holds(rank)).count > CLUSTER_VERTICES)
            return false;
    return true;
}

extern "C" __global__ void __launch_bounds__(CLUSTER_TRIANGLES)
    KERNEL_NAME(const __grid_constant__ LeafParams params) {
    __shared__ Corners corners;
    __shared__ Spread spread;
    const Forest& forest = params.forest;
    const Leaf leaf(forest);
    const u32 element = item_word(forest, 0, leaf.item, ELEMENT_WORD);
    corners.load(forest, leaf.tree, element);
    // Every view would drop a triangle that is not finite. One stays if the leaf has no other.
    const bool is_finite = item_word(forest, 0, leaf.item, 0) != NOWHERE;
    const bool is_useful = leaf.exists && (is_finite || leaf.tree.is_movable);
    const u32 useful_count = __syncthreads_count(is_useful), total = max(useful_count, 1u);
    const bool is_kept = useful_count ? is_useful : threadIdx.x == 0;

    const u32 vertex_count = corners.number(is_kept).count;
    u32 pieces = vertex_count > CLUSTER_VERTICES ? 2 : 1, rank = threadIdx.x;
    if (__syncthreads_or(pieces > 1 || is_kept != leaf.exists)) {
        const u32 key = item_word(forest, 0, leaf.item, longest_axis(forest, 0, leaf.item));
        rank = rank_by(is_kept ? min(key, NOWHERE - 1) : NOWHERE);
        if (leaf.exists)
            item_word(forest, 0, leaf.first_item + rank, ELEMENT_WORD) = is_kept ? element : ABSENT;
        while (pieces > 1 && pieces < MOST_PIECES && !pieces_fit(corners, pieces, total, rank))
            pieces++;
    }
    LeafSize size = {pieces - 1};
    for (u32 index = 0; index < pieces; index++) {
        const bool is_included = Piece(index, pieces, total).holds(rank);
        const u32 count = pieces > 1 ? corners.number(is_included).count : vertex_count;
        spread.measure(is_included, corners.own(), element);
        size.units += units_of_record(spread.form(leaf.tree), count);
    }
    if (threadIdx.x == 0) params.sizes[blockIdx.x] = size;
}
