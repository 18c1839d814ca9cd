// Points and affine maps in f64.
#pragma once
#include "common/base.cuh"

struct Point {
    f64 x, y, z;

    DEVICE Point operator*(f64 factor) const { return {x * factor, y * factor, z * factor}; }
    DEVICE Point operator+(Point b) const { return {x + b.x, y + b.y, z + b.z}; }
    DEVICE f64 dot(Point b) const { return x * b.x + y * b.y + z * b.z; }
    DEVICE Point cross(Point b) const {
        return {y * b.z - b.y * z, z * b.x - b.z * x, x * b.y - b.x * y};
    }
};

// A matrix of three rows and four columns, times a vector without its last column.
DEVICE Point turned(const f64 (&rows)[12], Point v) {
    const auto row = [&](int at) { return Point{rows[at], rows[at + 1], rows[at + 2]}.dot(v); };
    return {row(0), row(4), row(8)};
}

DEVICE Point column_of(const f64 (&rows)[12], int column) {
    return {rows[column], rows[column + 4], rows[column + 8]};
}
