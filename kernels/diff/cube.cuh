// The faces of a cube map, as in OpenGL: +x, -x, +y, -y, +z, -z.
#pragma once
#include "diff/lanes.cuh"

namespace diff {

DEVICE u32 face_of(float3 direction) {
    const f32 x = fabsf(direction.x), y = fabsf(direction.y), z = fabsf(direction.z);
    if (z > fmaxf(x, y)) return 4 + (direction.z < 0);
    return y > x ? 2 + (direction.y < 0) : direction.x < 0;
}

// Turns a vector so that x and y lie along a face's columns and rows, and z points at the face.
DEVICE float3 to_face(u32 face, float3 a) {
    const f32 sign = face % 2 ? -1 : 1;
    if (face < 2) return {-sign * a.z, -a.y, sign * a.x};
    if (face < 4) return {a.x, sign * a.z, sign * a.y};
    return {sign * a.x, -a.y, sign * a.z};
}

// The inverse, which is also the transpose, and so takes gradients back.
DEVICE float3 from_face(u32 face, float3 a) {
    const f32 sign = face % 2 ? -1 : 1;
    if (face < 2) return {sign * a.z, -a.y, -sign * a.x};
    if (face < 4) return {a.x, sign * a.z, sign * a.y};
    return {sign * a.x, -a.y, sign * a.z};
}

// Moves a texel that is one step past one edge of its face to the adjoining face.
DEVICE void cross_edge(i32 side, u32& face, i32& x, i32& y) {
    // In half texels from the cube's centre, where all of these are small integers.
    const float3 beyond =
        from_face(face, {f32(2 * x + 1 - side), f32(2 * y + 1 - side), f32(side - 1)});
    face = face_of(beyond);
    const float3 turned = to_face(face, beyond);
    x = (i32(turned.x) + side - 1) / 2;
    y = (i32(turned.y) + side - 1) / 2;
}

} // namespace diff
