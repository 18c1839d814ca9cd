// Clusters, step 1: makes each triangle an item.
//
// Reads:  meshes, trees.
// Writes: items, in the order of the triangles.
// A thread takes one triangle.
#include "geometry/forest.cuh"

extern "C" __global__ void __launch_bounds__(ARRAY_THREADS)
    KERNEL_NAME(const __grid_constant__ Forest forest) {
    const u32 item = blockIdx.x * ARRAY_THREADS + threadIdx.x;
    if (item >= forest.items[0].length / ITEM_WORDS) return;
    const Tree tree = tree_holding(forest, item, [](const Tree& tree) { return tree.first_item; });
    const u32 element = item - tree.first_item;
    f32 corners[3][3];
    bool finite = true;
    for (u32 corner = 0; corner < 3; corner++) {
        const auto [x, y, z] = forest.meshes.positions[vertex_of(forest, tree, element, corner)];
        corners[0][corner] = x, corners[1][corner] = y, corners[2][corner] = z;
        finite &= isfinite(x) && isfinite(y) && isfinite(z);
    }
    for (u32 axis = 0; axis < 3; axis++) {
        // The centre of the box, which the two halves of a quad share.
        const auto [a, b, c] = corners[axis];
        const f32 centre = fminf(fminf(a, b), c) * 0.5f + fmaxf(fmaxf(a, b), c) * 0.5f;
        item_word(forest, tree.height, item, axis) = finite ? key_of(centre) : NOWHERE;
    }
    item_word(forest, tree.height, item, ELEMENT_WORD) = element;
}
