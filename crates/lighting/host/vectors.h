// Makes `f32` a vector of LANES fragments' numbers, in the namespace that includes this. The shared
// structs, which are declared before it, keep their plain floats.
#pragma once
#define HOST_VECTORS

struct f32 {
    typedef float Vector __attribute__((vector_size(4 * LANES), aligned(4)));
    Vector lanes;

    f32() = default;
    constexpr f32(float x) : lanes(x - Vector{}) {}
    constexpr f32(Vector lanes, bool) : lanes(lanes) {}

#define OPERATOR(op)                                                                               \
    friend f32 operator op(f32 a, f32 b) {                                                         \
        return {a.lanes op b.lanes, true};                                                         \
    }
    OPERATOR(+);
    OPERATOR(-);
    OPERATOR(*);
    OPERATOR(/);
#undef OPERATOR

    f32 operator-() const {
        return {-lanes, true};
    }
};

struct float2 {
    f32 x, y;
};
struct float3 {
    f32 x, y, z;
};
struct float4 {
    f32 x, y, z, w;
};

inline float3 xyz(const float (&a)[3]) {
    return {a[0], a[1], a[2]};
}

inline f32 fminf(f32 a, f32 b) {
    return {a.lanes < b.lanes ? a.lanes : b.lanes, true};
}

inline f32 fmaxf(f32 a, f32 b) {
    return {a.lanes > b.lanes ? a.lanes : b.lanes, true};
}

ARITHMETIC(f32)

inline f32 where_positive(f32 test, f32 chosen, f32 otherwise) {
    return {test.lanes > 0 ? chosen.lanes : otherwise.lanes, true};
}

inline bool any_positive(f32 test) {
#if LANES == 16 && defined(__AVX512F__)
    return _mm512_cmp_ps_mask(test.lanes, f32::Vector{}, _CMP_GT_OQ);
#elif LANES == 8 && defined(__AVX__)
    return _mm256_movemask_ps(f32::Vector(test.lanes > 0));
#else
    bool any = false;
    for (int lane = 0; lane < LANES; lane++)
        any |= test.lanes[lane] > 0;
    return any;
#endif
}

#define BY_LANE(function, ...)                                                                     \
    for (int lane = 0; lane < LANES; lane++)                                                       \
        x.lanes[lane] = __builtin_##function(x.lanes[lane], ##__VA_ARGS__);                        \
    return x;

inline f32 sqrtf(f32 x) {
#if LANES == 16 && defined(__AVX512F__)
    return {_mm512_sqrt_ps(x.lanes), true};
#elif LANES == 8 && defined(__AVX__)
    return {_mm256_sqrt_ps(x.lanes), true};
#else
    BY_LANE(sqrtf)
#endif
}

inline f32 floorf(f32 x) {
    BY_LANE(floorf)
}

inline f32 __log2f(f32 x) {
    BY_LANE(log2f)
}

inline f32 __powf(f32 x, f32 y) {
    BY_LANE(powf, y.lanes[lane])
}
#undef BY_LANE
