// Clips and draws the triangles that draw_small.cu queued.
//
// A warp draws a medium triangle whole. Large ones are shared among as many warps as there are to
// spare. Lanes stand first for cells of 8 × 8 pixels, and then for the pixels of each cell touched.
#include "diff/draw.cuh"

namespace diff {

constexpr i32 CELL_SHIFT = 3, CELL_SIDE = 1 << CELL_SHIFT;
constexpr u32 MAX_CORNERS = MAX_PIECES + 2;
// A share of a large triangle is worth its setup from this many pixels of the image.
constexpr u32 LEAST_SHARE_PIXELS = 2048;

// Which of a triangle's cells a warp takes: every `count`th group, from `index`.
struct Share {
    u32 index, count, lane;
};

DEVICE void draw_share(const DrawParams& params, const Vertex (&v)[3], const Origin& origin,
                       Share share) {
    Triangle triangle;
    if (!set_up_canonical(params, v, origin, triangle)) return;
    const Box box = box_of(triangle);
    const u32 columns = divide_up(box.width(), CELL_SIDE);
    const u32 cells = columns * divide_up(box.height(), CELL_SIDE);
    const auto corner_of = [&](u32 cell) {
        return make_int2(box.x0 + cell % columns * CELL_SIDE, box.y0 + cell / columns * CELL_SIDE);
    };
    for (u32 first = share.index * LANES; first < cells; first += share.count * LANES) {
        const int2 own = corner_of(first + share.lane);
        u32 touched = votes(first + share.lane < cells &&
                            edges_from(triangle, own.x, own.y, CELL_SHIFT).contain(0, 0));
        while (touched) {
            const int2 corner = corner_of(first + take_any_bit(touched));
            const Edges edges = edges_from(triangle, corner.x, corner.y);
            for (u32 pixel = share.lane; pixel < CELL_SIDE * CELL_SIDE; pixel += LANES) {
                const i32 dx = pixel % CELL_SIDE, dy = pixel / CELL_SIDE;
                const i32 x = corner.x + dx, y = corner.y + dy;
                if (x < box.x1 && y < box.y1 && edges.contain(dx, dy))
                    draw_fragment(params, triangle, x, y);
            }
        }
    }
}

// The clipper of common/clip.cuh for one lane. Returns the number of corners.
DEVICE u32 clip(const Frame& frame, const float4 (&given)[3], Polygon (&corners)[MAX_CORNERS]) {
    u32 count = 3;
    for (u32 k = 0; k < count; k++)
        corners[k] = {given[k].x, given[k].y, given[k].z, given[k].w};
#pragma unroll 1
    for (u32 plane = 0; plane < 5; plane++) {
        Polygon before[MAX_CORNERS];
        const u32 count_before = count;
        for (u32 k = 0; k < count; k++)
            before[k] = corners[k];
        count = 0;
#pragma unroll 1
        for (u32 k = 0; k < count_before; k++) {
            const Polygon &from = before[k], &to = before[k + 1 < count_before ? k + 1 : 0];
            const bool keeps = distance_inside(frame, from, plane) >= 0;
            if (keeps && count < MAX_CORNERS) corners[count++] = from;
            if (keeps == (distance_inside(frame, to, plane) >= 0) || count == MAX_CORNERS) continue;
            const Polygon &kept = keeps ? from : to, &cut = keeps ? to : from;
            const f64 distance = distance_inside(frame, kept, plane);
            const f64 t = distance / (distance - distance_inside(frame, cut, plane));
            corners[count++] = {fma(t, cut.x - kept.x, kept.x), fma(t, cut.y - kept.y, kept.y),
                                fma(t, cut.z - kept.z, kept.z), fma(t, cut.w - kept.w, kept.w)};
        }
    }
    return count;
}

// Returns false if the corner cannot be projected.
DEVICE bool snap_clipped(const Frame& frame, const Polygon& corner, Vertex& vertex) {
    const float4 clip = make_float4(corner.x, corner.y, corner.z, corner.w);
    vertex = snap(frame, clip, 1.0f / clip.w, make_int2(0, 0));
    vertex.x = clamp_to_guard_band(vertex.x, frame.half_viewport[0]) - TO_CENTRE;
    vertex.y = clamp_to_guard_band(vertex.y, frame.half_viewport[1]) - TO_CENTRE;
    return is_projectable(clip, vertex);
}

DEVICE void draw_clipped(const DrawParams& params, const Item& item, Share share) {
    const Frame frame = frame_of(params);
    Polygon corners[MAX_CORNERS];
    const u32 count = clip(frame, item.clip, corners);
#pragma unroll 1
    for (u32 last = 2; last < count; last++) {
        Vertex v[3];
        if (snap_clipped(frame, corners[0], v[0]) && snap_clipped(frame, corners[last - 1], v[1]) &&
            snap_clipped(frame, corners[last], v[2]))
            draw_share(params, v, item.origin, share);
    }
}

DEVICE void draw_queued(const DrawParams& params, u32 index) {
    // Neighbouring jobs go to different blocks, which spreads a short queue over the device.
    const u32 warps = params.queue_blocks * (THREADS / LANES);
    const u32 warp = index % THREADS / LANES * params.queue_blocks + index / THREADS;
    const u32 medium = params.queued[0], large = params.queued[1];
    if (medium + large == 0) return;
    const u32 shares =
        max(min(4 * warps / max(large, 1u), params.stack.image_pixels / LEAST_SHARE_PIXELS), 1u);
    for (u32 job = warp; job < large * shares + medium; job += warps) {
        const bool is_large = job < large * shares;
        const u64 place = is_large ? params.queue.length - 1 - job % large : job - large * shares;
        const Share share = {is_large ? job / large : 0, is_large ? shares : 1, index % LANES};
        const Item item = load_item(params, params.queue[place]);
        if (item.fate == Fate::Clip)
            draw_clipped(params, item, share);
        else
            draw_share(params, item.snapped, item.origin, share);
    }
}

} // namespace diff

EACH_THREAD(DrawParams, draw_queued)
