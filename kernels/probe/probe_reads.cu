// Reads one memory space in one pattern, 16 bytes a lane, as fast as it can.
//
// Reads:  starts, and `elements` or a copy of them in the space.
// Writes: sums. Every word that is read goes into one, so no load can be left out.
// A thread reads `steps` elements. crates/cuda/src/probe/reads.rs works some sums out again.
#include "common/layouts.cuh"

#if !SHARED
// The host fills it.
__constant__ uint4 constant_elements[READS_CONSTANT_ELEMENTS];
#endif

// The elements that one thread reads. A block passes over the whole image, again and again.
template <u32 ACCESS>
struct Walk {
    u32 position, count, width_shift;

    DEVICE u32 next() {
        if (ACCESS == ACCESS_RANDOM) {
            position = position * RANDOM_MULTIPLIER + RANDOM_INCREMENT;
            return position >> (__clz(count) + 1);
        }
        position += ACCESS == ACCESS_UNIFORM ? READS_THREADS / 32 : READS_THREADS;
        if (ACCESS != ACCESS_TILED) return position & (count - 1);
        const u32 lane = threadIdx.x % 32, tile_x = position / 32 * 4;
        const u32 x = (tile_x & ((1 << width_shift) - 1)) + lane % 4;
        const u32 y = (tile_x >> width_shift) * 8 + lane / 4;
        return ((y << width_shift) + x) & (count - 1);
    }
};

template <u32 ACCESS, typename Load>
DEVICE u32 sum_walk(const ReadsParams& params, u32 start, Load load) {
    Walk<ACCESS> walk = {start, u32(params.elements.length), params.width_shift};
    u32 sum = 0;
#pragma unroll 1
    for (u32 step = 0; step < params.steps; step += READS_IN_FLIGHT) {
        uint4 values[READS_IN_FLIGHT];
#pragma unroll
        for (uint4& value : values)
            value = load(walk.next());
#pragma unroll
        for (const uint4& value : values)
            sum += value.x + value.y + value.z + value.w;
    }
    return sum;
}

template <typename Load>
DEVICE void read(const ReadsParams& params, Load load) {
    const u32 thread = blockIdx.x * READS_THREADS + threadIdx.x, start = params.starts[thread];
    params.sums[thread] =
        params.access == ACCESS_LINEAR   ? sum_walk<ACCESS_LINEAR>(params, start, load)
        : params.access == ACCESS_TILED  ? sum_walk<ACCESS_TILED>(params, start, load)
        : params.access == ACCESS_RANDOM ? sum_walk<ACCESS_RANDOM>(params, start, load)
                                         : sum_walk<ACCESS_UNIFORM>(params, start, load);
}

DEVICE void chase(const ReadsParams& params, Span<uint4> elements) {
    u32 index = 0;
    for (u32 step = 0; step < params.steps; step++)
        index = elements[index].x;
    params.sums[0] = index;
}

DEVICE uint4 texel(const ReadsParams& params, Span<uint4> elements, u32 index) {
#ifdef RASTRUM_EMULATOR
    return elements[index];
#else
    const u32 x = index & ((1 << params.width_shift) - 1), y = index >> params.width_shift;
    return tex2D<uint4>(params.texture, f32(x), f32(y));
#endif
}

extern "C" __global__ void __launch_bounds__(READS_THREADS, 1)
    KERNEL_NAME(const __grid_constant__ ReadsParams params) {
    const Span<uint4> elements = {reinterpret_cast<uint4*>(params.elements.data),
                                  params.elements.length};
#if SHARED
    __shared__ uint4 staged[READS_SHARED_ELEMENTS];
    for (u32 index = threadIdx.x; index < elements.length; index += READS_THREADS)
        staged[index] = elements[index];
    __syncthreads();
    read(params, [&](u32 index) { return staged[index]; });
#else
    if (params.access == ACCESS_CHASE) {
        if (threadIdx.x == 0) chase(params, elements);
    } else if (params.space == SPACE_GLOBAL) {
        read(params, [&](u32 index) { return elements[index]; });
    } else if (params.space == SPACE_READ_ONLY) {
        read(params, [&](u32 index) { return __ldg(&elements[index]); });
    } else if (params.space == SPACE_TEXTURE) {
        read(params, [&](u32 index) { return texel(params, elements, index); });
    } else {
        read(params, [&](u32 index) { return constant_elements[index]; });
    }
#endif
}
