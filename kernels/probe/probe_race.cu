// Finds which lane wins when several of a warp store to one address in shared memory.
//
// Writes: wins.
// A warp runs `rounds` races at each width. In each, random lanes store their number to random
// slots, and the lowest lane of each conflict looks at who won it.
#include "common/layouts.cuh"
#include "tiled/write_race.cuh"
#include "tiled/write_ranked.cuh"

// As many as a tile has pixels, so that races meet the same bank conflicts.
constexpr u32 SLOT_BITS = 2 * TILE_SHIFT;

// The finaliser of MurmurHash3.
DEVICE u32 scramble(u32 value) {
    value = (value ^ value >> 16) * 0x85ebca6b;
    value = (value ^ value >> 13) * 0xc2b2ae35;
    return value ^ value >> 16;
}

template <typename Tag>
DEVICE void run_races(const RaceParams& params, Tag* slots, u32 width_index) {
    const u32 warp = (blockIdx.x * RACE_THREADS + threadIdx.x) / 32;
    u32 lowest = 0, highest = 0, other = 0;
    for (u32 round = 0; round < params.rounds; round++) {
        // Each race has its own share of active lanes and its own set of slots.
        const u32 shared_bits = scramble(warp * params.rounds + round);
        const u32 own_bits = scramble(shared_bits + lane_index() + 1);
        const bool active = (own_bits >> 8 & 7) <= (shared_bits >> 8 & 15);
        const u32 slot = own_bits & shared_bits & ((1 << SLOT_BITS) - 1);
        const u32 winner = race(active, slots[slot], Tag(lane_index()));
        const u32 rivals = lanes_matching<SLOT_BITS>(ballot(active), slot);
        if (!active || __popc(rivals) < 2 || rank_among(rivals) != 0) continue;
        (winner == lane_index() ? lowest : winner == 31 - __clz(rivals) ? highest : other)++;
    }
    atomicAdd(&params.wins[3 * width_index], u64(lowest));
    atomicAdd(&params.wins[3 * width_index + 1], u64(highest));
    atomicAdd(&params.wins[3 * width_index + 2], u64(other));
}

extern "C" __global__ void __launch_bounds__(RACE_THREADS)
    KERNEL_NAME(const __grid_constant__ RaceParams params) {
    __shared__ u8 bytes[RACE_THREADS / 32][1 << SLOT_BITS];
    __shared__ u32 words[RACE_THREADS / 32][1 << SLOT_BITS];
    __shared__ u64 pairs[RACE_THREADS / 32][1 << SLOT_BITS];
    run_races(params, bytes[warp_index()], 0);
    run_races(params, words[warp_index()], 1);
    run_races(params, pairs[warp_index()], 2);
}
