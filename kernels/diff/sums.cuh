// Adding to a gradient from many threads.
//
// Float atomics round differently in each order. For repeatable bits a kernel runs twice: first to
// find each element's largest term, and then to add the terms as integers of which that one takes
// 31 bits. Each element has its own scale, so a huge or NaN term harms no other.
#pragma once
#include "diff/channels.cuh"

namespace diff {

constexpr u32 SIGN_BIT = 1u << 31, EXPONENT_SHIFT = 23, NOT_FINITE_EXPONENT = 255;
// The largest term is from 2^this up to twice that, in the integers' unit.
constexpr u32 LEADING_BIT = 30;

// The biased exponent. Denormals have that of the least normal number.
DEVICE u32 exponent_of(f32 value) {
    return max((__float_as_uint(value) & ~SIGN_BIT) >> EXPONENT_SHIFT, 1u);
}

DEVICE u64 as_integer(f32 term, f32 largest) {
    const u32 bits = __float_as_uint(term), exponent = exponent_of(term);
    const u32 mantissa = (bits & ~SIGN_BIT) - ((exponent - 1) << EXPONENT_SHIFT);
    const u32 shift = min(exponent_of(largest) - exponent, 31u);
    const u64 size = (mantissa << (LEADING_BIT - EXPONENT_SHIFT)) + (1u << shift >> 1) >> shift;
    return bits & SIGN_BIT ? -size : size;
}

DEVICE f32 as_float(u64 sum, f32 largest) {
    const u32 exponent = exponent_of(largest);
    if (exponent == NOT_FINITE_EXPONENT) return largest - largest;
    return f32(i64(sum)) / (1 << LEADING_BIT) * __uint_as_float(exponent << EXPONENT_SHIFT);
}

DEVICE void add_one(const Sums& sums, u64 index, f32 term) {
    if (term == 0) return;
    f32& value = sums.values[index];
    if (sums.pass == PASS_FLOAT)
        atomic_add(value, term);
    else if (sums.pass == PASS_MEASURE)
        atomic_max(reinterpret_cast<u32&>(value), __float_as_uint(term) & ~SIGN_BIT);
    else
        atomic_add(sums.integers[index], as_integer(term, value));
}

// From Hopper on, four aligned floats cost one atomic. The emulator takes this path to test it.
#if __CUDA_ARCH__ >= 900 || (defined(RASTRUM_EMULATOR) && !defined(RASTRUM_HOST))
constexpr bool ADDS_FOURS = true;
#else
constexpr bool ADDS_FOURS = false;
#endif

DEVICE void add_four(const Sums& sums, u64 index, float4 terms) {
    if (is_zero(terms)) return;
    float4& target = vector_at<float4>(sums.values, index);
#if __CUDA_ARCH__ >= 900
    asm volatile("red.global.add.v4.f32 [%0], {%1, %2, %3, %4};" ::"l"(&target), "f"(terms.x),
                 "f"(terms.y), "f"(terms.z), "f"(terms.w));
#else
    target += terms;
#endif
}

// Adds `terms` to the elements from `first`. Terms of 0 may lie past the end.
template <u32 COUNT>
DEVICE void add(const Sums& sums, u64 first, const f32 (&terms)[COUNT]) {
    constexpr u32 FOURS = (COUNT + 6) / 4;
    f32 row[4 * FOURS] = {};
#pragma unroll
    for (u32 i = 0; i < COUNT; i++)
        row[i] = terms[i];
    if (ADDS_FOURS && sums.pass == PASS_FLOAT && first / 4 + FOURS <= sums.values.length / 4) {
        // Moves the terms to their places in the fours. Constant indices keep them in registers.
#pragma unroll
        for (i32 step = 1; step <= 2; step++)
#pragma unroll
            for (i32 i = 4 * FOURS - 1; i >= 0; i--)
                if (first & step) row[i] = i >= step ? row[i - step] : 0;
#pragma unroll
        for (u32 i = 0; i < 4 * FOURS; i += 4)
            add_four(sums, (first + i) / 4, {row[i], row[i + 1], row[i + 2], row[i + 3]});
        return;
    }
#pragma unroll 1
    for (u32 done = 0; done < COUNT; done++) {
        add_one(sums, first + done, row[0]);
#pragma unroll
        for (u32 i = 1; i < COUNT; i++)
            row[i - 1] = row[i];
    }
}

// Adds the first `count` of `terms`.
DEVICE void add(const Sums& sums, u64 first, u32 count, float4 terms) {
    add<4>(sums, first,
           {terms.x, count > 1 ? terms.y : 0, count > 2 ? terms.z : 0, count > 3 ? terms.w : 0});
}

} // namespace diff
