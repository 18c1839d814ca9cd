// What a warp of the kernels for lines and points is to draw: some elements of a draw in one view.
#pragma once
#include "common/indices.cuh"
#include "common/segment.cuh"
#include "common/triangle.cuh"
#include "shading/moved.cuh"

// All lanes make it together.
struct ThinTask {
    const ThinParams& params;
    ThinDraw thin;
    u32 count = 0; // of elements
    u32 share;     // below thin.shares

    DEVICE explicit ThinTask(const ThinParams& params) : params(params) {
        const u32 number = blockIdx.x * (THIN_THREADS / 32) + uniform_warp_index();
        const u32 view_index = number / params.view_tasks, task = number % params.view_tasks;
        if (view_index >= params.view_count) return;
        thin = params.draws[warp_last_where(
            params.draws.length, [&](u32 draw) { return params.draws[draw].first_task <= task; })];
        const View& view = params.frame.views[params.first_view + view_index];
        const DrawRecord& draw = draw_in(params.frame, view, thin.draw);
        matrix = gather_matrix(compose_entry(view, draw, lane_index() % 16));
        share = (task - thin.first_task) % thin.shares;
        first_element = (task - thin.first_task) / thin.shares * thin.task_elements;
        first_index = draw.first_index;
        first_vertex = draw.first_vertex;
        sample_offset = sample_offset_of(view);
        first = {draw.first_id + first_element, params.first_view + view_index,
                 thin.draw << DRAW_FLAG_BITS | draw.flags};
        if (!is_hidden(draw)) count = min(thin.task_elements, draw.element_count - first_element);
    }

    // Elements are numbered within the task.
    DEVICE Origin origin_of(u32 element) const {
        return {first.id + element, first.view, first.draw_and_flags};
    }

    // `place` counts the corners of the task's elements, each of which has `corners`.
    DEVICE Position position_at(u32 corners, u32 place) const {
        const u32 vertex = index_at(params.meshes, first_index, corners * first_element + place);
        // Points are read once, and must not push the keys out of the cache.
        const Position& position = params.meshes.positions[first_vertex + vertex];
        return {__ldcs(&position.x), __ldcs(&position.y), __ldcs(&position.z)};
    }

    // As `segment_ends`, for an element whose ends are at `from` and `to` in its mesh.
    DEVICE bool snap_ends(u32 element, Position from, Position to, bool is_point,
                          Vertex (&ends)[2]) const {
        float4 clip[3] = {transform(matrix, from), transform(matrix, to)};
        if (MOVES_VERTICES) load_moved_corners(params.frame, first.view, first.id + element, clip);
        return segment_ends(params.frame, clip[0], clip[1], is_point, thin.half_width,
                            sample_offset, ends);
    }

  private:
    Matrix matrix;
    Origin first;
    int2 sample_offset;
    u32 first_element, first_index, first_vertex;
};

// The first row or column whose sample is at or after `subpixel`.
DEVICE i32 next_sample(i32 subpixel) {
    return (subpixel + SUBPIXELS - 1) >> SUBPIXEL_BITS;
}
