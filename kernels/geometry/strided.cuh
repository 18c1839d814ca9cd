// Reads a user's array.
#pragma once
#include "common/layouts.cuh"

DEVICE f64 number_at(const StridedArray& array, u64 matrix, u32 row, u32 column) {
    const i64 offset =
        i64(matrix) * array.strides[0] + row * array.strides[1] + column * array.strides[2];
    return array.is_f64 ? reinterpret_cast<const f64*>(array.address)[offset]
                        : reinterpret_cast<const f32*>(array.address)[offset];
}
