// Makes the next mip level. Alpha masks read it, so ids depend on its bytes being those of its
// twin, crates/core/src/shading/mipmaps.rs: the same operations in the same order.
//
// Reads:  the first of levels.
// Writes: the second. A grid of one block goes on to write all the rest.
// A thread takes every so many texels.
#include "common/layouts.cuh"
#include "common/srgb.cuh"
#include "common/vector.cuh"

// In shared memory, as lanes look up different entries, which constant memory serves one at a time.
struct MipTables {
    f32 color[256], alpha[256], steps[256];
};

struct MipLevel {
    u32 first, width, height;

    DEVICE u32 texels() const { return width * height; }
    DEVICE MipLevel next() const {
        return {first + texels(), max(width / 2, 1u), max(height / 2, 1u)};
    }
};

// The texels along a side that lie under texel `index` of the next level. An odd side has three.
struct Taps {
    u32 index, side;

    DEVICE u32 count() const { return side == 1 ? 1 : 2 + side % 2; }
    DEVICE f32 weight(u32 tap) const {
        if (count() < 3) return side == 1 ? 1.0f : 0.5f;
        const u32 share = tap == 0 ? side / 2 - index : tap == 1 ? side / 2 : index + 1;
        return f32(share) / f32(side);
    }
};

DEVICE float4 decode(const MipTables& tables, u32 texel) {
    return {tables.color[texel & 255], tables.color[texel >> 8 & 255],
            tables.color[texel >> 16 & 255], tables.alpha[texel >> 24]};
}

DEVICE u32 encode(const MipTables& tables, bool srgb, float4 mean) {
    const auto linear = [](f32 value) { return min(u32(value * 255.0f + 0.5f), 255u); };
    const auto color = [&](f32 value) {
        return srgb ? srgb_code(tables.steps, value) : linear(value);
    };
    return color(mean.x) | color(mean.y) << 8 | color(mean.z) << 16 | linear(mean.w) << 24;
}

DEVICE float4 mean_under(Span<u32> levels, const MipTables& tables, MipLevel source, u32 x, u32 y) {
    const Taps across{x, source.width}, down{y, source.height};
    const u32 corner = source.first + 2 * y * source.width + 2 * x;
    float4 mean{};
    for (u32 column = 0; column < across.count(); column++) {
        float4 sum{};
        for (u32 row = 0; row < down.count(); row++)
            sum += decode(tables, levels[corner + row * source.width + column]) * down.weight(row);
        mean += sum * across.weight(column);
    }
    return mean;
}

extern "C" __global__ void __launch_bounds__(MIPMAP_THREADS)
    KERNEL_NAME(const __grid_constant__ MipmapParams params) {
    static_assert(MIPMAP_THREADS == 256);
    __shared__ MipTables tables;
    const u32 byte = threadIdx.x;
    tables.alpha[byte] = f32(byte) / 255.0f;
    tables.color[byte] = params.srgb ? params.srgb_to_linear[byte] : tables.alpha[byte];
    tables.steps[byte] = params.steps[byte];
    MipLevel source{0, params.size[0], params.size[1]};
    do {
        __syncthreads();
        const MipLevel target = source.next();
        for (u32 at = blockIdx.x * MIPMAP_THREADS + threadIdx.x; at < target.texels();
             at += gridDim.x * MIPMAP_THREADS) {
            const u32 x = at % target.width, y = at / target.width;
            const float4 mean = mean_under(params.levels, tables, source, x, y);
            params.levels[target.first + at] = encode(tables, params.srgb, mean);
        }
        source = target;
    } while (gridDim.x == 1 && source.texels() > 1);
}
