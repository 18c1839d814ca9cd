// Hybrid in rounds, before each but the first: builds LEVELS_AT_ONCE levels of the depth pyramid.
//
// Reads:  views; the level `source_level`, which is the keys if that is 0.
// Writes: the levels above it, in each view that needs this round.
// A block takes 64 × 64 texels of the source, and a thread 4 × 4 of them.
#include "common/bits.cuh"
#include "common/block.cuh"
#include "hybrid/box_tests.cuh"

constexpr i32 BLOCK_SIDE = 1 << LEVELS_AT_ONCE, THREAD_SIDE = 4, THREADS_ACROSS = 16;
static_assert(THREADS_ACROSS * THREAD_SIDE == BLOCK_SIDE);
static_assert(THREADS_ACROSS * THREADS_ACROSS == PYRAMID_THREADS);

// Stores the texel that is `height` levels above texel (x, y) of the source.
DEVICE void store(const RoundParams& params, u32 view, u32 height, i32 x, i32 y, i32 farthest) {
    const u32 level = params.source_level + height;
    if (level <= params.pyramid.top && farthest != NO_TEXEL)
        DepthLevel(params, view, level).at(x >> height, y >> height) = farthest;
}

// Makes the first two levels over the thread's texels, from (x, y), and returns the second.
DEVICE i32 reduce_own(const RoundParams& params, u32 view, i32 x, i32 y) {
    i32 quarters[4] = {NO_TEXEL, NO_TEXEL, NO_TEXEL, NO_TEXEL};
    for_each_image(params, view, params.source_level, [&](const DepthLevel& source) {
#pragma unroll
        for (i32 place = 0; place < THREAD_SIDE * THREAD_SIDE; place++) {
            const i32 dx = place % THREAD_SIDE, dy = place / THREAD_SIDE;
            i32& quarter = quarters[dy / 2 * 2 + dx / 2];
            if (source.holds(x + dx, y + dy)) quarter = min(quarter, source.at(x + dx, y + dy));
        }
    });
#pragma unroll
    for (i32 index = 0; index < 4; index++)
        store(params, view, 1, x + index % 2 * 2, y + index / 2 * 2, quarters[index]);
    const i32 farthest = min(min(quarters[0], quarters[1]), min(quarters[2], quarters[3]));
    store(params, view, 2, x, y, farthest);
    return farthest;
}

extern "C" __global__ void __launch_bounds__(PYRAMID_THREADS)
    KERNEL_NAME(const __grid_constant__ RoundParams params) {
    __shared__ i32 texels[THREADS_ACROSS][THREADS_ACROSS];
    wait_for_previous_kernel();
    const Frame& frame = params.hybrid.frame;
    const u32 columns = divide_up(frame.width, BLOCK_SIDE << params.source_level);
    const u32 rows = divide_up(frame.height, BLOCK_SIDE << params.source_level);
    const u32 view = view_at(params.hybrid, blockIdx.x / columns / rows);
    if (!rounds_of(params, view).is_needed[params.round]) return;

    const i32 column = threadIdx.x % THREADS_ACROSS, row = threadIdx.x / THREADS_ACROSS;
    const i32 x = blockIdx.x % columns * BLOCK_SIDE + column * THREAD_SIDE;
    const i32 y = blockIdx.x / columns % rows * BLOCK_SIDE + row * THREAD_SIDE;
    i32& own = texels[row][column];
    own = reduce_own(params, view, x, y);
#pragma unroll
    for (u32 height = 3; height <= LEVELS_AT_ONCE; height++) {
        const i32 step = 1 << (height - 3);
        __syncthreads();
        if ((column | row) % (2 * step)) continue;
        own = min(min(own, texels[row][column + step]),
                  min(texels[row + step][column], texels[row + step][column + step]));
        store(params, view, height, x, y, own);
    }
}
