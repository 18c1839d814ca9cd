// What glass shows: the view as it was drawn without its glass, with a pyramid for blurring it.
#pragma once
#include "lighting/transmission.cuh"

namespace lighting {

// Depth is affine across the image of a plane, so it is averaged as colour is.
struct BehindSample {
    float4 color;
    f32 depth;

    DEVICE void add(const BehindSample& other, f32 weight) {
        color += other.color * weight;
        depth = fmaf(other.depth, weight, depth);
    }
};

struct BehindLevel {
    const BehindView& view;
    u64 start = 0;
    u32 width, height;
    f32 scale = 1; // from the picture's pixels to its texels

    DEVICE BehindLevel(const BehindView& view, u32 level)
        : view(view), width(view.size[0]), height(view.size[1]) {
        for (; level > 0; level--) {
            start += u64(width) * height;
            width = (width + 1) / 2;
            height = (height + 1) / 2;
            scale *= 0.5f;
        }
    }

    // Outside the picture it gives the nearest edge.
    DEVICE BehindSample at(i32 x, i32 y) const {
        const auto inside = [](i32 at, u32 side) { return at < 0 ? 0 : min(u32(at), side - 1); };
        const auto& [color, depth] =
            view.texels[start + u64(inside(y, height)) * width + inside(x, width)];
        return {{color[0], color[1], color[2], color[3]}, depth};
    }

    DEVICE BehindSample bilinear(float2 pixel) const {
        const float2 place = pixel * scale - 0.5f;
        const i32 x = __float2int_rd(place.x), y = __float2int_rd(place.y);
        const f32 right = place.x - f32(x), down = place.y - f32(y);
        BehindSample sum = {};
        for (i32 row = 0; row < 2; row++)
            for (i32 column = 0; column < 2; column++)
                sum.add(at(x + column, y + row),
                        (column ? right : 1 - right) * (row ? down : 1 - down));
        return sum;
    }
};

class Behind {
  public:
    DEVICE Behind(const BehindView& view) : view(view) {}

    // The premultiplied mean of the picture over `lobe`, for glass at `position` from the eye. How
    // far the lobe spreads depends on the depth that it meets, so that is found in two steps.
    DEVICE float4 through(float3 position, const TransmittedLobe& lobe) const {
        const float4 entry = to_clip(position, 1), exit = to_clip(lobe.exit, 1);
        const float4 onward = to_clip(lobe.direction, 0);
        // Half of a GGX lobe lies within 2 alpha, as half of a Gaussian does within 1.18 sigma.
        const f32 focal = 0.5f * f32(view.size[0]) * length(xyz(view.clip_from_eye[0]));
        const f32 spread = fminf(1.7f * lobe.alpha, 1) * focal;
        Patch patch = {to_pixel(exit), meeting(exit, onward, spread, 0).sigma * 0.5f};
#pragma unroll 1
        for (u32 step = 0; step < 2; step++)
            patch = meeting(exit, onward, spread, blurred(patch).depth);
        // What is in front of the glass must not be bent into it.
        if (blurred({patch.pixel, 0}).depth * entry.w > entry.z) patch.pixel = to_pixel(entry);
        return blurred(patch).color;
    }

  private:
    const BehindView& view;

    // A Gaussian on the picture, in pixels.
    struct Patch {
        float2 pixel;
        f32 sigma;
    };

    DEVICE float4 to_clip(float3 vector, f32 w) const {
        const float4 *rows = view.clip_from_eye, whole = extend(vector, w);
        return {dot(rows[0], whole), dot(rows[1], whole), dot(rows[2], whole), dot(rows[3], whole)};
    }

    DEVICE float2 to_pixel(float4 clip) const {
        const f32 half = 0.5f / clip.w;
        return {__saturatef(fmaf(clip.x, half, 0.5f)) * f32(view.size[0]),
                __saturatef(fmaf(clip.y, -half, 0.5f)) * f32(view.size[1])};
    }

    // Where a ray reaches `depth`, in homogeneous form, since that may be infinitely far.
    DEVICE Patch meeting(float4 start, float4 onward, f32 spread, f32 depth) const {
        const f32 weight = fmaxf(fmaf(depth, onward.w, -onward.z), 1e-30f);
        const f32 distance = fmaxf(fmaf(depth, -start.w, start.z), 0);
        const float4 end = start * weight + onward * distance;
        return {to_pixel(end), spread * distance / end.w};
    }

    // Level n, read bilinearly, has a variance of about 5/12 * 4^n.
    DEVICE BehindSample blurred(const Patch& patch) const {
        const f32 level =
            clamp(0.5f * __log2f(fmaf(squared(patch.sigma), 2.4f, 1)), 0, f32(view.last_level));
        const u32 finer = u32(level);
        const f32 coarseness = level - f32(finer);
        BehindSample sum = {};
#pragma unroll 1
        for (u32 step = 0; step < (coarseness > 0 ? 2 : 1); step++)
            sum.add(BehindLevel(view, finer + step).bilinear(patch.pixel),
                    step ? coarseness : 1 - coarseness);
        return sum;
    }
};

// Any surroundings, with the picture in front of what they transmit.
template <typename Surroundings>
struct WithBehind : Surroundings {
    const BehindView* view; // null while that picture is drawn
    float3 position;

    DEVICE float3 transmitted(const TransmittedLobe& lobe) const {
        const float4 seen = view ? Behind(*view).through(position, lobe) : float4{};
        return mad(Surroundings::transmitted(lobe), __saturatef(1 - seen.w), xyz(seen));
    }
};

} // namespace lighting
