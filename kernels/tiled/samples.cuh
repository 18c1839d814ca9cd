// A triangle's samples in a tile, and where they are kept between stages. Triangles here are
// measured from pixel centres. See "Fragments" in docs/reference/ordered-output.md.
#pragma once
#include "common/keys.cuh"
#include "tiled/tile.cuh"

constexpr i32 SIXTEENTH_BITS = SUBPIXEL_BITS - 4;
constexpr i32 SIXTEENTH = 1 << SIXTEENTH_BITS;

// The pixels of `area`, a part of `tile`, at which the triangle covers one given sample.
DEVICE u64 pixels_at_sample(const TiledParams& lists, const Triangle& triangle, const Tile& tile,
                            const Box& area, const i32 (&offset)[2]) {
    if (lists.conservative) return overlap_mask(triangle, tile.box, area);
    Triangle moved = triangle;
#pragma unroll
    for (u32 corner = 0; corner < 3; corner++) {
        moved.x[corner] -= offset[0] * SIXTEENTH;
        moved.y[corner] -= offset[1] * SIXTEENTH;
    }
    return mask_within(edges_from(moved, tile.box.x0, tile.box.y0), tile.box,
                       box_of(triangle).within(area));
}

// Those at which it covers any sample.
DEVICE u64 pixels_touched(const TiledParams& lists, const Triangle& triangle, const Tile& tile,
                          const Box& area, const SamplePattern& pattern) {
    u64 mask = 0;
#pragma unroll 1
    for (u32 sample = 0; sample < (lists.conservative ? 1 : pattern.count); sample++)
        mask |= pixels_at_sample(lists, triangle, tile, area, pattern.offsets[sample]);
    return mask;
}

// A bit for each sample that the triangle covers, in a pixel that it touches.
DEVICE u32 covered_samples(const TiledParams& lists, const Triangle& triangle, i32 x, i32 y,
                           const SamplePattern& pattern) {
    if (pattern.count == 1 || lists.conservative) return (1u << pattern.count) - 1;
    // Edges over the grid of sixteenths, on which all samples lie.
    Edges edges;
#pragma unroll
    for (u32 from = 0; from < 3; from++) {
        const EdgeStart edge = edge_start(triangle, from, x, y);
        set_edge(edges, from, edge, fill_bias(edge.step_x, edge.step_y), SIXTEENTH_BITS);
    }
    u32 samples = 0;
    for (u32 sample = 0; sample < pattern.count; sample++)
        samples |= edges.contain(pattern.offsets[sample][0], pattern.offsets[sample][1]) << sample;
    return samples;
}

DEVICE f32 depth_at_sample(const Triangle& triangle, i32 x, i32 y, const i32 (&offset)[2]) {
    return depth_at_offset(triangle, x * SUBPIXELS + offset[0] * SIXTEENTH - triangle.x[0],
                           y * SUBPIXELS + offset[1] * SIXTEENTH - triangle.y[0]);
}

// The pixels where each lane's triangle, if it `exists`, is in front of `depths`. There is one
// sample in a pixel. All lanes call this together.
DEVICE u64 visible_pixels(const Triangle& triangle, bool exists, const Tile& tile,
                          const f32 (&depths)[TILE_PIXELS]) {
    const f32 own = fmaxf(depths[lane_index()], depths[lane_index() + 32]);
    const f32 nearest = __int_as_float(warp_max(__float_as_int(own)));
    u64 mask = masks_in_warp(edges_from(triangle, tile.box.x0, tile.box.y0), tile.box,
                             exists ? box_of(triangle).within(tile.box) : Box{});
    if (fminf(triangle.z_min, triangle.z_max) > nearest) return mask;
    for (u64 left = mask; left; left &= left - 1) {
        const u32 pixel = __ffsll(left) - 1;
        if (!(depth_at(triangle, tile.x_of(pixel), tile.y_of(pixel)) > depths[pixel]))
            mask ^= 1ull << pixel;
    }
    return mask;
}

struct Sample {
    float4 color;
    f32 depth;
    u32 stencil;
};

// One tile's view of the frame's samples and image. Pixels are numbered within the tile.
struct TileTarget {
    const OrderedParams& params;
    const Tile& tile;
    u32 camera;

    DEVICE TileTarget(const OrderedParams& params, const Tile& tile)
        : params(params), tile(tile), camera(params.lists.frame.views[tile.view].camera) {}

    // Whether the stage would leave the tile as it is. With one sample, the store is the image.
    DEVICE bool is_unchanged() const {
        return !tile.length && params.store.start != START_EMPTY && params.pattern.count == 1 &&
               params.store.resolves;
    }

    DEVICE Sample load(u32 pixel, u32 sample) const {
        const SampleStore& store = params.store;
        if (store.start == START_EMPTY || !tile.in_image(params.lists.frame, pixel))
            return {params.background, 0, 0};
        const u64 place = sample_place(pixel, sample), key = store.keys[place];
        return {store.colors[place], depth_of(key), store.start == START_ORDERED ? u32(key) : 0};
    }

    DEVICE void store(u32 pixel, u32 sample, const Sample& value) const {
        if (!tile.in_image(params.lists.frame, pixel)) return;
        const u64 place = sample_place(pixel, sample);
        params.store.keys[place] = u64(__float_as_uint(value.depth)) << 32 | value.stencil;
        params.store.colors[place] = value.color;
    }

    // `sum` is over the pixel's samples.
    DEVICE void resolve(u32 pixel, float4 sum) const {
        const Frame& frame = params.lists.frame;
        const f32 share = params.pattern.share;
        if (tile.in_image(frame, pixel))
            params.image[place_in_stack(frame, camera, tile.x_of(pixel), tile.y_of(pixel))] =
                make_float4(sum.x * share, sum.y * share, sum.z * share, sum.w * share);
    }

  private:
    DEVICE u64 sample_place(u32 pixel, u32 sample) const {
        return place_in_stack(params.lists.frame, camera * params.pattern.count + sample,
                              tile.x_of(pixel), tile.y_of(pixel));
    }
};
