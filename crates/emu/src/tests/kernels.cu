// Kernels that test the emulator. Most of them are wrong on purpose.
#include "cuda.h"

namespace {
#include "common/base.cuh"

struct Params {
    Span<u32> out;
};

constexpr u32 ALL = ~0u;
} // namespace

#define TEST_KERNEL(name)                                                                          \
    static __global__ void name(const Params params);                                              \
    EMULATOR_EXPORT(self_test_##name, name)                                                        \
    static __global__ void name(const Params params)

#define OUT params.out[blockIdx.x * blockDim.x + threadIdx.x]
#define LANE (threadIdx.x % 32)

template <bool BARRIER>
static DEVICE u32 mirrored_thread() {
    __shared__ u32 slots[64];
    slots[threadIdx.x] = threadIdx.x;
    __syncwarp();
    if (BARRIER) __syncthreads();
    return slots[63 - threadIdx.x];
}

TEST_KERNEL(with_barrier) {
    OUT = mirrored_thread<true>();
}

TEST_KERNEL(without_barrier) {
    OUT = mirrored_thread<false>();
}

TEST_KERNEL(assumes_lockstep) {
    __shared__ u32 slots[64];
    slots[threadIdx.x] = threadIdx.x;
    OUT = slots[threadIdx.x & ~1u];
}

TEST_KERNEL(arrival_order) {
    params.out[1 + atomicAdd(&params.out[0], 1u) % 127] = blockIdx.x * 64 + threadIdx.x;
}

TEST_KERNEL(reads_fresh_shared) {
    __shared__ u32 first[32], second[32];
    u32& slot = threadIdx.x < 32 ? first[LANE] : second[LANE];
    OUT = slot;
    slot = 0;
}

TEST_KERNEL(reads_fresh_global) {
    OUT += 1;
}

TEST_KERNEL(overruns_span) {
    params.out[blockIdx.x * 64 + threadIdx.x + 1] = 0;
}

TEST_KERNEL(overruns_pointer) {
    params.out.data[params.out.length] = 0;
}

TEST_KERNEL(underruns_pointer) {
    params.out.data[-1] = 0;
}

TEST_KERNEL(overruns_shared) {
    __shared__ u32 slots[63];
    OUT = slots[threadIdx.x];
}

TEST_KERNEL(shifts_too_far) {
    OUT = 1u << (LANE + 1);
}

TEST_KERNEL(loads_misaligned) {
    OUT = ((const uint4*)&params.out[1])->x;
}

TEST_KERNEL(deadlocks) {
    if (LANE < 16) __syncwarp();
    __syncthreads();
}

TEST_KERNEL(diverges_at_barrier) {
    if (threadIdx.x < 32)
        __syncthreads();
    else
        __syncthreads();
}

TEST_KERNEL(leaves_itself_out) {
    __ballot_sync(1, true);
}

TEST_KERNEL(whole_warp_operations) {
    const u32 lane = LANE;
    CHECK(__ballot_sync(ALL, lane & 1) == 0xaaaaaaaa);
    CHECK(__any_sync(ALL, lane == 7) && !__all_sync(ALL, lane != 7) && __all_sync(ALL, 2));
    CHECK(__shfl_sync(ALL, u64(lane) << 40, 35) == u64(3) << 40);
    CHECK(__shfl_sync(ALL, f32(lane), 1, 8) == (lane & 24) + 1);
    CHECK(__shfl_up_sync(ALL, lane, 3) == (lane < 3 ? lane : lane - 3));
    CHECK(__shfl_down_sync(ALL, lane, 3, 16) == (lane % 16 > 12 ? lane : lane + 3));
    CHECK(__shfl_xor_sync(ALL, -i32(lane), 5) == -i32(lane ^ 5));
    CHECK(__match_any_sync(ALL, lane / 4) == 15u << (lane & 28));
    CHECK(__reduce_add_sync(ALL, lane) == 496);
    CHECK(__reduce_min_sync(ALL, i32(lane) - 5) == -5 && __reduce_min_sync(ALL, lane - 5) == 0);
    CHECK(__reduce_max_sync(ALL, i32(lane) - 5) == 26 && __reduce_max_sync(ALL, lane - 5) == ALL);
    CHECK(__reduce_or_sync(ALL, lane) == 31 && __reduce_and_sync(ALL, lane | 64) == 64);
    CHECK(__syncthreads_or(threadIdx.x == 40) && !__syncthreads_and(threadIdx.x != 40));
    OUT = __syncthreads_count(lane < 5);
}

TEST_KERNEL(partial_warp_operations) {
    const u32 lane = LANE;
    OUT = 0;
    if (lane >= 24) return;
    if (lane & 1) {
        for (u32 i = 0; i < 3; i++)
            CHECK(__reduce_add_sync(0xaaaaaaaa, 1u) == 12);
    } else {
        CHECK(__ballot_sync(0x55555555, true) == 0x555555);
    }
    CHECK(__ballot_sync(ALL, true) == 0xffffff);
    CHECK(__syncthreads_count(true) == 48);
    OUT = __shfl_sync(ALL, lane, 30);
}

TEST_KERNEL(arithmetic) {
    const f32 nan = __uint_as_float(0x7fc00000);
    CHECK(__float2int_rn(2.5f) == 2 && __float2int_rn(-3.5f) == -4 && __float2int_rn(nan) == 0);
    CHECK(__float2int_rd(-0.5f) == -1 && __float2int_ru(0.5f) == 1 && __float2int_rz(-1.5f) == -1);
    CHECK(__float2int_rn(1e20f) == 0x7fffffff && __float2int_rn(-1e20f) == -0x7fffffff - 1);
    CHECK(fminf(nan, 1) == 1 && fmaxf(1, nan) == 1 && __saturatef(nan) == 0);
    CHECK(signbit(fminf(0.0f, -0.0f)) && !signbit(fmaxf(0.0f, -0.0f)) &&
          !signbit(fmaxf(-0.0f, 0.0f)));
    CHECK(__clz(0) == 32 && __ffs(0) == 0 && __ffsll(1ll << 40) == 41 && __brev(6) == 0x60000000);
    CHECK(__funnelshift_l(0x80000000, 1, 33) == 3 && __funnelshift_r(2, 1, 1) == 0x80000001);
    CHECK(__byte_perm(0x33221100, 0x77665544, 0x0741) == 0x00774411);
    CHECK(__dp4a(0xff02u, 0x0203u, 1u) == 517 && __dp4a(0xff02, 0x0203, 1) == 5);
    CHECK(min(-1, 1u) == 1 && min(-1, 1) == -1);
    const f32 near_one = 1 + 0x1p-12f * (blockDim.x / 64);
    CHECK(near_one * near_one - 1 != fmaf(near_one, near_one, -1));
    OUT = 1;
}
