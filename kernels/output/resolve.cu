// Filters supersampled images down: the very bits that `Resolve::on_host` gives.
//
// Reads:  large, weights.
// Writes: small.
// A block makes a rectangle of `block_size` pixels. A pixel sums each column of its samples from
// the top, then those sums from the left. With SPACE_SHARED a block sums each column once, and its
// pixels share the sums. Otherwise a thread makes one pixel alone. `probe filter` times them all.
#include "common/bits.cuh"
#include "common/layouts.cuh"
#include "common/vector.cuh"

// Along one axis: the taps of a pixel that fall inside the image.
struct Taps {
    i32 origin; // the sample of tap 0, which may be outside
    i32 first, end;
};

DEVICE Taps taps_of(const ResolveParams& params, u32 axis, u32 pixel) {
    const i32 origin = i32(pixel * params.scale - params.margin);
    const i32 count = i32(params.scale + 2 * params.margin);
    return {origin, max(-origin, 0), min(count, i32(params.large_size[axis]) - origin)};
}

DEVICE u32 block_view(const ResolveParams& params) {
    return blockIdx.x / params.view_blocks;
}

DEVICE float4 sample_at(const ResolveParams& params, u32 x, u32 y) {
    const u32 index = y * params.large_size[0] + x;
#ifndef RASTRUM_EMULATOR
    if (SPACE == SPACE_TEXTURE) return tex1Dfetch<float4>(params.texture, index);
#endif
    return params
        .large[u64(block_view(params)) * (params.large_size[0] * params.large_size[1]) + index];
}

template <typename Weights>
DEVICE float4 column_sum(const ResolveParams& params, const Weights& weights, u32 x, Taps down) {
    float4 sum = {};
    for (i32 tap = down.first; tap < down.end; tap++)
        sum = sum + sample_at(params, x, down.origin + tap) * weights[tap];
    return sum;
}

template <typename Weights, typename Column>
DEVICE float4 weighted_mean(const Weights& weights, Taps across, Taps down, Column column) {
    f32 column_weight = 0, total_weight = 0;
    for (i32 tap = down.first; tap < down.end; tap++)
        column_weight += weights[tap];
    float4 sum = {};
    for (i32 tap = across.first; tap < across.end; tap++) {
        sum = sum + column(across.origin + tap) * weights[tap];
        total_weight += column_weight * weights[tap];
    }
    return {sum.x / total_weight, sum.y / total_weight, sum.z / total_weight, sum.w / total_weight};
}

// This block's pixels.
struct Rectangle {
    u32 left, top, width, height, image_width;
    u64 first; // the place of its corner in `small`

    DEVICE u64 place_of(u32 x, u32 y) const { return first + (y * image_width + x); }
};

DEVICE Rectangle block_rectangle(const ResolveParams& params) {
    const u32 width = params.large_size[0] / params.scale,
              height = params.large_size[1] / params.scale;
    const u32 blocks_across = divide_up(width, params.block_size[0]);
    const u32 block = blockIdx.x % params.view_blocks;
    const u32 left = block % blocks_across * params.block_size[0];
    const u32 top = block / blocks_across * params.block_size[1];
    return {left,
            top,
            min(params.block_size[0], width - left),
            min(params.block_size[1], height - top),
            width,
            u64(block_view(params)) * (width * height) + (top * width + left)};
}

template <typename Weights>
DEVICE void resolve_alone(const ResolveParams& params, const Weights& weights, Rectangle block) {
    const u32 x = threadIdx.x % params.block_size[0], y = threadIdx.x / params.block_size[0];
    if (x >= block.width || y >= block.height) return;
    const Taps across = taps_of(params, 0, block.left + x);
    const Taps down = taps_of(params, 1, block.top + y);
    params.small[block.place_of(x, y)] = weighted_mean(weights, across, down, [&](u32 column) {
        return column_sum(params, weights, column, down);
    });
}

// The block's pixels may together reach no more columns than it has threads.
template <typename Weights>
DEVICE void resolve_together(const ResolveParams& params, const Weights& weights, Rectangle block,
                             float4 (&sums)[RESOLVE_SHARED_ROWS][RESOLVE_THREADS]) {
    const auto down = [&](u32 y) { return taps_of(params, 1, block.top + y); };
    // Left of the image, this wraps round to far right of it.
    const u32 first_column = taps_of(params, 0, block.left).origin;
    if (first_column + threadIdx.x < params.large_size[0])
        for (u32 y = 0; y < block.height; y++)
            sums[y][threadIdx.x] = column_sum(params, weights, first_column + threadIdx.x, down(y));
    __syncthreads();
    for (u32 pixel = threadIdx.x; pixel < block.width * block.height; pixel += RESOLVE_THREADS) {
        const u32 x = block.left + pixel % block.width, y = pixel / block.width;
        params.small[block.place_of(x - block.left, y)] =
            weighted_mean(weights, taps_of(params, 0, x), down(y),
                          [&](u32 column) { return sums[y][column - first_column]; });
    }
}

extern "C" __global__ void __launch_bounds__(RESOLVE_THREADS)
    KERNEL_NAME(const __grid_constant__ ResolveParams params) {
    const Rectangle block = block_rectangle(params);
    if constexpr (SPACE == SPACE_SHARED) {
        __shared__ float4 sums[RESOLVE_SHARED_ROWS][RESOLVE_THREADS];
        if (params.global_weights.length)
            resolve_together(params, params.global_weights, block, sums);
        else
            resolve_together(params, params.weights, block, sums);
    } else if (params.global_weights.length) {
        resolve_alone(params, params.global_weights, block);
    } else {
        resolve_alone(params, params.weights, block);
    }
}
