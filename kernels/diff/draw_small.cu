// Draws small triangles into the keys, with no preparation, and queues the rest.
//
// A thread is an item. The queue has a place for every item, so it cannot overflow.
#include "diff/draw.cuh"

namespace diff {

// The boxes that one lane draws, and those that one warp does.
constexpr i32 SMALL_SIDE = 32, SMALL_AREA = 256, MEDIUM_AREA = 128 * 128;

DEVICE void draw_box(const DrawParams& params, const Triangle& triangle, const Box& box) {
    const Edges edges = edges_from(triangle, box.x0, box.y0);
    // One loop, so that a warp takes as long as its largest box and not its widest and tallest.
    for (i32 dx = 0, dy = 0; dy < box.height();) {
        if (edges.contain(dx, dy)) draw_fragment(params, triangle, box.x0 + dx, box.y0 + dy);
        if (++dx == box.width()) dx = 0, dy++;
    }
}

DEVICE void draw_small(const DrawParams& params, u32 index) {
    const Item item = load_item(params, index);
    bool is_medium = false, is_large = item.fate == Fate::Clip;
    Triangle triangle;
    if (item.fate == Fate::Draw && set_up_canonical(params, item.snapped, item.origin, triangle)) {
        const Box box = box_of(triangle);
        const i32 area = box.width() * box.height();
        const bool is_small = area <= SMALL_AREA && max(box.width(), box.height()) <= SMALL_SIDE;
        if (is_small) draw_box(params, triangle, box);
        is_large = area > MEDIUM_AREA;
        is_medium = !is_small && !is_large;
    }
    if (!votes(is_medium || is_large)) return;
    const u32 medium_place = append_if(params.queued[0], is_medium);
    const u32 large_place = append_if(params.queued[1], is_large);
    if (is_medium) params.queue[medium_place] = index;
    if (is_large) params.queue[params.queue.length - 1 - large_place] = index;
}

} // namespace diff

EACH_THREAD(DrawParams, draw_small)
