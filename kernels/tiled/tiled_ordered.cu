// Tiled, stage 4 for colour that depends on order: tests, shades and blends in draw order.
//
// Reads:  the tile lists; states; the sample store, unless samples start empty.
// Writes: the image, or else the sample store.
// A warp takes one tile and keeps its samples in shared memory, a strip of rows at a time if they
// do not all fit. A lane stands for a triangle while it makes a coverage mask, and then for a
// fragment. Only fragments that pass their tests are shaded. With PLANES, a triangle's lane also
// sets it up for the built-in shader.
#include "common/block.cuh"
#include "shading/mask_test.cuh"
#include "tiled/merge.cuh"
#include "tiled/samples.cuh"
#if PLANES
#include "shading/planar_fragment.cuh"
#else
#include "shading/shade.cuh"
#endif
#include "common/tally.cuh"
#include "tiled/write_order.cuh"

constexpr u32 WARPS = FINE_THREADS / 32;
constexpr u32 STRIP_SAMPLES = 4 * TILE_PIXELS;

struct WarpMemory {
    float4 colors[STRIP_SAMPLES];
    Triangle batch[32];
    f32 depths[STRIP_SAMPLES];
    u32 tags[TILE_PIXELS];
    u8 stencils[STRIP_SAMPLES];
#if PLANES
    TrianglePlanes planes[32];
#endif
};

// Whole rows of a tile, whose samples are in shared memory.
struct Strip {
    const OrderedParams& params;
    const TileTarget& target;
    WarpMemory& memory;
    u32 first_pixel, pixel_count;

    DEVICE u32 slot(u32 pixel, u32 sample) const {
        return sample * pixel_count + pixel - first_pixel;
    }

    DEVICE void load() const {
        for (u32 at = lane_index(); at < pixel_count * params.pattern.count; at += 32) {
            const Sample sample = target.load(first_pixel + at % pixel_count, at / pixel_count);
            memory.colors[at] = sample.color;
            memory.depths[at] = sample.depth;
            memory.stencils[at] = sample.stencil;
        }
        __syncwarp();
    }

    DEVICE void save() const {
        for (u32 pixel = first_pixel + lane_index(); pixel < first_pixel + pixel_count;
             pixel += 32) {
            float4 sum = {};
            for (u32 sample = 0; sample < params.pattern.count; sample++) {
                const u32 at = slot(pixel, sample);
                sum = sample ? sum + memory.colors[at] : memory.colors[at];
                if (!params.store.resolves)
                    target.store(pixel, sample,
                                 {memory.colors[at], memory.depths[at], memory.stencils[at]});
            }
            if (params.store.resolves) target.resolve(pixel, sum);
        }
        __syncwarp();
    }

    // Returns those of `samples` that pass.
    DEVICE u32 test(const Triangle& triangle, const OutputState& state, u32 pixel, u32 samples,
                    f32 shader_depth) const {
        const i32 x = target.tile.x_of(pixel), y = target.tile.y_of(pixel);
        const bool counter_clockwise = triangle.origin.draw_and_flags & KEEP_COUNTER_CLOCKWISE;
        for (u32 left = samples; left;) {
            const u32 sample = take_any_bit(left), at = slot(pixel, sample);
            const f32 depth = WRITES_DEPTH
                                  ? shader_depth
                                  : depth_at_sample(triangle, x, y, params.pattern.offsets[sample]);
            if (!(depth > 0 && test_sample(state, counter_clockwise, depth, memory.depths[at],
                                           memory.stencils[at])))
                samples ^= 1u << sample;
        }
        return samples;
    }

    // All lanes call this together.
    DEVICE float4 shade(u32 source, u32 x, u32 y, bool shows) const {
        const u32& id = memory.batch[source].origin.id;
#if PLANES
        return shade_from_planes(params.uniforms, target.camera, memory.planes[source], id, {x, y},
                                 shows);
#else
        return shade_in_warp(params.uniforms, target.camera, shows ? id : 0, x, y);
#endif
    }

    DEVICE void draw(const TileFragment& fragment) const {
        const Frame& frame = params.lists.frame;
        const Triangle& triangle = memory.batch[fragment.source];
        const OutputState& state = params.states[draw_of(triangle.origin)];
        const u32 pixel = fragment.pixel;
        const i32 x = target.tile.x_of(pixel), y = target.tile.y_of(pixel);
        u32 samples = 0;
        f32 depth = 1;
        if (fragment.exists && passes_mask(frame, triangle.origin, x, y, depth))
            samples = covered_samples(params.lists, triangle, x, y, params.pattern);

        // Tests that only read need no order.
        const bool tests_write = any_lane(samples && (state.depth_write | state.has_stencil));
        write_in_order(tests_write ? params.write_order : ORDER_OWNER, samples, pixel, memory.tags,
                       [&] { samples = test(triangle, state, pixel, samples, depth); });
        __syncwarp();

        const bool shows = samples && state.color_write;
        const float4 color = shade(fragment.source, x, y, shows);
        write_in_order(params.write_order, shows, pixel, memory.tags, [&] {
            while (samples) {
                float4& stored = memory.colors[slot(pixel, take_any_bit(samples))];
                float4 blended = stored;
                if (state.blending == BLENDING_NONE ||
                    !blend_in_shader(params.uniforms, color, blended))
                    blended = blended_color(state, color, stored);
                stored = written_channels(state, blended, stored);
            }
        });
        TALLY(frame, fragments, fragment.exists);
        TALLY(frame, fragment_lanes, 1);
    }

    // Draws the 32 triangles from `first` in the tile's list.
    DEVICE void draw_batch(u32 first) const {
        const Tile& tile = target.tile;
        const bool exists = first + lane_index() < tile.length;
        const Triangle triangle =
            tile.triangle(params.lists, exists ? first + lane_index() : first);
        const Box area = tile.rows(first_pixel, pixel_count);
        const u64 mask =
            exists ? pixels_touched(params.lists, triangle, tile, area, params.pattern) : 0;
        memory.batch[lane_index()] = triangle;
#if PLANES
        const uint2 corner = {u32(tile.x_of(0)), u32(tile.y_of(0))};
        if (mask)
            set_up_planes(params.uniforms, target.camera, triangle.origin.id, corner,
                          memory.planes[lane_index()]);
#endif
        __syncwarp();
        deal_fragments(params.write_order, mask, [&](const TileFragment& each) { draw(each); });
        __syncwarp();
    }
};

extern "C" __global__ void __launch_bounds__(FINE_THREADS, RICH ? 3 : 4)
    KERNEL_NAME(const __grid_constant__ OrderedParams params) {
    __shared__ WarpMemory memories[WARPS];
    wait_for_previous_kernel();
    const u32 warp = uniform_warp_index();
    const Tile tile(params.lists, blockIdx.x * WARPS + warp);
    const TileTarget target(params, tile);
    if (!tile.is_drawn(params.lists) || target.is_unchanged()) return;
    const u32 strip_pixels = min(STRIP_SAMPLES / params.pattern.count, TILE_PIXELS);
    for (u32 pixel = 0; pixel < TILE_PIXELS; pixel += strip_pixels) {
        const Strip strip = {params, target, memories[warp], pixel, strip_pixels};
        strip.load();
        for (u32 first = 0; first < tile.length; first += 32)
            strip.draw_batch(first);
        strip.save();
    }
}
