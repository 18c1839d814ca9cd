// From the corners of a primitive's elements to its vertices.
#pragma once
#include "common/layouts.cuh"

// Index number `place` of the primitive that starts at `first_index`, which may be NO_INDICES.
DEVICE u32 index_at(const Meshes& meshes, u32 first_index, u32 place) {
    return first_index == NO_INDICES ? place : meshes.indices[first_index + place];
}
