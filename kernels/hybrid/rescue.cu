// Finishes a hybrid pass that nobody waits for. If one of its queues was full, the host cannot grow
// it and draw again, so this draws every triangle once more, slowly and with no queue at all.
//
// Reads:  counters, corner_counts and meshes.
// Writes: nothing if every queue had room. Otherwise keys, by atomic maximum, and was_needed.
// A warp takes 32 triangles of a view. A lane draws a small one alone, and all share a large one.
#include "common/block.cuh"
#include "common/clip.cuh"
#include "common/edges.cuh"
#include "shading/mask_test.cuh"

constexpr u32 WARPS = RESCUE_THREADS / 32;

DEVICE bool overflowed(const RescueParams& params) {
    bool any = false;
    for (u32 part = lane_index(); part < params.counters.length; part += 32) {
        const Counters& asked = params.counters[part];
        any |= asked.triangles > params.triangles || asked.clip_jobs > params.clip_jobs ||
               (asked.masks_overflowed && params.drops_masks);
    }
    return any_lane(any);
}

// Draws every `step`-th sample of the triangle's box, from `first` on.
DEVICE void draw_samples(const Frame& frame, const Triangle& triangle, u32 first, u32 step) {
    const Box box = box_of(triangle);
    for (u32 place = first; place < u32(box.width() * box.height()); place += step) {
        const i32 x = box.x0 + place % box.width(), y = box.y0 + place / box.width();
        if (!edges_from(triangle, x, y).contain(0, 0)) continue;
        const f32 depth = depth_at(triangle, x, y);
        u64 key = make_key(depth, triangle.origin.id);
        if (depth > 0 && passes_mask(frame, triangle.origin, x, y, key))
            atomicMax(&key_at(frame, triangle.origin.view, x, y), key);
    }
}

// Draws each lane's triangle, if it `exists`. `shared` is the warp's own.
DEVICE void draw(const Frame& frame, const Triangle& triangle, bool exists, Triangle& shared) {
    const bool is_small = exists && box_of(triangle).width() * box_of(triangle).height() <= 32;
    if (is_small) draw_samples(frame, triangle, 0, 1);
    for (u32 owners = ballot(exists && !is_small); owners;) {
        if (take_any_bit(owners) == lane_index()) shared = triangle;
        __syncwarp();
        draw_samples(frame, shared, lane_index(), 32);
        __syncwarp();
    }
}

DEVICE float4 corner_of(const RescueParams& params, const Origin& origin, u32 corner) {
    const View& view = params.frame.views[origin.view];
    const DrawRecord& draw = draw_in(params.frame, view, draw_of(origin));
    const u32 vertex =
        params.meshes.indices[draw.first_index + 3 * (origin.id - draw.first_id) + corner];
    return transform(compose_matrix(view, draw),
                     params.meshes.positions[draw.first_vertex + vertex]);
}

DEVICE void draw_ids(const RescueParams& params, u32 view, u32 before, Triangle& shared) {
    const Frame& frame = params.frame;
    const u32 id = before + min(lane_index() + 1, params.id_count - before);
    const u32 draw_index = draw_holding(frame.draws, id);
    const bool is_triangle = params.corner_counts[draw_index] == 3;
    const u32 flags = draw_in(frame, frame.views[view], draw_index).flags;
    const Origin origin = {id, view, draw_index << DRAW_FLAG_BITS | flags};
    const int2 sample_offset = sample_offset_of(frame.views[view]);
    Vertex v[3];
    u32 outcodes[3];
#pragma unroll
    for (u32 i = 0; i < 3; i++)
        outcodes[i] = snap_any(frame, is_triangle ? corner_of(params, origin, i) : float4{},
                               sample_offset, v[i]);
    const bool exists = is_triangle && lane_index() < params.id_count - before;
    const Fate fate = exists ? fate_of(outcodes[0], outcodes[1], outcodes[2]) : Fate::Drop;
    Triangle triangle = {};
    bool kept = fate == Fate::Draw && set_up(frame, v, origin, triangle);
    for (u32 owners = ballot(fate == Fate::Clip);;) {
        draw(frame, triangle, kept, shared);
        if (!owners) return;
        const u32 owner = take_any_bit(owners);
        const Origin clipped = {from_lane(id, owner), view,
                                from_lane(origin.draw_and_flags, owner)};
        kept =
            clip_in_warp(frame, corner_of(params, clipped, lane_index() % 3), sample_offset, v) &&
            set_up(frame, v, clipped, triangle);
    }
}

extern "C" __global__ void __launch_bounds__(RESCUE_THREADS)
    KERNEL_NAME(const __grid_constant__ RescueParams params) {
    __shared__ Triangle shared[WARPS];
    wait_for_previous_kernel();
    if (!overflowed(params)) return;
    if (blockIdx.x == 0 && threadIdx.x == 0) params.was_needed[0] = 1;
    const u32 runs = (u64(params.id_count) + 31) / 32;
    for (u64 task = blockIdx.x * WARPS + warp_index(); task < u64(runs) * params.view_count;
         task += gridDim.x * WARPS)
        draw_ids(params, params.first_view + task / runs, task % runs * 32, shared[warp_index()]);
}
