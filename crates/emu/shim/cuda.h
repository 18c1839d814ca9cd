// The subset of CUDA that kernels may use, for a host compiler. It includes no system header, so a
// kernel sees no more than it does under NVRTC.
#pragma once
#include "fiber.h"

#define __global__
#define __device__
#define __host__
#define __constant__
#define __grid_constant__
#define __shared__ thread_local
#define __forceinline__ inline
#define __noinline__ __attribute__((noinline))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __launch_bounds__(...)

#define threadIdx (emulator::current->thread_index)
#define blockIdx (emulator::current->block_index)
#define blockDim (emulator::current->block_size)
#define gridDim (emulator::current->grid_size)

extern "C" void rastrum_emulator_sample(unsigned long long texture, const float* footprint,
                                        float* color);

// The one of `lanes` whose store stays, when they all store to one address.
extern "C" unsigned rastrum_emulator_race_winner(unsigned lanes);

// Kernels are compiled in this namespace too, which keeps their variants apart.
namespace {

[[noreturn]] inline void emulator_fail(const char* condition, const char* file, unsigned line) {
    emulator::fail(condition, {file, line});
}

[[noreturn]] inline void __trap(emulator::Site site = {}) {
    emulator::fail("__trap is not called", site);
}

extern "C" int printf(const char* format, ...);

#include "arithmetic.h"
#include "collectives.h"
#include "memory.h"
#include "texture.h"

} // namespace
