// Hybrid: draws opaque points of a few pixels. Larger ones go to hybrid_lines.cu.
//
// Reads:  draws, meshes, keys, the frame's views and draws.
// Writes: keys, by atomic maximum.
// A warp takes one task, and a lane LANE_POINTS points at a time. No order is kept, and there is no
// queue. A point's two triangles make a square at one depth, so they need no setup.
#include "common/block.cuh"
#include "common/tally.cuh"
#include "hybrid/thin_task.cuh"
#include "shading/mask_test.cuh"

constexpr u32 NO_PIXEL = ~0u;

struct Square {
    Box box; // empty if there is no point
    f32 depth;
};

DEVICE Square square_of(const ThinTask& task, u32 element, Position position) {
    Vertex ends[2];
    const bool exists =
        task.snap_ends(min(element, task.count - 1), position, position, true, ends);
    const f32 depth = WRITES_DEPTH ? 1 : fminf(ends[0].z, 1);
    if (!exists || element >= task.count || !(depth > 0)) return {};
    const i32 half = task.thin.half_width;
    const Box box = {next_sample(ends[0].x), next_sample(ends[0].y - half), next_sample(ends[1].x),
                     next_sample(ends[0].y + half)};
    return {box.within(image_box(task.params.frame)), depth};
}

// Whether a lane next to this one has a greater key for the same pixel. A scanner's consecutive
// points often share one, and atomics on one address take turns. All lanes call this together.
DEVICE bool is_outdone(u32 pixel, f32 depth) {
    const auto depth_from = [&](u32 lane) {
        const f32 other = from_lane(depth, lane);
        return from_lane(pixel, lane) == pixel ? other : 0;
    };
    const u32 lane = lane_index();
    const f32 before = depth_from(lane ? lane - 1 : 0), after = depth_from(min(lane + 1, 31u));
    return (lane && before >= depth) || after > depth;
}

// Draws the pixel that is (dx, dy) into each square. The squares are 32 elements apart.
DEVICE void draw_pixels(const ThinTask& task, u32 element, const Square (&squares)[LANE_POINTS],
                        i32 dx, i32 dy) {
    const Frame& frame = task.params.frame;
    const u32 view = task.origin_of(0).view;
    const bool is_masked = FULL && task.origin_of(0).draw_and_flags & ALPHA_MASKED;
    // Most points of a cloud are hidden, and a read costs less than an atomic. Keys only rise, so
    // it does no harm if the key is out of date.
    u64 stored[LANE_POINTS];
#pragma unroll
    for (u32 i = 0; i < LANE_POINTS; i++) {
        const Box& box = squares[i].box;
        const bool covers = dx < box.width() && dy < box.height();
        stored[i] = covers ? __ldcg(&key_at(frame, view, box.x0 + dx, box.y0 + dy)) : ~0ull;
        TALLY(frame, fragments, covers);
        TALLY(frame, fragment_lanes, 1);
    }
#pragma unroll
    for (u32 i = 0; i < LANE_POINTS; i++) {
        const Origin origin = task.origin_of(element + 32 * i);
        const i32 x = squares[i].box.x0 + dx, y = squares[i].box.y0 + dy;
        u64 key = make_key(squares[i].depth, origin.id);
        bool shows = key > stored[i];
        if (!any_lane(shows)) continue;
        if (!is_masked) shows &= !is_outdone(shows ? x | y << 16 : NO_PIXEL, squares[i].depth);
        if (shows && passes_mask(frame, origin, x, y, key))
            atomicMax(&key_at(frame, view, x, y), key);
    }
}

extern "C" __global__ void __launch_bounds__(THIN_THREADS)
    KERNEL_NAME(const __grid_constant__ ThinParams params) {
    wait_for_previous_kernel();
    const ThinTask task(params);
    for (u32 first = 0; first < task.count; first += 32 * LANE_POINTS) {
        const u32 element = first + lane_index();
        Position positions[LANE_POINTS];
#pragma unroll
        for (u32 i = 0; i < LANE_POINTS; i++)
            positions[i] = task.position_at(min(element + 32 * i, task.count - 1), 0, 1);
        Square squares[LANE_POINTS];
#pragma unroll
        for (u32 i = 0; i < LANE_POINTS; i++)
            squares[i] = square_of(task, element + 32 * i, positions[i]);
        const i32 side = next_sample(2 * task.thin.half_width);
#pragma unroll 1
        for (i32 dy = 0; dy < side; dy++)
#pragma unroll 1
            for (i32 dx = 0; dx < side; dx++)
                draw_pixels(task, element, squares, dx, dy);
    }
}
