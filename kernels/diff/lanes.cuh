// What lets one source serve the GPU and the CPU. With RASTRUM_HOST, a warp has one lane and a
// block is a loop, so these kernels use no barrier, no shared memory and only the warp operations
// below. All lanes must call those together, even lanes that are past the last item.
#pragma once
#include "common/each_thread.cuh"
#include "common/vector.cuh"
#include "common/warp.cuh"
#include "diff/layouts.cuh"

namespace diff {

constexpr u32 NONE = ~0u;

#define EACH_THREAD(Params, function) EACH_THREAD_OF(diff::THREADS, diff::Params, diff::function)

#ifdef RASTRUM_HOST

constexpr u32 LANES = 1;

DEVICE u32 votes(bool vote) {
    return vote;
}

// Replaces the target by `change` of it.
template <typename T, typename Change>
DEVICE void atomic_change(T& target, Change change) {
    T old = __atomic_load_n(&target, __ATOMIC_RELAXED);
    while (change(old) != old && !__atomic_compare_exchange_n(&target, &old, change(old), true,
                                                              __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
}

using ::atomic_add;

DEVICE void atomic_add(f32& target, f32 value) {
    atomic_change(reinterpret_cast<u32&>(target),
                  [&](u32 old) { return __float_as_uint(__uint_as_float(old) + value); });
}

template <typename T>
DEVICE void atomic_max(T& target, T value) {
    atomic_change(target, [&](T old) { return max(old, value); });
}

// Stores `value` if the target is 0, and returns what it was.
DEVICE u64 atomic_claim(u64& target, u64 value) {
    u64 old = 0;
    __atomic_compare_exchange_n(&target, &old, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    return old;
}

DEVICE u32 append_if(u32& length, bool appends) {
    return appends ? atomic_add(length, 1u) : 0;
}

struct Runs {
    bool leads;

    DEVICE Runs(u32, bool active, bool = false) : leads(active) {}
    DEVICE float4 sum(float4 value, u32) const { return value; }
};

#else

constexpr u32 LANES = 32;

DEVICE u32 votes(bool vote) {
    return ballot(vote);
}

template <typename T>
DEVICE void atomic_max(T& target, T value) {
    atomicMax(&target, value);
}

DEVICE u64 atomic_claim(u64& target, u64 value) {
    return atomicCAS(&target, 0ull, value);
}

// Gives each lane that `appends` a place in a queue.
DEVICE u32 append_if(u32& length, bool appends) {
    return warp_append(&length, ballot(appends));
}

// Runs of active lanes that follow one another and have the same key, which is not NONE.
// Summing along them first spares most atomics where triangles or texels are large.
struct Runs {
    bool leads;  // whether this lane is active, and the first of its run
    u32 after;   // the lanes that follow it in its run
    u32 longest; // the greatest `after` in the warp

    DEVICE Runs(u32 key, bool active, bool restarts = false) {
        const u32 lane = lane_index();
        const u32 before = __shfl_up_sync(ALL_LANES, active ? key : NONE, 1);
        const bool starts = lane == 0 || !active || restarts || before != key;
        const u32 later_starts = ballot(starts) >> lane >> 1;
        leads = starts && active;
        after = later_starts ? __ffs(later_starts) - 1 : 31 - lane;
        longest = warp_max(after);
    }

    // Gives the lane that leads a run the run's sum of the first `count` components.
    DEVICE float4 sum(float4 value, u32 count) const {
        for (u32 distance = 1; distance <= longest; distance *= 2) {
            const auto gather = [&](f32& own) {
                const f32 other = __shfl_down_sync(ALL_LANES, own, distance);
                if (distance <= after) own += other;
            };
            gather(value.x);
            if (count > 1) gather(value.y);
            if (count > 2) gather(value.z);
            if (count > 3) gather(value.w);
        }
        return value;
    }
};

#endif

} // namespace diff
