// Operations across a warp. All 32 lanes must call each of them together.
#pragma once
#include "common/base.cuh"

constexpr u32 ALL_LANES = 0xffffffff;

DEVICE u32 lane_index() {
    return threadIdx.x % 32;
}

DEVICE u32 warp_index() {
    return threadIdx.x / 32;
}

// The same value. The shuffle shows the compiler that all lanes agree on it, so that branches which
// depend on it need no code for a divided warp.
DEVICE u32 uniform_warp_index() {
    return __shfl_sync(ALL_LANES, warp_index(), 0);
}

// Numbers the grid's warps so that neighbours are in different blocks. A short queue is then spread
// over the whole chip.
DEVICE u32 spread_warp_index() {
    return uniform_warp_index() * gridDim.x + blockIdx.x;
}

DEVICE u32 ballot(bool vote) {
    return __ballot_sync(ALL_LANES, vote);
}

DEVICE bool any_lane(bool vote) {
    return __any_sync(ALL_LANES, vote);
}

// How many of `lanes` come before this one.
DEVICE u32 rank_among(u32 lanes) {
    return __popc(lanes & ((1u << lane_index()) - 1));
}

template <typename T>
DEVICE T from_lane(T value, u32 lane) {
    return __shfl_sync(ALL_LANES, value, lane);
}

// Lanes 2n and 2n + 1 are partners.
DEVICE uint4 from_partner(uint4 value) {
    const auto swap = [](u32 word) { return __shfl_xor_sync(ALL_LANES, word, 1); };
    return {swap(value.x), swap(value.y), swap(value.z), swap(value.w)};
}

DEVICE i32 warp_max(i32 value) {
#if defined(RASTRUM_EMULATOR) || __CUDA_ARCH__ >= 800
    return __reduce_max_sync(ALL_LANES, value);
#else
    for (u32 flip = 16; flip; flip /= 2)
        value = max(value, __shfl_xor_sync(ALL_LANES, value, flip));
    return value;
#endif
}

DEVICE i32 warp_min(i32 value) {
#if defined(RASTRUM_EMULATOR) || __CUDA_ARCH__ >= 800
    return __reduce_min_sync(ALL_LANES, value);
#else
    return ~warp_max(~value);
#endif
}

DEVICE u32 warp_or(u32 value) {
#if defined(RASTRUM_EMULATOR) || __CUDA_ARCH__ >= 800
    return __reduce_or_sync(ALL_LANES, value);
#else
    for (u32 flip = 16; flip; flip /= 2)
        value |= __shfl_xor_sync(ALL_LANES, value, flip);
    return value;
#endif
}

// Lane i gets bit i of every lane's `bits`, that of lane j as its bit j.
DEVICE u32 transposed(u32 bits) {
    u32 low = 0xffff;
#pragma unroll
    for (u32 width = 16; width; width /= 2, low ^= low << width) {
        const u32 other = __shfl_xor_sync(ALL_LANES, bits, width);
        bits = lane_index() & width ? (bits & ~low) | (other >> width & low)
                                    : (bits & low) | (other & low) << width;
    }
    return bits;
}

// Like `last_where`, in a fifth of the steps.
template <typename Predicate>
DEVICE u32 warp_last_where(u32 count, Predicate holds) {
    u32 first = 0;
    while (count > 1) {
        const u32 step = (count + 31) / 32, offset = lane_index() * step;
        const u32 passed = (__popc(ballot(offset < count && holds(first + offset))) - 1) * step;
        first += passed;
        count = min(step, count - passed);
    }
    return first;
}

// The sum over this lane and those before it. It is right in the first LANES.
template <u32 LANES = 32>
DEVICE u32 warp_running_sum(u32 value) {
#pragma unroll
    for (u32 distance = 1; distance < LANES; distance *= 2) {
        const u32 before = __shfl_up_sync(ALL_LANES, value, distance);
        if (lane_index() >= distance) value += before;
    }
    return value;
}

// Each lane has some items, and `running_sum` counts them. Returns the lane that has item `index`.
template <u32 LANES = 32>
DEVICE u32 lane_holding(u32 running_sum, u32 index) {
    u32 lane = 0;
#pragma unroll
    for (u32 step = LANES / 2; step; step /= 2)
        if (from_lane(running_sum, lane + step - 1) <= index) lane += step;
    return lane;
}

// Each lane owns `count` items. They are laid end to end, to be worked through 32 at a time.
struct Packing {
    u32 count;
    u32 start; // the place of this lane's first item
    u32 total;
    u32 owner_index; // this lane's rank among those that own any

    DEVICE explicit Packing(u32 count) : count(count) {
        const u32 end = warp_running_sum(count);
        start = end - count;
        total = from_lane(end, 31);
        owner_index = rank_among(ballot(count != 0));
    }

    // All lanes call `visit(place, owner_index)` together. Places past the total get the last
    // owner.
    template <typename Visit>
    DEVICE void for_each(Visit visit) const {
        const u32 own_start = count ? start : total + 32,
                  up_to_lane = ALL_LANES >> (31 - lane_index());
        u32 owner_before = ~0u;
#pragma unroll 1
        for (u32 first = 0; first < total; first += 32) {
            const u32 starts = warp_or(own_start - first < 32 ? 1u << (own_start - first) : 0);
            visit(first + lane_index(), owner_before + __popc(starts & up_to_lane));
            owner_before += __popc(starts);
        }
    }
};

// A record for each lane, in shared memory. Records are cut into pieces of 16 bytes, with like
// pieces together, so that lanes which use neighbouring records use different banks.
template <typename T>
class LaneRecords {
  public:
    DEVICE void store(u32 index, const T& record) {
#pragma unroll
        for (u32 piece = 0; piece < PIECES; piece++)
            pieces[piece][index] = reinterpret_cast<const uint4*>(&record)[piece];
    }

    DEVICE T load(u32 index) const {
        T record;
#pragma unroll
        for (u32 piece = 0; piece < PIECES; piece++)
            reinterpret_cast<uint4*>(&record)[piece] = pieces[piece][index];
        return record;
    }

  private:
    static_assert(alignof(T) == sizeof(uint4));
    static constexpr u32 PIECES = sizeof(T) / sizeof(uint4);
    uint4 pieces[PIECES][32];
};

// Takes a place in a queue for each of `lanes`, with one atomic, and returns this lane's.
template <typename Length>
DEVICE Length warp_append(Length* length, u32 lanes) {
    Length first = 0;
    if (lane_index() == 0 && lanes) first = atomicAdd(length, Length(__popc(lanes)));
    return from_lane(first, 0) + rank_among(lanes);
}
