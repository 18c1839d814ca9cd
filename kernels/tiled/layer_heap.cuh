// Where exact transparency sorts a sample's layers: each lane has a heap of keys, whose first
// SHARED_LAYERS are in shared memory and the rest in a slot of device memory that its warp borrows.
#pragma once
#include "common/bits.cuh"
#include "common/layouts.cuh"
#include "common/warp.cuh"

constexpr u32 NO_SLOT = ~0u;

// There is a slot for each warp that the device can hold at once, so one is free. No warp may wait
// for another, though, so this gives up with NO_SLOT. All lanes call it together.
DEVICE u32 borrow_slot(const LayerSlots& slots) {
    const u32 words = slots.taken.length;
    u32 slot = NO_SLOT;
    for (u32 turn = 0; lane_index() == 0 && slot == NO_SLOT && turn < 2 * words; turn++) {
        const u32 word = (blockIdx.x + turn) % words;
        for (u32 vacant = ~__ldcg(&slots.taken[word]); vacant && slot == NO_SLOT;) {
            const u32 bit = take_any_bit(vacant), before = atomicOr(&slots.taken[word], 1u << bit);
            if (!(before >> bit & 1)) slot = 32 * word + bit;
            vacant &= ~before;
        }
    }
    if (slot != NO_SLOT) __threadfence();
    __syncwarp();
    return from_lane(slot, 0);
}

// All lanes call this together.
DEVICE void return_slot(const LayerSlots& slots, u32 slot) {
    if (slot == NO_SLOT) return;
    // No write of this warp may land after one of the slot's next owner.
    __threadfence();
    __syncwarp();
    if (lane_index() == 0) atomicAnd(&slots.taken[slot / 32], ~(1u << slot % 32));
}

using SharedLayers = u64[SHARED_LAYERS][32];

// Keeps the least of the keys that it is offered, as many as fit, and sorts them.
class LayerHeap {
  public:
    u32 offered = 0;

    DEVICE LayerHeap(SharedLayers& shared, const LayerSlots& slots, u32 slot)
        : shared(shared), slots(slots), slot(slot) {}

    DEVICE u32 count() const { return min(offered, capacity()); }

    // Neighbouring pixels tend to have like orders, so keys of one index lie together.
    DEVICE u64& operator[](u32 index) const {
        if (index < SHARED_LAYERS) return shared[index][lane_index()];
        return slots.keys[(slot * slots.layers + index - SHARED_LAYERS) * 32 + lane_index()];
    }

    DEVICE void offer(u64 key) {
        if (offered < capacity()) {
            is_sorted = !offered || (is_sorted && key > last);
            (*this)[offered] = last = key;
        } else {
            if (offered == capacity()) make_heap();
            if (key < (*this)[0]) sink(0, key, capacity());
        }
        offered++;
    }

    // Puts the keys in rising order.
    DEVICE void sort() {
        if (offered <= capacity()) {
            if (is_sorted) return;
            make_heap();
        }
        for (u32 length = count(); length > 1; length--) {
            const u64 key = (*this)[length - 1];
            (*this)[length - 1] = (*this)[0];
            sink(0, key, length - 1);
        }
    }

  private:
    // A node's children are loaded together, so four of them halve the waits for memory.
    static constexpr u32 CHILDREN = 4;
    SharedLayers& shared;
    const LayerSlots& slots;
    u32 slot;
    bool is_sorted = true;
    u64 last;

    DEVICE u32 capacity() const { return SHARED_LAYERS + (slot == NO_SLOT ? 0 : slots.layers); }

    // Puts `key` at `node` or below it, in a heap of `length` keys whose greatest is on top.
    DEVICE void sink(u32 node, u64 key, u32 length) {
        for (u32 first; (first = CHILDREN * node + 1) < length;) {
            u64 greatest = key;
            u32 next = node;
#pragma unroll
            for (u32 i = 0; i < CHILDREN; i++) {
                const u64 child = (*this)[min(first + i, length - 1)];
                if (child > greatest) greatest = child, next = first + i;
            }
            if (next == node) break;
            (*this)[node] = greatest;
            node = next;
        }
        (*this)[node] = key;
    }

    DEVICE void make_heap() {
        for (u32 node = (count() + CHILDREN - 2) / CHILDREN; node--;)
            sink(node, (*this)[node], count());
    }
};
