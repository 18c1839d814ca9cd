// Shades each surface that a pixel's samples see once, at the pixel's centre.
//
// Reads:  visibility.keys, with 2, 4, 8 or 16 samples in a pixel
// Writes: colors: each pixel's mean if `resolve` is set, and otherwise each sample, premultiplied
// A warp takes `warp_pixels` pixels. It lists their distinct surfaces and then shades them 32 at a
// time, so that a pixel with four surfaces does not hold up 31 with one. A pixel's surfaces are
// summed in the order of their first samples. With PLANES, triangles are set up as in
// shade_planes.cu.
#ifndef PLANES
#define PLANES 0
#endif
#include "common/bits.cuh"
#if PLANES
#include "shading/plane_batch.cuh"
#else
#include "shading/shade.cuh"
#endif
#include "shading/visibility.cuh"

// One surface in one pixel. A pixel's items follow each other.
struct alignas(8) Item {
    u32 id;
    u32 samples : 16; // a bit for each that sees the surface
    u32 x : 6, y : 6; // from the block's corner
    u32 further : 4;  // how many of the pixel's items come after this one
};

DEVICE ViewPixel pixel_at(ViewPixel corner, u32 x, u32 y) {
    return {corner.view, corner.x + x, corner.y + y};
}

// Appends the items of each lane's pixel, and returns the new length of the list.
template <u32 SAMPLES>
DEVICE u32 list_pixel(const Visibility& visibility, ViewPixel corner, u32 place, Item* items,
                      u32 length) {
    const ViewPixel offset = along_z_curve({}, place), pixel = pixel_at(corner, offset.x, offset.y);
    const bool exists = is_in_image(visibility, pixel);
    u32 ids[SAMPLES] = {};
    if (exists) {
#pragma unroll
        for (u32 s = 0; s < SAMPLES; s++)
            ids[s] = id_of(__ldcs(&visibility.keys[key_index(visibility, pixel, SAMPLES, s)]));
    }
    u32 samples[SAMPLES], count = 0;
    bool is_first[SAMPLES];
#pragma unroll
    for (u32 s = 0; s < SAMPLES; s++) {
        samples[s] = 1 << s;
        is_first[s] = exists;
#pragma unroll
        for (u32 other = 0; other < SAMPLES; other++) {
            if (other < s) is_first[s] &= ids[other] != ids[s];
            if (other > s && ids[other] == ids[s]) samples[s] |= 1 << other;
        }
        count += is_first[s];
    }
    const u32 end = length + warp_running_sum(count);
#pragma unroll
    for (u32 s = 0; s < SAMPLES; s++) {
        if (is_first[s]) items[end - count] = {ids[s], samples[s], offset.x, offset.y, count - 1};
        count -= is_first[s];
    }
    return from_lane(end, 31);
}

template <u32 SAMPLES>
DEVICE u32 list_pixels(const ShadeParams& params, ViewPixel corner, Item* items) {
    u32 length = 0;
    // Unrolled, this would crowd the shader out of the instruction cache.
#pragma unroll 1
    for (u32 first = 0; first < params.warp_pixels; first += 32) {
        const u32 place = warp_index() * params.warp_pixels + first + lane_index();
        length = list_pixel<SAMPLES>(params.visibility, corner, place, items, length);
    }
    __syncwarp();
    return length;
}

// The sum of `value` over this lane and the `further` lanes after it.
DEVICE float4 sum_ahead(float4 value, u32 further) {
    float4 sum = value;
    for (u32 step = 1; any_lane(step <= further); step++) {
        const auto ahead = [&](f32 x) { return __shfl_down_sync(ALL_LANES, x, step); };
        const float4 next = {ahead(value.x), ahead(value.y), ahead(value.z), ahead(value.w)};
        if (step <= further) sum = sum + next;
    }
    return sum;
}

// Whether this lane's item is among those of as many whole pixels as fill the warp.
DEVICE bool is_in_group(const Item* items, u32 count) {
    return lane_index() + items[min(lane_index(), count - 1)].further < min(count, 32u);
}

