// How the shade kernels spread their threads over a frame's keys.
#pragma once
#include "common/block.cuh"
#include "common/keys.cuh"

struct ViewPixel {
    u32 view, x, y;
};

// The top-left pixel of this block's tile.
DEVICE ViewPixel block_corner(const Visibility& visibility) {
    const auto divide = [&](u32 value, int axis) {
        // The estimate is the quotient or 1 less.
        const u32 estimate = __umulhi(value, visibility.inverse_blocks[axis]);
        return estimate + (value - estimate * visibility.blocks[axis] >= visibility.blocks[axis]);
    };
    const u32 row = divide(blockIdx.x, 0), view = divide(row, 1);
    return {view, (blockIdx.x - row * visibility.blocks[0]) * visibility.tile[0],
            (row - view * visibility.blocks[1]) * visibility.tile[1]};
}

// Pixel `index` along the Z curve from `corner`, up to 1,024. Four lanes then make a 2×2 quad, as
// the texture units prefer, and a warp is 8×4 pixels, which meets few triangles.
DEVICE ViewPixel along_z_curve(ViewPixel corner, u32 index) {
    u32 bits = (index | index << 15) & 0x01550155;
    bits = (bits | bits >> 1) & 0x01330133;
    bits = (bits | bits >> 2) & 0x010f010f;
    bits = (bits | bits >> 4) & 0x001f001f;
    return {corner.view, corner.x + (bits & 0xffff), corner.y + (bits >> 16)};
}

DEVICE bool is_in_image(const Visibility& visibility, ViewPixel pixel) {
    return pixel.x < visibility.size[0] && pixel.y < visibility.size[1];
}

DEVICE u64 pixel_index(const Visibility& visibility, ViewPixel pixel) {
    return place_in_stack(visibility.size[0], visibility.size[1], pixel.view, pixel.x, pixel.y);
}

// The index of the key of one of a pixel's `samples`.
DEVICE u64 key_index(const Visibility& visibility, ViewPixel pixel, u32 samples, u32 sample) {
    return pixel_index(visibility, {pixel.view * samples + sample, pixel.x, pixel.y});
}
