// Enters each triangle's edges into a hash table, and leaves each corner's slot in `neighbors`.
//
// A thread is a corner. Which slot an edge gets depends on the order of threads, but what the slot
// holds does not.
#include "diff/lanes.cuh"

namespace diff {

DEVICE u32 slot_for(const Span<EdgeSlot>& table, u64 vertices) {
    constexpr u64 GOLDEN = 0x9e3779b97f4a7c15;
    const u64 mixed = vertices * GOLDEN;
    u32 slot = __umulhi((mixed ^ mixed >> 32) * GOLDEN >> 32, u32(table.length));
    for (;; slot = slot + 1 < table.length ? slot + 1 : 0) {
        const u64 found = atomic_claim(table[slot].vertices, vertices);
        if (found == 0 || found == vertices) return slot;
    }
}

DEVICE void insert(const TopologyParams& params, u32 corner) {
    if (corner >= params.indices.length) return;
    const u32 first = corner - corner % 3, own = params.indices[corner];
    const u32 a = params.indices[first + (corner + 1) % 3],
              b = params.indices[first + (corner + 2) % 3];
    u32 slot = NONE;
    // A triangle that names a vertex twice is nobody's neighbour.
    if (a != b && own != a && own != b) {
        slot = slot_for(params.table, u64(max(a, b)) << 32 | min(a, b));
        atomic_max(params.table[slot].last_corner, corner);
        atomic_max(params.table[slot].first_corner_inverted, ~corner);
    }
    params.neighbors[corner] = slot;
}

} // namespace diff

EACH_THREAD(TopologyParams, insert)
