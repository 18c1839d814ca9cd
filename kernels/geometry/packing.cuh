// Chooses the form of a cluster's record from the ranges of its numbers.
#pragma once
#include "common/warp.cuh"
#include "geometry/cluster.cuh"

// What some triangles span: along each axis the bits of their corners, and then their elements.
// Floats of one sign that are close have bits that are close. It belongs in shared memory.
class Spread {
  public:
    // Over the threads that are `included`. It holds barriers, and may be called again at once.
    DEVICE void measure(bool included, const uint4* corners, u32 element) {
        constexpr i32 MOST = 0x7fffffff;
        __syncthreads();
        if (threadIdx.x < 4) lows[threadIdx.x] = MOST, highs[threadIdx.x] = ~MOST;
        __syncthreads();
        for (u32 index = 0; index < 4; index++) {
            i32 low = MOST, high = ~MOST;
            for (u32 corner = 0; included && corner < 3; corner++) {
                const i32 value = index < 3 ? (&corners[corner].x)[index] : element;
                low = min(low, value), high = max(high, value);
            }
            low = warp_min(low), high = warp_max(high);
            if (lane_index() == 0) atomicMin(&lows[index], low), atomicMax(&highs[index], high);
        }
        __syncthreads();
    }

    // Vertices that may move need room for any position.
    DEVICE u32 form(const Tree& tree) const {
        const bool fits = max(bits(0), bits(1)) < 32 && z_shift() + bits(2) <= 32;
        return CLUSTER_COMPACT | (fits && !tree.is_movable ? CLUSTER_PACKED : 0) |
               (bits(3) > 16 ? CLUSTER_WIDE : 0);
    }

    DEVICE ClusterHead head(u32 triangle_count) const {
        const auto mask = [&](u32 axis) { return u32((u64(1) << bits(axis)) - 1); };
        return {{mask(0), mask(1)},
                bits(0),
                triangle_count * 32 + z_shift() % 32,
                {u32(lows[0]), u32(lows[1]), u32(lows[2])},
                u32(lows[3])};
    }

  private:
    i32 lows[4], highs[4];

    DEVICE u32 bits(u32 index) const { return 32 - __clz(u32(highs[index]) - u32(lows[index])); }
    DEVICE u32 z_shift() const { return max(bits(0) + bits(1), 32u) - 32; }
};
