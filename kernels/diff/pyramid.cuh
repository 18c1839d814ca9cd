// The levels of a texture. The base is one array, and all others together are a second.
#pragma once
#include "diff/channels.cuh"
#include "diff/mesh.cuh"

namespace diff {

struct Level {
    u32 width, height, first_texel;

    DEVICE Level(const Pyramid& pyramid, u32 index)
        : width(max(pyramid.width >> index, 1u)), height(max(pyramid.height >> index, 1u)),
          first_texel(pyramid.first_texels[index]) {}

    DEVICE u32 texel(u32 layer, u32 x, u32 y) const {
        return first_texel + (layer * height + y) * width + x;
    }
};

} // namespace diff
