// Finds how far each cell of a grid is from any surfel, so that rays can skip empty space.
//
// Reads:  the grid's faces for the first axis, and `before` for the others.
// Writes: the grid's clearance.
// A thread takes one cell. After all three axes, the distance is the greatest along any axis.
#include "common/each_thread.cuh"

namespace lighting {

DEVICE u32 earlier_clearance(const SurfelClearanceParams& params, u32 cell) {
    if (params.axis) return params.before[cell];
    u32 any = 0;
    for (u32 face = 0; face < 6; face++)
        any |= params.grid.faces[6 * cell + face];
    return any ? 0 : MAX_CLEARANCE;
}

DEVICE void find_clearance(const SurfelClearanceParams& params, u32 cell) {
    const SurfelGrid& grid = params.grid;
    if (cell >= grid.clearance.length) return;
    u32 stride = 1;
    for (u32 axis = 0; axis < params.axis; axis++)
        stride *= grid.size[axis];
    const u32 length = grid.size[params.axis], at = cell / stride % length;
    u32 least = earlier_clearance(params, cell);
    for (u32 step = 1; step < least; step++) {
        const auto look = [&](u32 other) {
            least = min(least, max(earlier_clearance(params, other), step));
        };
        if (step <= at) look(cell - step * stride);
        if (at + step < length) look(cell + step * stride);
    }
    grid.clearance[cell] = u8(least);
}

} // namespace lighting

EACH_THREAD_OF(LIGHT_THREADS, SurfelClearanceParams, lighting::find_clearance)
