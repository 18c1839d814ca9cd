// Vector types, atomics and cache hints. One thread runs at a time, so an atomic is a plain update.
#pragma once

#define VECTORS(name, T)                                                                           \
    struct alignas(2 * sizeof(T)) name##2 {                                                        \
        T x, y;                                                                                    \
    };                                                                                             \
    struct name##3 {                                                                               \
        T x, y, z;                                                                                 \
    };                                                                                             \
    struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 {                                   \
        T x, y, z, w;                                                                              \
    };                                                                                             \
    inline name##2 make_##name##2(T x, T y) {                                                      \
        return {x, y};                                                                             \
    }                                                                                              \
    inline name##3 make_##name##3(T x, T y, T z) {                                                 \
        return {x, y, z};                                                                          \
    }                                                                                              \
    inline name##4 make_##name##4(T x, T y, T z, T w) {                                            \
        return {x, y, z, w};                                                                       \
    }
VECTORS(uchar, unsigned char)
VECTORS(short, short)
VECTORS(ushort, unsigned short)
VECTORS(int, int)
VECTORS(uint, unsigned)
VECTORS(longlong, long long)
VECTORS(ulonglong, unsigned long long)
VECTORS(float, float)
VECTORS(double, double)
#undef VECTORS

#define ATOMIC(name, T, update)                                                                    \
    inline T atomic##name(T* address, T value) {                                                   \
        const T old = *address;                                                                    \
        *address = update;                                                                         \
        return old;                                                                                \
    }
#define ATOMICS(T)                                                                                 \
    ATOMIC(Add, T, (old + value))                                                                  \
    ATOMIC(Or, T, (old | value))                                                                   \
    ATOMIC(And, T, (old & value))                                                                  \
    ATOMIC(Xor, T, (old ^ value))                                                                  \
    ATOMIC(Min, T, min(old, value))                                                                \
    ATOMIC(Max, T, max(old, value))                                                                \
    ATOMIC(Exch, T, value)                                                                         \
    inline T atomicCAS(T* address, T expected, T value) {                                          \
        return atomicExch(address, *address == expected ? value : *address);                       \
    }
ATOMICS(int)
ATOMICS(unsigned)
ATOMICS(unsigned long long)
ATOMIC(Sub, int, (old - value))
ATOMIC(Sub, unsigned, (old - value))
ATOMIC(Add, float, (old + value))
#undef ATOMICS
#undef ATOMIC

template <typename T>
T __ldg(const T* address) {
    return *address;
}
template <typename T>
T __ldcs(const T* address) {
    return *address;
}
template <typename T>
T __ldcg(const T* address) {
    return *address;
}
template <typename T, typename Value>
void __stcs(T* address, Value value) {
    *address = value;
}
template <typename T, typename Value>
void __stcg(T* address, Value value) {
    *address = value;
}

inline void __threadfence() {}
inline void __threadfence_block() {}
