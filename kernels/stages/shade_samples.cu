// Shades each surface that a pixel's samples see once, at the pixel's centre.
//
// Reads:  visibility.keys, with 2, 4, 8 or 16 samples in a pixel
// Writes: colors: each pixel's mean if `resolve` is set, and otherwise each sample, premultiplied
// A warp takes `warp_pixels` pixels. It lists their distinct surfaces and then shades them 32 at a
// time, so that a pixel with four surfaces does not hold up 31 with one. A pixel's surfaces are
// summed in the order of their first samples.
#include "include/shade.cuh"
#include "include/visibility.cuh"

// One surface in one pixel. A pixel's items follow each other.
struct Item {
    u16 pixel : 7; // among the warp's
    u16 first_sample : 4;
    u16 further_samples : 4;
    u16 ends_pixel : 1;
};

// Appends the items of each lane's pixel, and returns the new length of the list.
template <u32 SAMPLES>
DEVICE u32 list_pixel(const Visibility& visibility, ViewPixel pixel, u32 place, Item* items,
                      u32 length) {
    u32 ids[SAMPLES] = {}, first_samples = 0;
    if (is_in_image(visibility, pixel)) {
#pragma unroll
        for (u32 s = 0; s < SAMPLES; s++)
            ids[s] = id_of(visibility.keys[key_index(visibility, pixel, SAMPLES, s)]);
        first_samples = (1 << SAMPLES) - 1;
    }
    u32 further_samples[SAMPLES] = {};
#pragma unroll
    for (u32 s = 0; s < SAMPLES; s++) {
#pragma unroll
        for (u32 later = s + 1; later < SAMPLES; later++) {
            further_samples[s] += ids[later] == ids[s];
            if (ids[later] == ids[s]) first_samples &= ~(1 << later);
        }
    }
    const u32 end = length + warp_running_sum(__popc(first_samples));
    u32 next = end - __popc(first_samples);
#pragma unroll
    for (u32 s = 0; s < SAMPLES; s++) {
        if (!(first_samples >> s & 1)) continue;
        items[next] = {u16(place), u16(s), u16(further_samples[s]), next + 1 == end};
        next++;
    }
    return from_lane(end, 31);
}

template <u32 SAMPLES>
DEVICE u32 list_pixels(const ShadeParams& params, ViewPixel corner, Item* items) {
    u32 length = 0;
#pragma unroll 1
    for (u32 first = 0; first < params.warp_pixels; first += 32) {
        const u32 place = first + lane_index();
        length = list_pixel<SAMPLES>(params.visibility, along_z_curve(corner, place), place, items,
                                     length);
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

// Shades the items of as many whole pixels as fill the warp, and returns how many items those are.
DEVICE u32 shade_items(const ShadeParams& params, ViewPixel corner, const Item* items, u32 count) {
    const Visibility& visibility = params.visibility;
    const u32 lane = lane_index();
    const Item item = lane < count ? items[lane] : Item{};
    const u32 pixel_ends = ballot(item.ends_pixel);
    const bool is_taken = pixel_ends >> lane != 0;
    const ViewPixel pixel = along_z_curve(corner, item.pixel);
    const auto key_of = [&](u32 sample) {
        return key_index(visibility, pixel, params.samples, sample);
    };
    const u32 id = is_taken ? id_of(visibility.keys[key_of(item.first_sample)]) : 0;
    float4 color = params.background;
    if (id) color = premultiply(shade_fragment(params.uniforms, pixel.view, id, pixel.x, pixel.y));

    if (params.resolve) {
        const bool leads = is_taken && item.first_sample == 0;
        const f32 share = f32(item.further_samples + 1) * params.sample_share;
        color = sum_ahead(color * share, leads ? __ffs(pixel_ends >> lane) - 1 : 0);
        if (leads) __stcs(&params.colors[pixel_index(visibility, pixel)], color);
    } else if (is_taken) {
        for (u32 sample = item.first_sample; sample < params.samples; sample++)
            if (id_of(visibility.keys[key_of(sample)]) == id) params.colors[key_of(sample)] = color;
    }
    return 32 - __clz(pixel_ends);
}

// As many blocks on a multiprocessor as leave the built-in shaders enough registers.
constexpr u32 SHADE_BLOCKS = UNITS_ONLY ? 7 : 4;

extern "C" __global__ void __launch_bounds__(SHADE_THREADS, SHADE_BLOCKS)
    KERNEL_NAME(const __grid_constant__ ShadeParams params) {
    __shared__ Item lists[SHADE_THREADS / 32][SHADE_WARP_SAMPLES];
    const u32 warp = uniform_warp_index();
    Item* items = lists[warp];
    const ViewPixel corner =
        along_z_curve(block_corner(params.visibility), warp * params.warp_pixels);
    wait_for_previous_kernel();
    const u32 length = params.samples == 2   ? list_pixels<2>(params, corner, items)
                       : params.samples == 4 ? list_pixels<4>(params, corner, items)
                       : params.samples == 8 ? list_pixels<8>(params, corner, items)
                                             : list_pixels<16>(params, corner, items);
    for (u32 done = 0; done < length;)
        done += shade_items(params, corner, items + done, length - done);
}
