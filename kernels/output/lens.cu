// Takes one face's share of a distorted view. crates/core/src/lens.rs tells how faces cover a lens.
//
// It runs twice. Before the face is shaded, it picks each pixel's sample, so that only those need
// to be, and writes what follows from the keys and rays. Afterwards it reads the face's images.
//
// Reads:  rays, and the face's keys, or else picks and the face's images.
// Writes: picks; each output's target, at the pixels whose rays meet this face.
// A thread takes one pixel.
#include "common/vector.cuh"
#include "output/pick.cuh"

// The face of the cube that `ray` meets: -x, +x, -y, +y, -z or +z.
DEVICE i32 side_of(Position ray) {
    const f32 x = fabsf(ray.x), y = fabsf(ray.y), z = fabsf(ray.z);
    if (z > x && z > y) return 4 + (ray.z > 0);
    return y > x ? 2 + (ray.y > 0) : ray.x > 0;
}

DEVICE void store(const LensOutput& output, u32 pixel, float4 value) {
    const f32 values[4] = {value.x, value.y, value.z, value.w};
#pragma unroll
    for (u32 channel = 0; channel < 4; channel++)
        if (channel < output.channels)
            output.target[pixel * output.channels + channel] = __float_as_uint(values[channel]);
}

DEVICE float4 load(const LensOutput& output, u32 sample) {
    f32 values[4] = {};
#pragma unroll
    for (u32 channel = 0; channel < 4; channel++)
        if (channel < output.channels)
            values[channel] = __uint_as_float(output.source[sample * output.channels + channel]);
    return {values[0], values[1], values[2], values[3]};
}

// Bilinear, which over samples half a pixel apart is close to the mean over the pixel.
DEVICE float4 interpolate(const LensOutput& output, u32 width, float2 place) {
    const f32 x = floorf(place.x - 0.5f), y = floorf(place.y - 0.5f);
    const auto between = [](float4 from, float4 to, f32 share) {
        return from + (to - from) * share;
    };
    const auto row = [&](u32 down) {
        const u32 first = (u32(y) + down) * width + u32(x);
        return between(load(output, first), load(output, first + 1), place.x - 0.5f - x);
    };
    return between(row(0), row(1), place.y - 0.5f - y);
}

DEVICE float4 picked_value(const LensParams& params, u32 output, const Hit& hit, f32 depth) {
    if (output == OUTPUT_DEPTH) return {depth};
    if (output == OUTPUT_RAW_DEPTH) {
        const f64 raw = params.depth_encoder[0] / depth - params.depth_encoder[1];
        return {depth > 0 ? f32(raw < 0 ? 0 : raw > 1 ? 1 : raw) : 0};
    }
    if (output == OUTPUT_BARYCENTRIC)
        return {f32(hit.weights.x), f32(hit.weights.y), f32(hit.weights.z)};
    const auto word = [&](u32 index) {
        return __uint_as_float(
            key_output(params.frame, params.object_ids, output, hit.sample, index));
    };
    return {word(0), words_of_key_output(params.frame, output) > 1 ? word(1) : 0};
}

DEVICE float4 image_value(const LensParams& params, const LensOutput& output, u32 sample,
                          float2 place) {
    if (output.is_color && params.filters_colors)
        return interpolate(output, params.frame.width, place);
    const float4 value = load(output, sample);
    if (output.output != OUTPUT_NORMAL || !params.turns_normals) return value;
    const auto& rows = params.face_from_view;
    const auto back = [&](int i) {
        return rows[0][i] * value.x + rows[1][i] * value.y + rows[2][i] * value.z;
    };
    return {back(0), back(1), back(2)};
}

extern "C" __global__ void __launch_bounds__(LENS_THREADS)
    KERNEL_NAME(const __grid_constant__ LensParams params) {
    const u32 pixel = blockIdx.x * LENS_THREADS + threadIdx.x;
    if (pixel >= params.rays.length) return;
    const Position ray = params.rays[pixel];
    if (params.is_picking) params.picks[pixel] = NO_PICK;
    if (ray.x == 0 && ray.y == 0 && ray.z == 0) {
        for (u32 i = 0; params.writes_blanks && i < params.output_count; i++)
            store(params.outputs[i], pixel,
                  params.outputs[i].is_color ? params.background : float4{});
        return;
    }
    if (params.side >= 0 && params.side != side_of(ray)) return;
    const auto in_face = [&](int axis) {
        const f32* row = params.face_from_view[axis];
        return row[0] * ray.x + row[1] * ray.y + row[2] * ray.z;
    };
    const f32 along_axis = -in_face(2);
    const float2 place = {f32(f64(in_face(0)) / along_axis * params.scale[0] + params.offset[0]),
                          f32(f64(-in_face(1)) / along_axis * params.scale[1] + params.offset[1])};
    if (!params.is_picking) {
        const u32 pick = params.picks[pixel];
        for (u32 i = 0; i < params.output_count; i++) {
            const LensOutput& output = params.outputs[i];
            if (output.output != OUTPUT_BARYCENTRIC || !(pick & PICK_IS_MET))
                store(output, pixel, image_value(params, output, pick & ~PICK_IS_MET, place));
        }
        return;
    }
    const Hit hit =
        Picker{params, {ray.x, ray.y, ray.z}, i32(place.x), i32(place.y)}.pick(along_axis);
    params.picks[pixel] = hit.sample | (hit.exists ? PICK_IS_MET : 0);
    const f32 depth = hit.distance == 0 ? 0 : f32(hit.distance) * -ray.z;
    for (u32 i = 0; i < params.output_count; i++)
        store(params.outputs[i], pixel, picked_value(params, params.outputs[i].output, hit, depth));
}
