// Takes the gradient of samples to the texture's levels, the coordinates, their derivatives and the
// bias. A thread is a pixel. One whose gradient is 0, as the background's often is, does nothing.
#include "diff/sums.cuh"
#include "diff/texture.cuh"

namespace diff {

struct LookupGradient {
    float2 place;
    f32 level;
};

// Adds to the texels of one level. All lanes call this together.
DEVICE void scatter(const TextureParams& params, const Taps& taps, u32 level, bool active,
                    u32 first, u32 count, float4 grad) {
    const f32 x = taps.fraction.x, y = taps.fraction.y;
    const f32 weights[4] = {(1 - x) * (1 - y), x * (1 - y), (1 - x) * y, x * y};
    f32 missing = 0;
#pragma unroll
    for (u32 k = 0; k < 4; k++)
        if (CUBE && taps.texels[k] == NONE) missing = weights[k] / 3;
    const Sums& sums = level ? params.grad_mipmaps : params.grad_base;
    const u64 channels = params.pyramid.channels;
    const auto runs_of = [&](u32 texel) {
        return Runs(2 * texel + (level > 0), active && texel != NONE && sums.values.length);
    };
    const auto term = [&](u32 k) { return grad * (weights[k] + missing); };
#pragma unroll
    for (u32 row = 0; row < 4; row += 2) {
        const u32 left = taps.texels[row], right = taps.texels[row + 1];
        // Two RGB texels side by side take fewer atomics together than apart.
        if (ADDS_FOURS && channels == 3 && !votes(active && (left == NONE || right != left + 1))) {
            const Runs runs = runs_of(left);
            const float4 a = runs.sum(term(row), 3), b = runs.sum(term(row + 1), 3);
            if (runs.leads) add<6>(sums, left * channels, {a.x, a.y, a.z, b.x, b.y, b.z});
            continue;
        }
#pragma unroll
        for (u32 k = row; k < row + 2; k++) {
            const Runs runs = runs_of(taps.texels[k]);
            const float4 sum = runs.sum(term(k), count);
            if (runs.leads) add(sums, taps.texels[k] * channels + first, count, sum);
        }
    }
}

// What one level adds to the gradients. `side` is 0 for the finer of the two and 1 for the coarser.
DEVICE void through_level(const TextureParams& params, u32 pixel, const Lookup& at, u32 side,
                          LookupGradient& sum) {
    const f32 fraction = fract(at.level), weight = side ? fraction : 1 - fraction;
    const bool active = at.valid && weight > 0;
    if (!votes(active)) return;
    const u32 channels = params.pyramid.channels, level = active ? u32(at.level) + side : 0;
    const Taps taps(params, at, level);
    const bool reads = params.grad_uv.length || params.grad_uv_da.length || params.grad_bias.length;
    each_group(channels, [&](u32 first, u32 count) {
        const float4 grad =
            active ? load(params.out, u64(pixel) * channels + first, count) : float4{};
        if (active && reads) {
            float4 values[4];
            taps.read(level ? params.mipmaps : params.base, channels, first, count, values);
            const f32 corner = dot(grad, values[0]), up = dot(grad, values[2] - values[0]);
            const f32 low = dot(grad, values[1] - values[0]),
                      high = dot(grad, values[3] - values[2]);
            const f32 along_y = fmaf(high - low, taps.fraction.x, up);
            sum.place += make_float2(mix(low, high, taps.fraction.y), along_y) * taps.size * weight;
            const f32 value = fmaf(along_y, taps.fraction.y, fmaf(low, taps.fraction.x, corner));
            if (fraction > 0) sum.level += side ? value : -value;
        }
        if (params.grad_base.values.length || params.grad_mipmaps.values.length)
            scatter(params, taps, level, active, first, count, grad * weight);
    });
}

// The gradient of the derivatives of `place`.
DEVICE float4 through_stretch(const TextureParams& params, const Lookup& at, f32 grad_level) {
    if (grad_level == 0 || !params.uv_da.length) return {};
    constexpr f32 LN_2 = 0.69314718f;
    const float4 j = at.jacobian;
    const Stretch stretch(j);
    const f32 inverse_root = stretch.root > 0 ? 1 / stretch.root : 0;
    const f32 lean = stretch.half_difference * inverse_root, skew = stretch.product * inverse_root;
    const f32 scale = grad_level / (2 * LN_2 * stretch.square);
    const f32 width = params.pyramid.width, height = params.pyramid.height;
    return make_float4(
               (j.x * (1 + lean) + j.y * skew) * width, (j.y * (1 - lean) + j.x * skew) * width,
               (j.z * (1 + lean) + j.w * skew) * height, (j.w * (1 - lean) + j.z * skew) * height) *
           scale;
}

DEVICE void store_for_cube(const TextureParams& params, u32 pixel, const Lookup& at,
                           float2 grad_place, float4 grad_da) {
    float3 ray = {}, dx = {}, dy = {};
    if (at.valid) {
        const float2 on_face = {at.ray.x, at.ray.y};
        // Through the division by the distance.
        const auto back = [&](float2 grad) {
            return make_float3(grad.x, grad.y, -dot(grad, on_face));
        };
        const float2 along_x = {grad_da.x, grad_da.z}, along_y = {grad_da.y, grad_da.w};
        ray = back(grad_place);
        dx = back(along_x);
        dy = back(along_y);
        if (!is_zero(grad_da)) {
            ray -= back(along_x * at.ray_dx.z + along_y * at.ray_dy.z);
            ray.z -= dot(dx, at.ray_dx) + dot(dy, at.ray_dy);
        }
        const auto turn = [&](float3& grad) {
            grad = from_face(at.face, grad * (0.5f * at.inverse_distance));
        };
        turn(ray), turn(dx), turn(dy);
    }
    if (params.grad_uv.length) store(params.grad_uv, 3ull * pixel, 3, extend(ray, 0));
    if (!params.grad_uv_da.length) return;
    store(params.grad_uv_da, 6ull * pixel, 4, {dx.x, dy.x, dx.y, dy.y});
    store(params.grad_uv_da, 6ull * pixel + 4, 2, {dx.z, dy.z, 0, 0});
}

DEVICE void differentiate(const TextureParams& params, u32 pixel) {
    const u32 channels = params.pyramid.channels;
    const bool exists = pixel < params.stack.pixels;
    bool matters = false;
    each_group(exists ? channels : 0, [&](u32 first, u32 count) {
        matters |= !is_zero(load(params.out, u64(pixel) * channels + first, count));
    });
    const Lookup at = matters ? look_up(params, pixel) : Lookup{};
    LookupGradient grad = {};
#pragma unroll 1
    for (u32 side = 0; side < 2; side++)
        through_level(params, pixel, at, side, grad);
    if (!exists) return;

    if (params.grad_bias.length) params.grad_bias[pixel] = grad.level;
    const float4 grad_da = through_stretch(params, at, grad.level);
    if (CUBE) return store_for_cube(params, pixel, at, grad.place, grad_da);
    if (params.grad_uv.length) vector_at<float2>(params.grad_uv, pixel) = grad.place;
    if (params.grad_uv_da.length) vector_at<float4>(params.grad_uv_da, pixel) = grad_da;
}

} // namespace diff

EACH_THREAD(TextureParams, differentiate)
