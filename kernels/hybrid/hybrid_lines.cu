// Hybrid: draws opaque lines, and large points as the level lines that they are.
//
// Reads:  draws, meshes, the frame's views and draws; keys, ahead of a mask's test.
// Writes: keys, by atomic maximum.
// A warp takes one task of up to 32 lines. A lane stands for a line, and then for one step along a
// line's major axis, so lanes stay busy at any length. No order is kept, and there is no queue.
#include "common/block.cuh"
#include "common/tally.cuh"
#include "hybrid/thin_task.cuh"
#include "shading/mask_test.cuh"

constexpr u32 WARPS = THIN_THREADS / 32;

// A line's parallelogram, in sub-pixels along its major axis and across it.
struct alignas(16) Line {
    i32 along, across; // of corner 0, which both triangles have
    i32 length;        // along the major axis, and positive
    i32 rise;          // of its sides over that length
    i32 diagonal_rise; // likewise, of the edge between its triangles
    i32 first_step;    // the column or row that place 0 among the warp's steps would be
    u32 is_level;      // whether the major axis is x
    u32 element;
    f32 slope; // rise / length
    f32 z, z_min, z_max;
    float2 gradients[2]; // of each triangle's depth

    // The top-left rule for an edge that rises by so much: -1 if a sample on it counts as before
    // it.
    DEVICE i32 bias(i32 edge_rise) const { return is_level && edge_rise > 0 ? -1 : 0; }

    // The first sub-pixel past the lower side, `offset` along it. Both are from corner 0. The
    // estimate is out by 3 at most, so the remainder fits 32 bits.
    DEVICE i32 start_at(i32 offset) const {
        i32 start = __float2int_rn(offset * slope);
        i32 rest = u32(offset) * rise - bias(rise) - u32(start) * length;
        for (; rest > 0; rest -= length)
            start++;
        for (; rest <= -length; rest += length)
            start--;
        return start;
    }

    // The depth at a covered sample, from the triangle that covers it.
    DEVICE f32 depth_at(i32 offset, i32 height) const {
        const bool is_second =
            i64(height) * length - i64(offset) * diagonal_rise + bias(diagonal_rise) >= 0;
        Triangle plane;
        plane.z = z, plane.z_min = z_min, plane.z_max = z_max;
        plane.dz_dx = is_second ? gradients[1].x : gradients[0].x;
        plane.dz_dy = is_second ? gradients[1].y : gradients[0].y;
        return depth_at_offset(plane, is_level ? offset : height, is_level ? height : offset);
    }
};

// Returns the number of its steps in the image, from `line.first_step`.
DEVICE u32 set_up_line(const ThinTask& task, u32 element, Line& line) {
    const Frame& frame = task.params.frame;
    const u32 corners = task.thin.corners;
    const i32 half = task.thin.half_width;
    Vertex ends[2];
    if (!task.snap_ends(element, task.position_at(element, 0, corners),
                        task.position_at(element, corners - 1, corners), corners == 1, ends))
        return 0;
    const bool level = is_level(ends);
    const auto turned = [&](i32 x, i32 y) { return level ? make_int2(x, y) : make_int2(y, x); };
    const int2 a = turned(ends[0].x, ends[0].y), b = turned(ends[1].x, ends[1].y);
    const int2 size = turned(frame.width, frame.height);
    const Box box = Box{next_sample(min(a.x, b.x)), next_sample(min(a.y, b.y) - half),
                        next_sample(max(a.x, b.x)), next_sample(max(a.y, b.y) + half)}
                        .within({0, 0, size.x, size.y});
    if (box.is_empty()) return 0;

    const i32 sign = b.x < a.x ? -1 : 1;
    line.along = a.x, line.across = a.y - half;
    line.length = sign * (b.x - a.x);
    line.rise = sign * (b.y - a.y);
    line.diagonal_rise = line.rise + sign * 2 * half;
    line.is_level = level;
    line.element = element;
    line.slope = f32(line.rise) / f32(line.length);
#pragma unroll
    for (u32 piece = 0; piece < 2; piece++) {
        Vertex v[3];
        segment_piece(ends, half, piece, v);
        const f32 area = orient(v, signed_area(v));
        const Triangle triangle = make_triangle(v, area, {}, {});
        line.gradients[piece] = {triangle.dz_dx, triangle.dz_dy};
        line.z = triangle.z, line.z_min = triangle.z_min, line.z_max = triangle.z_max;
    }
    line.first_step = box.x0;
    return box.width();
}

// Lays the lanes' steps end to end, and leaves each lane those in the task's share of them all.
DEVICE u32 take_share(const ThinTask& task, u32 count, Line& line) {
    if (task.thin.shares == 1) return count;
    const u32 end = warp_running_sum(count), start = end - count;
    const u32 length = 32 * divide_up(from_lane(end, 31), 32 * task.thin.shares);
    const u32 from = max(start, task.share * length), to = min(end, (task.share + 1) * length);
    if (from >= to) return 0;
    line.first_step += from - start;
    return to - from;
}

// Draws the line's pixels in one column, or in one row if it is steep.
DEVICE void draw_step(const ThinTask& task, const Line& line, i32 step) {
    const Frame& frame = task.params.frame;
    const Origin origin = task.origin_of(line.element);
    const i32 offset = step * SUBPIXELS - line.along, start = line.across + line.start_at(offset);
    const i32 end = min(next_sample(start + 2 * task.thin.half_width),
                        line.is_level ? frame.height : frame.width);
    for (i32 across = max(next_sample(start), 0); across < end; across++) {
        const i32 x = line.is_level ? step : across, y = line.is_level ? across : step;
        const f32 depth = line.depth_at(offset, across * SUBPIXELS - line.across);
        u64 key = make_key(depth, origin.id);
        u64& stored = key_at(frame, origin.view, x, y);
        TALLY(frame, fragments, 1);
        TALLY(frame, fragment_lanes, 1);
        if (FULL && origin.draw_and_flags & ALPHA_MASKED && key <= __ldcg(&stored)) continue;
        if (depth > 0 && passes_mask(frame, origin, x, y, key)) atomicMax(&stored, key);
    }
}

extern "C" __global__ void __launch_bounds__(THIN_THREADS)
    KERNEL_NAME(const __grid_constant__ ThinParams params) {
    __shared__ LaneRecords<Line> all_lines[WARPS];
    wait_for_previous_kernel();
    const ThinTask task(params);
    if (!task.count) return;
    CHECK(task.count <= 32);
    LaneRecords<Line>& lines = all_lines[warp_index()];
    Line own;
    const u32 count = lane_index() < task.count ? set_up_line(task, lane_index(), own) : 0;
    const Packing steps(take_share(task, count, own));
    if (steps.count) {
        own.first_step -= steps.start;
        lines.store(steps.owner_index, own);
    }
    __syncwarp();
    steps.for_each([&](u32 place, u32 owner) {
        const Line line = lines.load(owner);
        if (place < steps.total) draw_step(task, line, line.first_step + place);
    });
}
