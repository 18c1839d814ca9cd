// Sets of bits.
#pragma once
#include "common/base.cuh"

// Removes a set bit from `bits`, which must have one, and returns its place.
DEVICE u32 take_any_bit(u32& bits) {
    const u32 place = 31 - __clz(bits);
    bits ^= 1u << place;
    return place;
}

// The place of the set bit that has `rank` set bits below it.
DEVICE u32 nth_set_bit(u32 bits, u32 rank) {
    u32 place = 0;
#pragma unroll
    for (u32 width = 16; width; width /= 2) {
        const u32 below = __popc(bits >> place & ((1u << width) - 1));
        if (rank >= below) {
            rank -= below;
            place += width;
        }
    }
    return place;
}

DEVICE u32 nth_set_bit(u64 bits, u32 rank) {
    const u32 low_count = __popc(u32(bits));
    const bool high = rank >= low_count;
    return (high ? 32 : 0) +
           nth_set_bit(u32(high ? bits >> 32 : bits), high ? rank - low_count : rank);
}

DEVICE u32 divide_up(u32 value, u32 divisor) {
    return (value + divisor - 1) / divisor;
}

// `__dp4a` with no sum, which NVRTC 12.0 declares but does not define.
DEVICE u32 dot_of_bytes(u32 a, u32 b) {
#ifdef RASTRUM_EMULATOR
    return __dp4a(a, b, 0u);
#else
    u32 sum;
    asm("dp4a.u32.u32 %0, %1, %2, 0;" : "=r"(sum) : "r"(a), "r"(b));
    return sum;
#endif
}

// `sum` plus the lower (0) or upper (1) half of `word`, in one instruction.
template <u32 HALF>
DEVICE u32 add_half(u32 sum, u32 word) {
#ifdef RASTRUM_EMULATOR
    return sum + (word >> 16 * HALF & 0xffff);
#else
    asm("dp2a.lo.u32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(word), "r"(1u << 8 * HALF));
    return sum;
#endif
}
