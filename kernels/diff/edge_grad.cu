// The gradient that a box-filtered image gets from the motion of its discontinuities: the integral,
// along each, of the jump in colour times the speed along its normal.
//
// The lines between neighbouring centres sample that integral. Where two pixels show different
// triangles, both surfaces are followed along the line to find what separates them: nothing, the
// silhouette of one, or their intersection. Triangles on the way need not cover a centre.
// A thread is one of the pairs that edge_find.cu queued.
#include "diff/walk.cuh"

namespace diff {

// An intersection is first narrowed to 2^-this of a pixel.
constexpr u32 BISECTIONS = 4;
// Surfaces whose slopes differ by less than this share of them are taken to coincide.
constexpr f32 LEAST_ANGLE = 1.0f / 256;

// One of the two pixels, looking at the other.
struct Side {
    u32 pixel, triangle;
    Scan scan;
};

// Called from many places, and for few pixels, so it is worth keeping one copy.
__device__ __noinline__ Walk follow(const VisibilityParams& params, const Side& side, f32 limit,
                                    u32 goal = NONE) {
    return walk(params, side.scan, side.triangle, limit, goal);
}

// The plane of the triangle that a side's surface has at `place`.
struct Plane {
    Facet facet;
    float3 lines[3]; // opposite each corner, scaled to give its weight over w
    float3 depth;    // z/w as a function of (x, y, 1)

    DEVICE Plane(const VisibilityParams& params, const Side& side, f32 place) : facet(), depth() {
        facet.load(params.mesh, side.scan, follow(params, side, place).triangle());
        const f32 inverse = 1 / facet.orientation();
#pragma unroll
        for (u32 k = 0; k < 3; k++) {
            lines[k] =
                cross(xyw(facet.points[(k + 1) % 3]), xyw(facet.points[(k + 2) % 3])) * inverse;
            depth = mad(lines[k], facet.points[k].z, depth);
        }
    }

    DEVICE f32 depth_at(f32 place) const {
        return fmaf(depth.x, place, depth.z);
    }

