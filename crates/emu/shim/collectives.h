// Block barriers and warp operations. The scheduler computes their results.
#pragma once

#define SITE emulator::Site site = emulator::Site(__builtin_FILE(), __builtin_LINE())
#define WAIT(operation, mask, value)                                                               \
    emulator::wait(emulator::Operation::operation, mask, value, 0, site)

inline void __syncthreads(SITE) {
    WAIT(SyncThreads, 0, 0);
}
inline int __syncthreads_count(int vote, SITE) {
    return WAIT(SyncThreads, 0, vote != 0);
}
inline int __syncthreads_or(int vote, SITE) {
    return WAIT(SyncThreads, 0, vote != 0) != 0;
}
inline int __syncthreads_and(int vote, SITE) {
    return WAIT(SyncThreads, 0, vote == 0) == 0;
}

inline void __syncwarp(unsigned mask = ~0u, SITE) {
    WAIT(SyncWarp, mask, 0);
}
inline unsigned __ballot_sync(unsigned mask, int vote, SITE) {
    return WAIT(Ballot, mask, vote);
}
inline int __any_sync(unsigned mask, int vote, SITE) {
    return WAIT(Ballot, mask, vote) != 0;
}
inline int __all_sync(unsigned mask, int vote, SITE) {
    return WAIT(Ballot, mask, !vote) == 0;
}

#define REDUCTION(name, operation, T)                                                              \
    inline T __reduce_##name##_sync(unsigned mask, T value, SITE) {                                \
        return WAIT(operation, mask, value);                                                       \
    }
REDUCTION(add, Add, unsigned)
REDUCTION(add, Add, int)
REDUCTION(min, Min, unsigned)
REDUCTION(min, Min, int)
REDUCTION(max, Max, unsigned)
REDUCTION(max, Max, int)
REDUCTION(or, Or, unsigned)
REDUCTION(and, And, unsigned)

template <typename T>
long long emulator_bits(T value) {
    long long bits = 0;
    __builtin_memcpy(&bits, &value, sizeof value);
    return bits;
}

// Reads from lane `source` of this lane's group of `width`, or keeps `value` if there is none.
template <typename T>
T emulator_shuffle(unsigned mask, T value, int source, int width, emulator::Site site) {
    const unsigned lane = threadIdx.x % 32;
    const unsigned from = source >= 0 && source < width ? (lane & -width) + source : lane;
    const long long bits =
        emulator::wait(emulator::Operation::Shuffle, mask, emulator_bits(value), from, site);
    __builtin_memcpy(&value, &bits, sizeof value);
    return value;
}

#define EXCHANGES(T)                                                                               \
    inline T __shfl_sync(unsigned mask, T value, int source, int width = 32, SITE) {               \
        return emulator_shuffle(mask, value, source & (width - 1), width, site);                   \
    }                                                                                              \
    inline T __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = 32, SITE) {        \
        return emulator_shuffle(mask, value, threadIdx.x % width - delta % 32, width, site);       \
    }                                                                                              \
    inline T __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = 32, SITE) {      \
        return emulator_shuffle(mask, value, threadIdx.x % width + delta % 32, width, site);       \
    }                                                                                              \
    inline T __shfl_xor_sync(unsigned mask, T value, int flip, int width = 32, SITE) {             \
        const int lane = threadIdx.x % 32, from = lane ^ (flip & 31);                              \
        return emulator_shuffle(mask, value, from > (lane | (width - 1)) ? lane : from, 32, site); \
    }                                                                                              \
    inline unsigned __match_any_sync(unsigned mask, T value, SITE) {                               \
        return WAIT(Match, mask, emulator_bits(value));                                            \
    }
EXCHANGES(int)
EXCHANGES(unsigned)
EXCHANGES(long long)
EXCHANGES(unsigned long long)
EXCHANGES(float)
EXCHANGES(double)

#undef EXCHANGES
#undef REDUCTION
#undef WAIT
#undef SITE
