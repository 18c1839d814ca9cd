// Scalar names and device arrays. The emulator defines RASTRUM_EMULATOR and the CUDA built-ins.
#pragma once

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long long;
using i32 = int;
using i64 = long long;
using f32 = float;
using f64 = double;

#ifndef QUEUE_ONLY
#define QUEUE_ONLY 0
#endif

#define DEVICE __device__ __forceinline__

#ifdef RASTRUM_EMULATOR
#define OFFSET_OF(type, field) __builtin_offsetof(type, field)
// Stops the emulator with the file and line unless the condition holds. Free on a GPU.
#define CHECK(condition) ((condition) ? (void)0 : emulator_fail(#condition, __FILE__, __LINE__))
#else
// NVRTC has no offsetof; this is its front end's spelling of it.
#define OFFSET_OF(type, field) ((u64)__INTADDR__(&((type*)0)->field))
#define CHECK(condition) ((void)0)
#endif

// An array in global memory.
template <typename T>
struct Span {
    T* data;
    u64 length;

    DEVICE T& operator[](u64 index) const {
        CHECK(index < length);
        return data[index];
    }
};

// The last index below `count` at which `holds` is true. It is true at 0, and once false stays so.
template <typename Predicate>
DEVICE u32 last_where(u32 count, Predicate holds) {
    u32 first = 0;
    while (count > 1) {
        const u32 half = count / 2;
        if (holds(first + half)) first += half;
        count -= half;
    }
    return first;
}
