// Lets the host's compiler build kernels/diff as plain loops. The emulator's shim supplies CUDA's
// types and arithmetic. Nothing here calls its fibers, and diff/lanes.cuh brings real atomics.
#pragma once
#define RASTRUM_EMULATOR
#define RASTRUM_HOST

// A program may link the emulator too, which defines the same names.
#define emulator rastrum_host
#include "cuda.h"

#undef __forceinline__
#define __forceinline__ inline __attribute__((always_inline))

extern "C" [[noreturn]] void rastrum_host_fail(const char* condition, const char* file,
                                               unsigned line);

inline void emulator::fail(const char* condition, Site site) {
    rastrum_host_fail(condition, site.file, site.line);
}
