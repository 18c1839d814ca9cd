// The items from which clusters are made: a triangle each, with its centre as three sort keys.
#pragma once
#include "common/layouts.cuh"
#include "common/warp.cuh"

// The word of an item that holds its triangle's place in the primitive.
constexpr u32 ELEMENT_WORD = 3;
// Along every axis, the key of a triangle with a corner that is not finite. Such triangles come
// last.
constexpr u32 NOWHERE = ~0u;

// Keys are in the order of their numbers.
DEVICE u32 key_of(f32 number) {
    const u32 bits = __float_as_uint(number);
    return bits >> 31 ? ~bits : bits | 1u << 31;
}

DEVICE f32 number_of(u32 key) {
    return __uint_as_float(key >> 31 ? key ^ 1u << 31 : ~key);
}

// A word of an item, while its node has `height`.
DEVICE u32& item_word(const Forest& forest, u32 height, u32 item, u32 word) {
    const Span<u32>& items = forest.items[height % 2];
    return items[word * (items.length / ITEM_WORDS) + item];
}

// The last tree that has `start` at or below `place`.
template <typename Start>
DEVICE Tree tree_holding(const Forest& forest, u32 place, Start start) {
    const auto is_reached = [&](u32 tree) { return start(forest.trees[tree]) <= place; };
    return forest.trees[last_where(forest.trees.length, is_reached)];
}

DEVICE u32 leaf_count(const Tree& tree) {
    return (tree.item_count + CLUSTER_TRIANGLES - 1) / CLUSTER_TRIANGLES;
}

// An index into `Meshes::positions`.
DEVICE u32 vertex_of(const Forest& forest, const Tree& tree, u32 element, u32 corner) {
    return tree.first_vertex + forest.meshes.indices[tree.first_index + 3 * element + corner];
}

// The axis along which the items of a block's threads lie furthest apart. It holds barriers.
DEVICE u32 longest_axis(const Forest& forest, u32 height, u32 item) {
    __shared__ i32 lows[3], highs[3];
    constexpr i32 MOST = 0x7fffffff;
    // Signed, for the warp's reductions.
    constexpr u32 SIGN = 1u << 31;
    if (threadIdx.x < 3) lows[threadIdx.x] = MOST, highs[threadIdx.x] = ~MOST;
    __syncthreads();
    for (u32 axis = 0; axis < 3; axis++) {
        const u32 key = item_word(forest, height, item, axis);
        const i32 low = warp_min(key ^ SIGN), high = warp_max(key == NOWHERE ? ~MOST : key ^ SIGN);
        if (lane_index() == 0) atomicMin(&lows[axis], low), atomicMax(&highs[axis], high);
    }
    __syncthreads();
    const auto length = [&](u32 axis) {
        return number_of(highs[axis] ^ SIGN) - number_of(lows[axis] ^ SIGN);
    };
    const u32 longer = length(1) > length(0);
    return length(2) > length(longer) ? 2 : longer;
}
