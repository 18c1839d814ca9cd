// Arithmetic on float2, float3 and float4.
//
// The operators round after each step, as the CPU back end does. The named functions fuse and
// approximate, so nothing that must match the CPU bit for bit may use them.
#pragma once
#include "common/base.cuh"

#define VECTOR_SHORTHANDS(Vector, op)                                                              \
    DEVICE Vector operator op(f32 a, Vector b) {                                                   \
        return (Vector{} + a) op b;                                                                \
    }                                                                                              \
    template <typename Other>                                                                      \
    DEVICE Vector& operator op##=(Vector& a, Other b) {                                            \
        return a = a op b;                                                                         \
    }
#define VECTOR_OPERATOR(op)                                                                        \
    DEVICE float2 operator op(float2 a, float2 b) {                                                \
        return {a.x op b.x, a.y op b.y};                                                           \
    }                                                                                              \
    DEVICE float3 operator op(float3 a, float3 b) {                                                \
        return {a.x op b.x, a.y op b.y, a.z op b.z};                                               \
    }                                                                                              \
    DEVICE float4 operator op(float4 a, float4 b) {                                                \
        return {a.x op b.x, a.y op b.y, a.z op b.z, a.w op b.w};                                   \
    }                                                                                              \
    DEVICE float2 operator op(float2 a, f32 b) {                                                   \
        return {a.x op b, a.y op b};                                                               \
    }                                                                                              \
    DEVICE float3 operator op(float3 a, f32 b) {                                                   \
        return {a.x op b, a.y op b, a.z op b};                                                     \
    }                                                                                              \
    DEVICE float4 operator op(float4 a, f32 b) {                                                   \
        return {a.x op b, a.y op b, a.z op b, a.w op b};                                           \
    }                                                                                              \
    VECTOR_SHORTHANDS(float2, op)                                                                  \
    VECTOR_SHORTHANDS(float3, op)                                                                  \
    VECTOR_SHORTHANDS(float4, op)
VECTOR_OPERATOR(+)
VECTOR_OPERATOR(-)
VECTOR_OPERATOR(*)
VECTOR_OPERATOR(/)
#undef VECTOR_OPERATOR
#undef VECTOR_SHORTHANDS

DEVICE float3 operator-(float3 a) {
    return {-a.x, -a.y, -a.z};
}

DEVICE float3 splat(f32 value) {
    return {value, value, value};
}

DEVICE float3 xyz(float4 a) {
    return {a.x, a.y, a.z};
}

DEVICE float3 xyz(const f32 (&a)[3]) {
    return {a[0], a[1], a[2]};
}

DEVICE float4 extend(float3 a, f32 w) {
    return {a.x, a.y, a.z, w};
}

DEVICE float4 premultiply(float4 color) {
    return extend(xyz(color) * color.w, color.w);
}

// One instruction each on a GPU, good to about 2^-22, with denormals taken as 0.
#ifdef RASTRUM_EMULATOR
#define APPROXIMATE(name, instruction, exact)                                                      \
    DEVICE f32 name(f32 x) {                                                                       \
        return exact;                                                                              \
    }
#else
#define APPROXIMATE(name, instruction, exact)                                                      \
    DEVICE f32 name(f32 x) {                                                                       \
        asm(instruction ".approx.ftz.f32 %0, %0;" : "+f"(x));                                      \
        return x;                                                                                  \
    }
#endif
APPROXIMATE(fast_reciprocal, "rcp", 1 / x)
APPROXIMATE(fast_sqrt, "sqrt", sqrtf(x))
APPROXIMATE(fast_rsqrt, "rsqrt", 1 / sqrtf(x))
#undef APPROXIMATE

// a * b + c
DEVICE float3 mad(float3 a, float3 b, float3 c) {
    return {fmaf(a.x, b.x, c.x), fmaf(a.y, b.y, c.y), fmaf(a.z, b.z, c.z)};
}

DEVICE float3 mad(float3 a, f32 b, float3 c) {
    return mad(a, splat(b), c);
}

DEVICE f32 mix(f32 a, f32 b, f32 t) {
    return fmaf(b - a, t, a);
}

DEVICE f32 clamp(f32 value, f32 least, f32 most) {
    return fminf(fmaxf(value, least), most);
}

DEVICE f32 fract(f32 value) {
    return value - floorf(value);
}

DEVICE f32 smoothstep(f32 from, f32 to, f32 value) {
    const f32 t = __saturatef((value - from) / (to - from));
    return t * t * fmaf(-2, t, 3);
}

DEVICE float3 mix(float3 a, float3 b, f32 t) {
    return mad(b - a, t, a);
}

DEVICE f32 dot(float2 a, float2 b) {
    return fmaf(a.x, b.x, a.y * b.y);
}

DEVICE f32 dot(float3 a, float3 b) {
    return fmaf(a.x, b.x, fmaf(a.y, b.y, a.z * b.z));
}

DEVICE f32 dot(float4 a, float4 b) {
    return fmaf(a.w, b.w, dot(xyz(a), xyz(b)));
}

DEVICE f32 length(float2 a) {
    return sqrtf(dot(a, a));
}

DEVICE f32 length(float3 a) {
    return sqrtf(dot(a, a));
}

DEVICE float3 cross(float3 a, float3 b) {
    return {fmaf(a.y, b.z, -a.z * b.y), fmaf(a.z, b.x, -a.x * b.z), fmaf(a.x, b.y, -a.y * b.x)};
}

DEVICE float3 normalize(float3 a) {
    return a * fast_rsqrt(dot(a, a));
}

// Takes NaN to `least`.
DEVICE float3 at_least(float3 a, f32 least) {
    return {fmaxf(a.x, least), fmaxf(a.y, least), fmaxf(a.z, least)};
}

DEVICE f32 max_component(float3 a) {
    return fmaxf(a.x, fmaxf(a.y, a.z));
}

// The upper left 3×3 of a matrix that is stored by rows, times `a`.
DEVICE float3 rotate(const float4 (&rows)[3], float3 a) {
    return {dot(xyz(rows[0]), a), dot(xyz(rows[1]), a), dot(xyz(rows[2]), a)};
}
