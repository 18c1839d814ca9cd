// Interpolates an array of the vertices over a finished frame: a user's channel, or the positions
// of a second state, which give flow. Its twin is crates/rastrum/src/derived/host.rs.
//
// Reads:  weights, and ids or frame.keys; values; for flow, flow_views and second_poses.
// Writes: all of target, which may be in host memory. The background is 0.
// A thread takes one value of a channel, or the two of a pixel's flow.
#include "common/indices.cuh"
#include "common/keys.cuh"
#include "common/transform.cuh"
#include "output/point.cuh"

// The element that a pixel shows, and where on it.
struct Spot {
    const DrawRecord& draw;
    // Within the primitive. A line or a point repeats its last.
    u32 vertices[3];
    // Those of corners 1 and 2.
    f32 weights[2];

    // Value `lane` of an array of `width` for each vertex. What the corners agree on stays exact.
    template <typename Real>
    DEVICE Real interpolate(const Span<f32>& values, u32 first_vertex, u32 width, u32 lane) const {
        const auto at = [&](int corner) -> Real {
            return values[(u64(first_vertex) + vertices[corner]) * width + lane];
        };
        const Real a = at(0);
        return a + ((at(1) - a) * weights[0] + (at(2) - a) * weights[1]);
    }

    DEVICE Point position(const Span<f32>& positions) const {
        const auto along = [&](u32 axis) {
            return interpolate<f64>(positions, draw.first_vertex, 3, axis);
        };
        return {along(0), along(1), along(2)};
    }
};

// Its id is 0 for the background.
DEVICE Winner winner_at(const DeriveParams& params, u64 pixel) {
    const Frame& frame = params.frame;
    const Span<u64>& starts = params.first_wide_ids;
    if (!starts.length) {
        const u32 id = params.ids.length ? params.ids[pixel] : id_of(frame.keys[pixel]);
        return id ? winner_of(frame, id) : Winner{};
    }
    const u64 id = params.ids[2 * pixel] | u64(params.ids[2 * pixel + 1]) << 32;
    const u32 draw = last_where(starts.length, [&](u32 draw) { return starts[draw] <= id; });
    return {id, id ? frame.draws[draw].first_id + u32(id - starts[draw]) : 0, draw};
}

DEVICE Spot spot_at(const DeriveParams& params, u64 pixel, u32 view, const Winner& winner) {
    const Frame& frame = params.frame;
    const u32 draw_index = winner.draw, id = winner.id, corners = params.corner_counts[draw_index];
    const DrawRecord& draw = draw_in(frame, frame.views[view], draw_index);
    const auto vertex = [&](u32 corner) {
        const u32 place = (id - draw.first_id) * corners + min(corner, corners - 1);
        return index_at(params.meshes, draw.first_index, place);
    };
    return {draw,
            {vertex(0), vertex(1), vertex(2)},
            {params.weights[3 * pixel + 1], params.weights[3 * pixel + 2]}};
}

DEVICE Point placed(const f64 (&rows)[12], Point point) {
    return turned(rows, point) + column_of(rows, 3);
}

template <int COUNT>
DEVICE f64 series(const f64 (&factors)[COUNT], f64 square) {
    f64 sum = 0;
    for (int i = COUNT - 1; i >= 0; i--)
        sum = (sum + factors[i]) * square;
    return 1 + sum;
}

// Where `camera` shows a point of the world, in pixels. Returns false if it cannot.
DEVICE bool project(const FlowCamera& camera, Point world, f64 (&place)[2]) {
    const Point seen = placed(camera.view_from_world, world);
    f64 scale = 1;
    if (camera.is_fisheye) {
        const f64 off_axis = sqrt(seen.x * seen.x + seen.y * seen.y);
        if (off_axis == 0 && !(seen.z < 0)) return false;
        if (off_axis > 0) scale = atan2(off_axis, -seen.z) / off_axis;
    } else if (!camera.is_orthographic) {
        if (!(seen.z < 0)) return false;
        scale = 1 / -seen.z;
    }
    const f64 point[2] = {seen.x * scale, -seen.y * scale};
    const f64 square = point[0] * point[0] + point[1] * point[1];
    const f64 lean[2] = {camera.tangential[1], camera.tangential[0]};
    const f64 bend = series(camera.radial, square) / series(camera.rational, square) +
                     2 * (lean[0] * point[0] + lean[1] * point[1]);
    for (int i = 0; i < 2; i++)
        place[i] = (point[i] * bend + lean[i] * square) * camera.scale[i] + camera.offset[i];
    return square <= camera.reach * camera.reach;
}

// Both places are projected, so that what does not move has a flow of exactly 0.
DEVICE float2 flow_of(const DeriveParams& params, const FlowView& view, const Spot& spot) {
    const auto* second_pose = &spot.draw.world_from_model;
    if (params.second_poses.length) {
        const Pose& pose = params.second_poses[view.first_pose + spot.draw.instance];
        if (!isnan(pose.world_from_model[0])) second_pose = &pose.world_from_model;
    }
    f64 from[2], to[2];
    if (project(view.cameras[0],
                placed(spot.draw.world_from_model, spot.position(params.positions)), from) &&
        project(view.cameras[1], placed(*second_pose, spot.position(params.values)), to))
        return {f32(to[0] - from[0]), f32(to[1] - from[1])};
    const f32 not_a_number = __uint_as_float(0x7fc00000);
    return {not_a_number, not_a_number};
}

DEVICE f32 channel_of(const DeriveParams& params, const Spot& spot, u32 lane) {
    const u32 start = params.channel_starts[spot.draw.primitive];
    return start == NO_CHANNEL ? 0
                               : spot.interpolate<f32>(params.values, start, params.width, lane);
}

extern "C" __global__ void __launch_bounds__(DERIVE_THREADS)
    KERNEL_NAME(const __grid_constant__ DeriveParams params) {
    const bool is_flow = params.flow_views.length > 0;
    const u64 place = (u64(blockIdx.x) * DERIVE_THREADS + threadIdx.x) * (is_flow ? 2 : 1);
    if (place >= params.target.length) return;
    const u64 value = params.first + place, pixel = value / params.width;
    const u32 view = pixel / params.view_pixels;
    const Winner winner = winner_at(params, pixel);
    float2 result = {};
    if (winner.id) {
        const Spot spot = spot_at(params, pixel, view, winner);
        if (is_flow)
            result = flow_of(params, params.flow_views[view], spot);
        else
            result.x = channel_of(params, spot, value - pixel * params.width);
    }
    params.target[place] = result.x;
    if (is_flow) params.target[place + 1] = result.y;
}
