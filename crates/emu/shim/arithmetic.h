// Integer and floating-point built-ins, with CUDA's results where the host's would differ.
#pragma once

inline int __popc(unsigned x) {
    return __builtin_popcount(x);
}
inline int __popcll(unsigned long long x) {
    return __builtin_popcountll(x);
}
inline int __ffs(int x) {
    return __builtin_ffs(x);
}
inline int __ffsll(long long x) {
    return __builtin_ffsll(x);
}
inline int __clz(int x) {
    return x ? __builtin_clz(x) : 32;
}
inline int __clzll(long long x) {
    return x ? __builtin_clzll(x) : 64;
}
inline unsigned __umulhi(unsigned a, unsigned b) {
    return (unsigned long long)a * b >> 32;
}
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
    return (unsigned __int128)a * b >> 64;
}
inline int __mulhi(int a, int b) {
    return (long long)a * b >> 32;
}

inline unsigned __brev(unsigned x) {
    x = (x & 0x55555555) << 1 | (x >> 1 & 0x55555555);
    x = (x & 0x33333333) << 2 | (x >> 2 & 0x33333333);
    return __builtin_bswap32((x & 0x0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f));
}

inline unsigned long long emulator_join(unsigned low, unsigned high) {
    return (unsigned long long)high << 32 | low;
}
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
    return emulator_join(low, high) << shift % 32 >> 32;
}
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
    return emulator_join(low, high) >> shift % 32;
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selectors) {
    unsigned result = 0;
    for (int i = 0; i < 4; i++)
        result |= (emulator_join(low, high) >> 8 * (selectors >> 4 * i & 7) & 255) << 8 * i;
    return result;
}

inline unsigned __dp4a(unsigned a, unsigned b, unsigned sum) {
    for (int shift = 0; shift < 32; shift += 8)
        sum += (a >> shift & 255) * (b >> shift & 255);
    return sum;
}

inline int __dp4a(int a, int b, int sum) {
    for (int shift = 0; shift < 32; shift += 8)
        sum += (signed char)(a >> shift) * (signed char)(b >> shift);
    return sum;
}

inline unsigned __float_as_uint(float x) {
    return __builtin_bit_cast(unsigned, x);
}
inline int __float_as_int(float x) {
    return __builtin_bit_cast(int, x);
}
inline float __uint_as_float(unsigned x) {
    return __builtin_bit_cast(float, x);
}
inline float __int_as_float(int x) {
    return __builtin_bit_cast(float, x);
}
inline long long __double_as_longlong(double x) {
    return __builtin_bit_cast(long long, x);
}
inline double __longlong_as_double(long long x) {
    return __builtin_bit_cast(double, x);
}

#define UNARY(name)                                                                                \
    inline float name##f(float x) {                                                                \
        return __builtin_##name##f(x);                                                             \
    }                                                                                              \
    inline double name(double x) {                                                                 \
        return __builtin_##name(x);                                                                \
    }
#define BINARY(name)                                                                               \
    inline float name##f(float x, float y) {                                                       \
        return __builtin_##name##f(x, y);                                                          \
    }                                                                                              \
    inline double name(double x, double y) {                                                       \
        return __builtin_##name(x, y);                                                             \
    }
// clang-format off
UNARY(fabs) UNARY(sqrt) UNARY(cbrt) UNARY(floor) UNARY(ceil) UNARY(trunc) UNARY(rint) UNARY(round)
UNARY(exp) UNARY(exp2) UNARY(log) UNARY(log2) UNARY(log10)
UNARY(sin) UNARY(cos) UNARY(tan) UNARY(asin) UNARY(acos) UNARY(atan) UNARY(tanh)
BINARY(pow) BINARY(atan2) BINARY(fmod) BINARY(hypot) BINARY(copysign)
#undef UNARY
#undef BINARY
    // clang-format on

    inline float fmaf(float a, float b, float c) {
    return __builtin_fmaf(a, b, c);
}
inline double fma(double a, double b, double c) {
    return __builtin_fma(a, b, c);
}
inline float ldexpf(float x, int exponent) {
    return __builtin_ldexpf(x, exponent);
}
inline float rsqrtf(float x) {
    return 1 / sqrtf(x);
}
template <typename T>
bool isfinite(T x) {
    return __builtin_isfinite(x);
}
template <typename T>
bool isinf(T x) {
    return __builtin_isinf(x);
}
template <typename T>
bool isnan(T x) {
    return x != x;
}
template <typename T>
bool signbit(T x) {
    return __builtin_signbit(x);
}

