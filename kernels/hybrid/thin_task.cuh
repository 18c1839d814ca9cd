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
        // Long lines tend to be neighbours, so while warps are to spare they are dealt like cards.
        const u32 hand = (task - thin.first_task) / thin.shares;
        stride = thin.shares > 1 ? divide_up(draw.element_count, thin.task_elements) : 1;
        first_element = thin.shares > 1 ? hand : hand * thin.task_elements;
        first_index = draw.first_index;
        first_vertex = draw.first_vertex;
        sample_offset = sample_offset_of(view);
        first = {draw.first_id + first_element, params.first_view + view_index,
                 thin.draw << DRAW_FLAG_BITS | draw.flags};
        if (!is_hidden(draw))
            count = min(thin.task_elements, divide_up(draw.element_count - first_element, stride));
    }

    // Elements are numbered within the task.
    DEVICE Origin origin_of(u32 element) const {
        return {first.id + element * stride, first.view, first.draw_and_flags};
    }

    // Each element has `corners`.
    DEVICE Position position_at(u32 element, u32 corner, u32 corners) const {
        const u32 vertex = index_at(params.meshes, first_index,
                                    corners * (first_element + element * stride) + corner);
        // Points are read once, and must not push the keys out of the cache.
        const Position& position = params.meshes.positions[first_vertex + vertex];
        return {__ldcs(&position.x), __ldcs(&position.y), __ldcs(&position.z)};
    }

    // As `segment_ends`, for an element whose ends are at `from` and `to` in its mesh.
    DEVICE bool snap_ends(u32 element, Position from, Position to, bool is_point,
                          Vertex (&ends)[2]) const {
        float4 clip[3] = {transform(matrix, from), transform(matrix, to)};
        if (MOVES_VERTICES)
            load_moved_corners(params.frame, first.view, origin_of(element).id, clip);
        return segment_ends(params.frame, clip[0], clip[1], is_point, thin.half_width,
                            sample_offset, ends);
    }

  private:
    Matrix matrix;
    Origin first;
    int2 sample_offset;
    u32 first_element, stride, first_index, first_vertex;
};

// The first row or column whose sample is at or after `subpixel`.
DEVICE i32 next_sample(i32 subpixel) {
    return (subpixel + SUBPIXELS - 1) >> SUBPIXEL_BITS;
}
