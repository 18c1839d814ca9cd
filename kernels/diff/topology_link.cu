// Replaces each corner's slot by its neighbour. A thread is a corner.
//
// Where more than two triangles share an edge, the first is the neighbour of all others, and the
// last is the first's.
#include "diff/lanes.cuh"

namespace diff {

DEVICE void link(const TopologyParams& params, u32 corner) {
    if (corner >= params.indices.length || params.neighbors[corner] == NONE) return;
    const EdgeSlot slot = params.table[params.neighbors[corner]];
    const u32 first = ~slot.first_corner_inverted,
              other = corner == first ? slot.last_corner : first;
    params.neighbors[corner] = other == corner ? NONE : other;
}

} // namespace diff

EACH_THREAD(TopologyParams, link)
