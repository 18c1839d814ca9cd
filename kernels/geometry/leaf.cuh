// A leaf of a tree in a block that has a thread for each of its triangles.
#pragma once
#include "common/block.cuh"
#include "geometry/forest.cuh"

// In place of a triangle that is left out, or of a corner.
constexpr u32 ABSENT = ~0u;

struct Leaf {
    Tree tree;
    bool exists; // whether this thread has an item
    u32 first_item, item;

    DEVICE explicit Leaf(const Forest& forest)
        : tree(tree_holding(forest, blockIdx.x, [](const Tree& tree) { return tree.first_leaf; })) {
        const u32 before = (blockIdx.x - tree.first_leaf) * CLUSTER_TRIANGLES;
        exists = before + threadIdx.x < tree.item_count;
        first_item = tree.first_item + before;
        item = first_item + (exists ? threadIdx.x : 0);
    }
};

// One of the even pieces into which a leaf's `total` triangles are cut.
struct Piece {
    u32 first, count;

    DEVICE Piece(u32 index, u32 pieces, u32 total)
        : first(index * total / pieces), count((index + 1) * total / pieces - first) {}

    DEVICE bool holds(u32 triangle) const { return triangle - first < count; }
};

// The vertices of some of a leaf's triangles, numbered in the order of first use.
struct Numbering {
    u32 count;
    u32 of_corner[3]; // for this thread's triangle
    bool is_first[3]; // whether that is the vertex's first use
};

// Finds the vertices among a leaf's corners. Those at one position are one, whatever their other
// attributes, unless they may move apart. It belongs in shared memory.
class Corners {
  public:
    DEVICE void load(const Forest& forest, const Tree& tree, u32 element) {
        for (u32 corner = 0; corner < 3; corner++) {
            const u32 vertex = vertex_of(forest, tree, element, corner);
            const auto [x, y, z] = forest.meshes.positions[vertex];
            keys[3 * threadIdx.x + corner] = {__float_as_uint(x), __float_as_uint(y),
                                              __float_as_uint(z), tree.is_movable ? vertex : 0};
        }
    }

    // This thread's three. Each starts with the bits of its position.
    DEVICE const uint4* own() const { return &keys[3 * threadIdx.x]; }

    // Over the threads that are `included`. It holds barriers, and may be called again at once.
    DEVICE Numbering number(bool included) {
        for (u32 place = threadIdx.x; place < 1 << TABLE_BITS; place += CLUSTER_TRIANGLES)
            first_uses[place] = ABSENT;
        __syncthreads();
        const u32 own = 3 * threadIdx.x;
        u32 places[3], firsts[3], new_count = 0;
        for (u32 corner = 0; corner < 3; corner++)
            places[corner] = included ? insert(own + corner) : 0;
        __syncthreads();
        Numbering numbering;
        for (u32 corner = 0; corner < 3; corner++) {
            firsts[corner] = included ? first_uses[places[corner]] : ABSENT;
            new_count += numbering.is_first[corner] = firsts[corner] == own + corner;
        }
        BlockSum sum = block_sum<CLUSTER_TRIANGLES>(new_count);
        for (u32 corner = 0; corner < 3; corner++)
            if (numbering.is_first[corner]) numbers[own + corner] = sum.before++;
        __syncthreads();
        for (u32 corner = 0; corner < 3; corner++)
            numbering.of_corner[corner] = included ? numbers[firsts[corner]] : 0;
        numbering.count = sum.total;
        return numbering;
    }

  private:
    static constexpr u32 TABLE_BITS = 10;
    uint4 keys[3 * CLUSTER_TRIANGLES];
    u32 numbers[3 * CLUSTER_TRIANGLES];
    // An open hash table, with the lowest corner of each key.
    u32 first_uses[1 << TABLE_BITS];

    // Returns the place of the corner's key in the table.
    DEVICE u32 insert(u32 corner) {
        const auto mix = [](u32 hash, u32 word) {
            return (__funnelshift_l(hash, hash, 13) ^ word) * 0x9e3779b1;
        };
        const auto [x, y, z, w] = keys[corner];
        u32 place = mix(mix(mix(mix(0, w), x), y), z) >> (32 - TABLE_BITS);
        for (;; place = (place + 1) % (1 << TABLE_BITS)) {
            const u32 holder = atomicCAS(&first_uses[place], ABSENT, corner);
            if (holder == ABSENT) return place;
            const uint4 held = keys[holder];
            if (held.x != x || held.y != y || held.z != z || held.w != w) continue;
            atomicMin(&first_uses[place], corner);
            return place;
        }
    }
};
