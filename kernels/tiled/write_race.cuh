// The `lane-race` write order of Laine and Karras (2011): all lanes store, and the losers retry.
// CUDA leaves the winner undefined, so the host allows this only where `probe_race` has shown that
// it is always the lowest lane or always the highest.
#pragma once
#include "common/warp.cuh"

// The active lanes store `tag` to `slot`, in shared memory, with one instruction. Returns what is
// then there. All lanes call this together. This is the only race in any kernel.
template <typename Tag>
DEVICE Tag race(bool active, Tag& slot, Tag tag) {
    __syncwarp();
#ifdef RASTRUM_EMULATOR
    const u32 rivals = __match_any_sync(ALL_LANES, active ? u64(&slot) : 0);
    if (active && lane_index() == rastrum_emulator_race_winner(rivals)) slot = tag;
#else
    if (active) *static_cast<volatile Tag*>(&slot) = tag;
#endif
    __syncwarp();
    return slot;
}

// Calls `write()` in each active lane. Of lanes that share `tag_slot`, the winner of each race
// goes first. All lanes call this together.
template <typename Write>
DEVICE void write_racing(bool active, u32& tag_slot, Write write) {
    while (any_lane(active)) {
        if (race(active, tag_slot, lane_index()) == lane_index() && active) {
            write();
            active = false;
        }
    }
    __syncwarp();
}
