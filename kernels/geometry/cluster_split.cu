// Clusters, step 2: splits every node of one height in two, across its longest axis.
//
// Reads:  trees; the items of this height.
// Writes: the items of the height below; pivots and histograms.
// A block takes a share of one node's items. The key at which to split is found a digit at a time,
// from the highest, by counting. Items keep their order in each half and among equal keys, so the
// result does not depend on the order of threads.
#include "common/block.cuh"
#include "geometry/forest.cuh"

constexpr u32 DIGIT_BITS = 8, DIGITS = 32 / DIGIT_BITS;
static_assert(DIGIT_VALUES == 1 << DIGIT_BITS && SPLIT_STEPS == DIGITS + 1);

// A block's node.
struct Node {
    u32 first, count; // its items
    u32 low_count;    // those of its low half
    u32 share;
    u32 begin, end; // the block's items, counted from `first`
};

struct BlockMemory {
    Pivot pivot;
    u32 histogram[DIGIT_VALUES];
};

DEVICE Node find_node(const SplitParams& params) {
    const u32 number = blockIdx.x / params.shares, share = blockIdx.x % params.shares;
    const auto first_node = [&](const Tree& tree) { return tree.first_node >> params.height; };
    const Tree tree = tree_holding(params.forest, number, first_node);
    const auto start_of_child = [&](u32 child) {
        const u64 index = 2 * (number - first_node(tree)) + child;
        const u32 leaf = index * leaf_count(tree) >> (tree.height - params.height + 1);
        return min(leaf * CLUSTER_TRIANGLES, tree.item_count);
    };
    const u32 first = start_of_child(0), count = start_of_child(2) - first;
    const u32 low_count = start_of_child(1) - first;
    const auto start_of_share = [&](u64 share) { return u32(share * count / params.shares); };
    // A single leaf goes whole to one child, and it makes no difference which.
    return {tree.first_item + first,       count,
            low_count ? low_count : count, share,
            start_of_share(share),         start_of_share(share + 1)};
}

// A sample finds the axis well enough. Steps of the golden ratio fall in with no grid's rows.
DEVICE Pivot first_pivot(const SplitParams& params, const Node& node) {
    const u32 sample = node.count <= DIGIT_VALUES ? min(threadIdx.x, node.count - 1)
                                                  : __umulhi(threadIdx.x * 0x9e3779b9, node.count);
    return {longest_axis(params.forest, params.height, node.first + sample), 0, node.low_count};
}

DEVICE u32& shared_count(const SplitParams& params, u32 digit, u32 block) {
    return params.histograms[(digit % 2 * gridDim.x + block) * DIGIT_VALUES + threadIdx.x];
}

// Counts the values of `digit` among the block's items that have the digits found so far.
DEVICE void count_values(const SplitParams& params, const Node& node, u32 digit,
                         BlockMemory& memory) {
    const Pivot pivot = memory.pivot;
    const u32 shift = 32 - DIGIT_BITS * (digit + 1);
    memory.histogram[threadIdx.x] = 0;
    __syncthreads();
#pragma unroll 4
    for (u32 index = node.begin + threadIdx.x; index < node.end; index += DIGIT_VALUES) {
        const u32 key = item_word(params.forest, params.height, node.first + index, pivot.axis);
        const u32 value = (key ^ pivot.key) >> shift;
        if (value < DIGIT_VALUES) atomicAdd(&memory.histogram[value], 1u);
    }
    __syncthreads();
    if (params.shares > 1) shared_count(params, digit, blockIdx.x) = memory.histogram[threadIdx.x];
}

// Finds `digit` of the pivot from those counts. A thread stands for one value.
DEVICE void choose_value(const SplitParams& params, const Node& node, u32 digit,
                         BlockMemory& memory) {
    const bool is_shared = params.shares > 1;
    u32 count = is_shared ? 0 : memory.histogram[threadIdx.x], in_earlier_shares = 0;
    for (u32 share = 0; is_shared && share < params.shares; share++) {
        if (share == node.share) in_earlier_shares = count;
        count += shared_count(params, digit, blockIdx.x - node.share + share);
    }
    const u32 wanted = memory.pivot.wanted, lower = block_sum<DIGIT_VALUES>(count).before;
    const u32 lower_before = is_shared ? block_sum<DIGIT_VALUES>(in_earlier_shares).before : 0;
    if (lower < wanted && wanted <= lower + count) {
        memory.pivot.key |= threadIdx.x << (32 - DIGIT_BITS * (digit + 1));
        memory.pivot.wanted -= lower;
        memory.pivot.lower_before += lower_before;
        memory.pivot.equal_before = in_earlier_shares;
    }
    __syncthreads();
}

DEVICE void move_items(const SplitParams& params, const Node& node, Pivot pivot) {
    for (u32 first = node.begin; first < node.end; first += DIGIT_VALUES) {
        const u32 index = min(first + threadIdx.x, node.end - 1);
        u32 words[ITEM_WORDS];
#pragma unroll
        for (u32 word = 0; word < ITEM_WORDS; word++)
            words[word] = item_word(params.forest, params.height, node.first + index, word);
        const u32 key = pivot.axis == 0 ? words[0] : pivot.axis == 1 ? words[1] : words[2];
        // Two counts in one sum.
        const BlockSum sum = block_sum<DIGIT_VALUES>((key < pivot.key) | (key == pivot.key) << 16);
        const u32 equal_before = pivot.equal_before + (sum.before >> 16);
        const u32 low_before =
            pivot.lower_before + (sum.before & 0xffff) + min(equal_before, pivot.wanted);
        const bool is_low = key < pivot.key || (key == pivot.key && equal_before < pivot.wanted);
        const u32 place = node.first + (is_low ? low_before : node.low_count + index - low_before);
#pragma unroll
        for (u32 word = 0; word < ITEM_WORDS; word++)
            if (index == first + threadIdx.x)
                item_word(params.forest, params.height - 1, place, word) = words[word];
        pivot.lower_before += sum.total & 0xffff;
        pivot.equal_before += sum.total >> 16;
    }
}

extern "C" __global__ void __launch_bounds__(DIGIT_VALUES)
    KERNEL_NAME(const __grid_constant__ SplitParams params) {
    __shared__ BlockMemory memory;
    const Node node = find_node(params);
    const Pivot pivot = params.steps[0] ? params.pivots[blockIdx.x] : first_pivot(params, node);
    if (threadIdx.x == 0) memory.pivot = pivot;
    __syncthreads();
    for (u32 step = params.steps[0]; step < params.steps[1]; step++) {
        if (step > 0) choose_value(params, node, step - 1, memory);
        if (step < DIGITS)
            count_values(params, node, step, memory);
        else
            move_items(params, node, memory.pivot);
    }
    if (params.shares > 1 && threadIdx.x == 0) params.pivots[blockIdx.x] = memory.pivot;
}
