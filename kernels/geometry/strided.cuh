// Reads a user's array.
#pragma once
#include "common/layouts.cuh"

template <typename Number = f64>
DEVICE Number number_at(const StridedArray& array, u64 matrix, u32 row, u32 column) {
    const i64 offset =
        i64(matrix) * array.strides[0] + row * array.strides[1] + column * array.strides[2];
    switch (array.number_type) {
    case NUMBER_F32:
        return reinterpret_cast<const f32*>(array.address)[offset];
    case NUMBER_F64:
        return reinterpret_cast<const f64*>(array.address)[offset];
    case NUMBER_I32:
        return reinterpret_cast<const i32*>(array.address)[offset];
    case NUMBER_U32:
        return reinterpret_cast<const u32*>(array.address)[offset];
    case NUMBER_U8:
        return reinterpret_cast<const u8*>(array.address)[offset];
    default:
        return reinterpret_cast<const i64*>(array.address)[offset];
    }
}
