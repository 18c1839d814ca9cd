// Joins the spans of a scene whose ids take more than 32 bits. They are drawn in order into the
// same keys, each with ids that start at 1.
//
// SETTLE_SPAN       follows each span. A key that it has won gets its winner, and the id 0, which
//                   keeps any tie.
// SETTLE_KEYS       follows the last. Each key gets the id that leads to its winner.
// SETTLE_TRIANGLES  does both for triangles that are set up, which may be of any spans.
//
// A thread takes one key or triangle.
#include "common/block.cuh"
#include "common/keys.cuh"
#include "common/triangle.cuh"

DEVICE void note_winner(const SettleParams& params, u32 place, u64& key) {
    const u32 id = id_of(key);
    if (!id) return;
    params.winners[place] = {params.ids_before + id, id,
                             params.first_draw + draw_holding(params.draws, id)};
    key = make_key(depth_of(key), 0);
}

// The samples of a pixel that show one surface share an id, so that it is shaded once.
DEVICE void number_key(const SettleParams& params, u32 place, u64& key) {
    if (key == BACKGROUND_KEY) return;
    const u32 pixels = params.keys.length / params.views.length;
    const u32 view = place / pixels, camera = params.views[view].camera;
    u32 first = place;
    for (u32 back = 1; back <= view && params.views[view - back].camera == camera; back++) {
        const u32 other = place - back * pixels;
        if (params.keys[other] != BACKGROUND_KEY &&
            params.winners[other].wide_id == params.winners[place].wide_id)
            first = other;
    }
    key = make_key(depth_of(key), params.first_id + first);
}

// Places that hold no triangle get a winner that nothing reads.
DEVICE void number_triangle(const SettleParams& params, u32 place) {
    Origin& origin = params.triangles[place].origin;
    params.winners[place] = {0, origin.id, draw_of(origin)};
    origin.id = place + 1;
}

extern "C" __global__ void __launch_bounds__(ARRAY_THREADS)
    KERNEL_NAME(const __grid_constant__ SettleParams params) {
    wait_for_previous_kernel();
    const u32 place = blockIdx.x * ARRAY_THREADS + threadIdx.x;
    if (place >= params.winners.length) return;
    if (params.step == SETTLE_SPAN)
        note_winner(params, place, params.keys[place]);
    else if (params.step == SETTLE_KEYS)
        number_key(params, place, params.keys[place]);
    else
        number_triangle(params, place);
}