// Shades the first such group, and returns how many items it has. All lanes call `shade(id, pixel)`
// together, with an id of 0 where they need no colour.
template <typename Shade>
DEVICE u32 shade_group(const ShadeParams& params, ViewPixel corner, const Item* items, u32 count,
                       Shade shade) {
    const Visibility& visibility = params.visibility;
    const u32 lane = lane_index();
    Item item = items[min(lane, count - 1)];
    const bool is_taken = is_in_group(items, count);
    float4 color = premultiply(shade(is_taken ? item.id : 0, pixel_at(corner, item.x, item.y)));

    // The item is read again, so that it takes no registers from the shader.
    __syncwarp();
    item = items[min(lane, count - 1)];
    if (!item.id) color = params.background;
    const ViewPixel pixel = pixel_at(corner, item.x, item.y);
    if (params.resolve) {
        const bool leads = is_taken && item.samples & 1;
        const f32 share = f32(__popc(item.samples)) * params.sample_share;
        color = sum_ahead(color * share, leads ? item.further : 0);
        if (leads) __stcs(&params.colors[pixel_index(visibility, pixel)], color);
    } else if (is_taken) {
        for (u32 samples = item.samples; samples;) {
            const u32 sample = take_any_bit(samples);
            params.colors[key_index(visibility, pixel, params.samples, sample)] = color;
        }
    }
    return __popc(ballot(is_taken));
}

#if PLANES
// Shades the first groups that make one batch, and returns how many items they have.
DEVICE u32 shade_items(const ShadeParams& params, ViewPixel corner, const Item* items, u32 count) {
    __shared__ PlaneMemory memories[SHADE_THREADS / 32];
    PlaneMemory& memory = memories[uniform_warp_index()];
    PlaneBatch batch;
    for (u32 first = 0; first < count;) {
        const bool is_taken = is_in_group(items + first, count - first);
        if (!batch.add(memory, is_taken ? items[first + lane_index()].id : 0)) break;
        first += __popc(ballot(is_taken));
    }
    const ViewPixel any = pixel_at(corner, items[0].x, items[0].y);
    batch.set_up(params.uniforms, any.view, {any.x, any.y}, memory);
    u32 done = 0;
    while (batch.groups) {
        const u32 slot = batch.take();
        done += shade_group(params, corner, items + done, count - done, [&](u32, ViewPixel at) {
            return memory.shade(params.uniforms, at.view, slot, {at.x, at.y});
        });
    }
    __syncwarp();
    return done;
}
#else
DEVICE u32 shade_items(const ShadeParams& params, ViewPixel corner, const Item* items, u32 count) {
    return shade_group(params, corner, items, count, [&](u32 id, ViewPixel at) {
        return shade_in_warp(params.uniforms, at.view, id, at.x, at.y);
    });
}
#endif

// As many blocks on a multiprocessor as leave the built-in shaders enough registers.
constexpr u32 SHADE_BLOCKS = RICH                     ? 3
                             : PLANES                 ? 5
                             : SHADOWED && UNITS_ONLY ? 6
                             : UNITS_ONLY             ? 7
                                                      : 4;

extern "C" __global__ void __launch_bounds__(SHADE_THREADS, SHADE_BLOCKS)
    KERNEL_NAME(const __grid_constant__ ShadeParams params) {
    __shared__ Item lists[SHADE_THREADS / 32][SHADE_WARP_SAMPLES];
    Item* items = lists[warp_index()];
    const ViewPixel corner = block_corner(params.visibility);
    wait_for_previous_kernel();
    const u32 length = params.samples == 2   ? list_pixels<2>(params, corner, items)
                       : params.samples == 4 ? list_pixels<4>(params, corner, items)
                       : params.samples == 8 ? list_pixels<8>(params, corner, items)
                                             : list_pixels<16>(params, corner, items);
    // The shuffles let the loop count in uniform registers, of which the shader needs few.
    const Item* next = lists[uniform_warp_index()];
    for (u32 left = from_lane(length, 0); left;) {
        const u32 taken = shade_items(params, corner, next, left);
        next += taken;
        left -= taken;
    }
}
