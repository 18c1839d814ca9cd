// Pixels, ids and triangles.
#pragma once
#include "diff/lanes.cuh"

namespace diff {

struct Pixel {
    u32 view, x, y;
};

DEVICE Pixel pixel_at(const Stack& stack, u32 index) {
    const auto divide = [](u32 value, u32 divisor, u32 inverse) {
        // The estimate is the quotient or 1 less.
        const u32 estimate = __umulhi(value, inverse);
        return estimate + (value - estimate * divisor >= divisor);
    };
    const u32 row = divide(index, stack.width, stack.inverse_size[0]);
    const u32 view = divide(row, stack.height, stack.inverse_size[1]);
    return {view, index - row * stack.width, row - view * stack.height};
}

// In normalised device coordinates.
DEVICE float2 centre_of(const Stack& stack, Pixel pixel) {
    return {f32(i32(2 * pixel.x + 1 - stack.width)) * (0.5f * stack.pixel_size[0]),
            f32(i32(2 * pixel.y + 1 - stack.height)) * (0.5f * stack.pixel_size[1])};
}

// An id is its triangle + 1, or 0 for the background. Floats hold every integer up to 2^24. Each
// id after that takes the next float, so that they stay distinct and in order.
constexpr u32 LAST_PLAIN_ID = 1 << 24, ID_BITS_OFFSET = 0x4b800000 - LAST_PLAIN_ID;

DEVICE f32 encode_id(u32 id) {
    return id <= LAST_PLAIN_ID ? f32(id) : __uint_as_float(id + ID_BITS_OFFSET);
}

// The triangle at a pixel of `rast`. It is NONE for the background, a negative id or NaN.
DEVICE u32 triangle_of(float4 rast) {
    if (!(rast.w >= 1)) return NONE;
    return (rast.w <= LAST_PLAIN_ID ? u32(rast.w) : __float_as_uint(rast.w) - ID_BITS_OFFSET) - 1;
}

// Returns false if the triangle or one of its indices is out of range.
DEVICE bool find_vertices(const Faces& faces, u32 triangle, u32 (&vertices)[3]) {
    if (triangle >= faces.count) return false;
#pragma unroll
    for (u32 k = 0; k < 3; k++)
        vertices[k] = faces.indices[3 * triangle + k];
    return max(max(vertices[0], vertices[1]), vertices[2]) < faces.vertices;
}

// A vertex's place among those of all views.
DEVICE u64 in_view(const Faces& faces, u32 view, u32 vertex) {
    return view * faces.view_stride + vertex;
}

DEVICE float4 position_of(const Mesh& mesh, u32 view, u32 vertex) {
    return mesh.positions[in_view(mesh.faces, view, vertex)];
}

// A point of the screen in homogeneous coordinates.
DEVICE float3 xyw(float4 clip) {
    return {clip.x, clip.y, clip.w};
}

// Moves the origin of the screen to `centre`. Products of small coordinates then cancel less.
DEVICE float4 seen_from(float2 centre, float4 clip) {
    return {fmaf(-centre.x, clip.w, clip.x), fmaf(-centre.y, clip.w, clip.y), clip.z, clip.w};
}

// Takes a gradient back through `seen_from`.
DEVICE float4 seen_from_gradient(float2 centre, float4 grad) {
    return {grad.x, grad.y, grad.z, grad.w - centre.x * grad.x - centre.y * grad.y};
}

} // namespace diff