// A NaN loses to a number, and -0 is below +0.
inline float fminf(float a, float b) {
    return a < b || isnan(b) || (a == b && signbit(a)) ? a : b;
}
inline float fmaxf(float a, float b) {
    return a > b || isnan(b) || (a == b && signbit(b)) ? a : b;
}
inline double fmin(double a, double b) {
    return __builtin_fmin(a, b);
}
inline double fmax(double a, double b) {
    return __builtin_fmax(a, b);
}
inline float min(float a, float b) {
    return fminf(a, b);
}
inline float max(float a, float b) {
    return fmaxf(a, b);
}
inline double min(double a, double b) {
    return fmin(a, b);
}
inline double max(double a, double b) {
    return fmax(a, b);
}

// As in CUDA, mixed signedness compares as unsigned.
#define ORDER(Result, A, B)                                                                        \
    inline Result min(A a, B b) {                                                                  \
        return (Result)a < (Result)b ? a : b;                                                      \
    }                                                                                              \
    inline Result max(A a, B b) {                                                                  \
        return (Result)a > (Result)b ? a : b;                                                      \
    }
#define ORDERS(T)                                                                                  \
    ORDER(T, T, T)                                                                                 \
    ORDER(unsigned T, unsigned T, unsigned T)                                                      \
    ORDER(unsigned T, T, unsigned T)                                                               \
    ORDER(unsigned T, unsigned T, T)                                                               \
    inline T abs(T x) {                                                                            \
        return x < 0 ? -x : x;                                                                     \
    }
ORDERS(int)
ORDERS(long long)
#undef ORDERS
#undef ORDER
inline long long llabs(long long x) {
    return abs(x);
}
inline float abs(float x) {
    return fabsf(x);
}

// Conversions to integers saturate, and NaN gives 0.
#define CONVERSIONS(mode, round)                                                                   \
    inline int __float2int_##mode(float x) {                                                       \
        return isnan(x) ? 0 : x >= 0x1p31f ? 0x7fffffff : int(round(fmaxf(x, -0x1p31f)));          \
    }                                                                                              \
    inline unsigned __float2uint_##mode(float x) {                                                 \
        return x >= 0x1p32f ? ~0u : unsigned(round(fmaxf(x, 0)));                                  \
    }
CONVERSIONS(rn, rintf)
CONVERSIONS(rd, floorf)
CONVERSIONS(ru, ceilf)
CONVERSIONS(rz, truncf)
#undef CONVERSIONS

inline float __int2float_rn(int x) {
    return x;
}
inline float __uint2float_rn(unsigned x) {
    return x;
}
inline float __ll2float_rn(long long x) {
    return x;
}
inline float __ull2float_rn(unsigned long long x) {
    return x;
}
inline float __double2float_rn(double x) {
    return x;
}
inline float __fadd_rn(float a, float b) {
    return a + b;
}
inline float __fsub_rn(float a, float b) {
    return a - b;
}
inline float __fmul_rn(float a, float b) {
    return a * b;
}
inline float __fdiv_rn(float a, float b) {
    return a / b;
}
inline float __fmaf_rn(float a, float b, float c) {
    return fmaf(a, b, c);
}
inline float __fsqrt_rn(float x) {
    return sqrtf(x);
}
inline float __frcp_rn(float x) {
    return 1 / x;
}
inline float __saturatef(float x) {
    return fminf(fmaxf(x, 0), 1);
}

// These are approximate on a GPU, so nothing exact may depend on them.
inline float __fdividef(float a, float b) {
    return a / b;
}
inline float __powf(float x, float y) {
    return powf(x, y);
}
inline float __expf(float x) {
    return expf(x);
}
inline float __sinf(float x) {
    return sinf(x);
}
inline float __cosf(float x) {
    return cosf(x);
}
inline float __logf(float x) {
    return logf(x);
}
inline float __log2f(float x) {
    return log2f(x);
}