    // Adds to the corners, given the gradient of the depth at `place`.
    DEVICE void add_gradient(const VisibilityParams& params, const Scan& scan, f32 place,
                             f32 grad) const {
        const float4 by_point = {-depth.x, -depth.y, 1, -depth.z};
#pragma unroll
        for (u32 k = 0; k < 3; k++)
            scan.add_gradient(params, facet.vertices[k],
                              by_point * fmaf(lines[k].x, place, lines[k].z), grad);
    }
};

__device__ __noinline__ bool is_in_front(const VisibilityParams& params, const Side& side,
                                         const Side& other, f32 place) {
    return Plane(params, side, place).depth_at(place) <=
           Plane(params, other, 1 - place).depth_at(1 - place);
}

// The pixel behind a side if its surface goes on to there, or else its own.
DEVICE u32 pixel_behind(const VisibilityParams& params, Side side) {
    const Stack& stack = params.stack;
    const u32 step = side.scan.vertical ? stack.width : 1;
    u32 behind = next_pixel(stack, side.pixel, side.scan.vertical);
    if (side.scan.scale.x > 0) {
        const Pixel pixel = pixel_at(stack, side.pixel);
        behind = (side.scan.vertical ? pixel.y : pixel.x) ? side.pixel - step : NONE;
    }
    if (behind == NONE || side.triangle == NONE) return side.pixel;
    const u32 goal = triangle_of(params.rast[behind]);
    side.scan.scale.x = -side.scan.scale.x;
    const bool goes_on =
        goal == side.triangle ||
        (goal != NONE && follow(params, side, 1 + SNAP_MARGIN, goal).stop == Stop::Goal);
    return goes_on ? behind : side.pixel;
}

// The gradient of a discontinuity's shift along its unit `normal`, away from `side`.
//
// Lines of one direction meet it with a density of normal.x, and take normal.x² of the integral.
// The gradients of the interior treat a pixel as covered up to its border, so colours are
// extrapolated to there.
__device__ __noinline__ f32 grad_shift(const VisibilityParams& params, const Side& side,
                                       const Side& other, f32 place, float2 normal) {
    // The part of it, over the height of the row, that lies in the other pixel.
    const f32 beyond =
        __saturatef(0.5f + (place - 0.5f) * fabsf(normal.x) / fmaxf(fabsf(normal.y), FOLD_MARGIN));
    const u32 behind_side = pixel_behind(params, side), behind_other = pixel_behind(params, other);
    const u64 channels = params.channels;
    f32 sum = 0;
    each_group(channels, [&](u32 first, u32 count) {
        const auto color = [&](u32 at) { return load(params.color, at * channels + first, count); };
        const auto grad = [&](u32 at) { return load(params.out, at * channels + first, count); };
        const auto at_border = [&](u32 at, u32 behind) {
            return scaled_sum(color(at) - color(behind), 0.5f, color(at));
        };
        sum += dot(grad(side.pixel) * (1 - beyond) + grad(other.pixel) * beyond,
                   at_border(side.pixel, behind_side) - at_border(other.pixel, behind_other));
    });
    return sum * normal.x;
}

DEVICE void move_silhouette(const VisibilityParams& params, const Side& side, const Side& other,
                            const Walk& end) {
    const float3 line = end.edge.line();
    const float2 normal = make_float2(line.x, line.y) / length(make_float2(line.x, line.y));
    if (!isfinite(normal.x + normal.y + end.reach)) return;
    const f32 grad = grad_shift(params, side, other, end.reach, normal);
    end.edge.add_gradient(params, side.scan, normal, grad);
}

DEVICE bool share_a_vertex(const Facet& a, const Facet& b) {
    bool shared = false;
#pragma unroll
    for (u32 k = 0; k < 9; k++)
        shared |= a.vertices[k / 3] == b.vertices[k % 3];
    return shared;
}

// The first side is in front at `low`, and behind at `high`.
DEVICE void move_intersection(const VisibilityParams& params, const Side& first, const Side& second,
                              f32 low, f32 high) {
    for (u32 turn = 0; turn < BISECTIONS; turn++) {
        const f32 middle = 0.5f * (low + high);
        (is_in_front(params, first, second, middle) ? low : high) = middle;
    }
    const f32 middle = 0.5f * (low + high);
    const Plane a(params, first, middle), b(params, second, 1 - middle);
    // The second side's x runs the other way.
    const float2 slope = {a.depth.x + b.depth.x, a.depth.y - b.depth.y};
    const f32 steepness = length(slope);
    const f32 scale = fabsf(a.depth.x) + fabsf(a.depth.y) + fabsf(b.depth.x) + fabsf(b.depth.y);
    if (!(slope.x > 0 && steepness > LEAST_ANGLE * scale && isfinite(steepness)) ||
        share_a_vertex(a.facet, b.facet))
        return;
    const f32 place = clamp((b.depth_at(1) - a.depth.z) / slope.x, low, high);
    const f32 grad = grad_shift(params, first, second, place, slope / steepness) / steepness;
    a.add_gradient(params, first.scan, place, -grad);
    b.add_gradient(params, second.scan, 1 - place, grad);
}

DEVICE void separate(const VisibilityParams& params, const Side& first, const Side& second) {
    const Walk forward = follow(params, first, 1 + SNAP_MARGIN);
    const Walk backward = follow(params, second, 1 + SNAP_MARGIN, first.triangle);
    if (backward.stop == Stop::Goal) return;
    const bool first_ends = forward.stop == Stop::End, second_ends = backward.stop == Stop::End;
    bool first_hides = backward.stop == Stop::Lost, second_hides = forward.stop == Stop::Lost;
    if (!first_hides && !second_hides) {
        // Both surfaces are there from `low` to `high`.
        const f32 high = __saturatef(forward.reach), low = 1 - __saturatef(backward.reach);
        if (low >= high && first_ends && second_ends) {
            const float4 a = forward.edge.point(), b = backward.edge.point();
            first_hides = a.z / a.w <= b.z / b.w;
            second_hides = !first_hides;
        } else {
            first_hides = is_in_front(params, first, second, high);
            second_hides = is_in_front(params, second, first, 1 - low);
        }
        if (!first_hides && !second_hides)
            return move_intersection(params, first, second, low, high);
    }
    const bool first_moves = first_hides && first_ends;
    if (first_moves || (second_hides && second_ends))
        move_silhouette(params, first_moves ? first : second, first_moves ? second : first,
                        first_moves ? forward : backward);
}

DEVICE void differentiate(const VisibilityParams& params, u32 thread) {
    for (u64 place = thread; place < params.queued[0]; place += params.queue_threads) {
        const u32 pixel = params.queue[place] / 2, vertical = params.queue[place] % 2;
        const auto side = [&](u32 at) {
            const Scan scan(params.stack, at, vertical, at != pixel, params.rast[pixel].z);
            return Side{at, triangle_of(params.rast[at]), scan};
        };
        separate(params, side(pixel), side(next_pixel(params.stack, pixel, vertical)));
    }
}

} // namespace diff

EACH_THREAD(VisibilityParams, differentiate)
