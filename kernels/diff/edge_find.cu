// Queues the pairs of neighbouring pixels that one surface does not join. A thread is a pixel, and
// its pairs to the right and upward. The queue has a place for every pair, and its order is of no
// account.
#include "diff/walk.cuh"

namespace diff {

DEVICE bool are_apart(const VisibilityParams& params, u32 pixel, bool vertical) {
    const u32 next = next_pixel(params.stack, pixel, vertical);
    if (next == NONE) return false;
    const u32 own = triangle_of(params.rast[pixel]), goal = triangle_of(params.rast[next]);
    if (own == goal) return false;
    const Scan scan(params.stack, pixel, vertical, false);
    return goal == NONE || walk(params, scan, own, 1 + SNAP_MARGIN, goal).stop != Stop::Goal;
}

DEVICE void find_edges(const VisibilityParams& params, u32 pixel) {
#pragma unroll 1
    for (u32 vertical = 0; vertical < 2; vertical++) {
        const bool apart = pixel < params.stack.pixels && are_apart(params, pixel, vertical);
        const u32 place = append_if(params.queued[0], apart);
        if (apart) params.queue[place] = 2 * pixel + vertical;
    }
}

} // namespace diff

EACH_THREAD(VisibilityParams, find_edges)
