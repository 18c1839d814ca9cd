// What kernels/lighting needs of CUDA, for the host's compiler, with one fragment at a time.
#pragma once
#define RASTRUM_EMULATOR
#define RASTRUM_HOST
#define __device__
#define __forceinline__ inline

extern "C" [[noreturn]] void rastrum_host_fail(const char* condition, const char* file,
                                               unsigned line);
#define emulator_fail rastrum_host_fail

// Each file that includes this keeps its own copy of all inline code, as their flags differ.
namespace {

struct float2 {
    float x, y;
};
struct float3 {
    float x, y, z;
};
struct alignas(16) float4 {
    float x, y, z, w;
};

// These serve vectors too. Nothing is fused, and a NaN loses only as the first argument.
#define ARITHMETIC(T)                                                                              \
    inline T fmaf(T a, T b, T c) {                                                                 \
        return a * b + c;                                                                          \
    }                                                                                              \
    inline T __saturatef(T x) {                                                                    \
        return fminf(fmaxf(x, 0), 1);                                                              \
    }                                                                                              \
    inline T fabsf(T x) {                                                                          \
        return fmaxf(x, -x);                                                                       \
    }

inline float fminf(float a, float b) {
    return a < b ? a : b;
}
inline float fmaxf(float a, float b) {
    return a > b ? a : b;
}
ARITHMETIC(float)

#define UNARY(name, builtin)                                                                       \
    inline float name(float x) {                                                                   \
        return __builtin_##builtin(x);                                                             \
    }
// clang-format off
UNARY(sqrtf, sqrtf) UNARY(floorf, floorf) UNARY(acosf, acosf) UNARY(exp2f, exp2f)
UNARY(__expf, expf) UNARY(__log2f, log2f) UNARY(__sinf, sinf) UNARY(__cosf, cosf)
#undef UNARY

inline float __powf(float x, float y) { return __builtin_powf(x, y); }
inline float atan2f(float y, float x) { return __builtin_atan2f(y, x); }
inline float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
inline float copysignf(float x, float y) { return __builtin_copysignf(x, y); }
inline unsigned __float2uint_rz(float x) { return unsigned(fminf(fmaxf(x, 0), 0x1p31f)); }
inline int __float2int_rd(float x) {
    const int whole = int(fminf(fmaxf(x, -0x1p30f), 0x1p30f));
    return whole - (x < float(whole));
}
inline unsigned min(unsigned a, unsigned b) { return a < b ? a : b; }
inline unsigned max(unsigned a, unsigned b) { return a > b ? a : b; }
// clang-format on

#include "common/layouts.cuh"

} // namespace
