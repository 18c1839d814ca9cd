//! The device memory in which exact transparency sorts what does not fit on the chip.

use std::sync::Arc;

use rastrum_core::Result;
use rastrum_gpu::{Buffer, Heap};
use rastrum_kernels::Kernel;
use rastrum_kernels::layouts::*;

use super::capacities::Room;
use super::pass::PassSpec;

/// It takes no memory until a frame has had a sample of more than `SHARED_LAYERS`.
pub(super) struct SlotPool {
    room: Room,
    tile_count: usize,
    slot_count: usize,
    keys: Buffer<u64>,
    taken: Buffer<u32>,
}

impl SlotPool {
    pub fn new(heap: &Arc<Heap>, spec: &PassSpec) -> Self {
        let [columns, rows] = spec.grid(TILE_SHIFT);
        Self {
            room: spec.capacities.layers,
            tile_count: spec.views.len() * (columns * rows) as usize,
            slot_count: 0,
            keys: Buffer::empty(heap),
            taken: Buffer::empty(heap),
        }
    }

    /// Makes a slot for each warp of `kernel` that can run at once.
    pub fn prepare(&mut self, kernel: &'static Kernel) -> Result<LayerSlots> {
        let warps = self.keys.heap().device.resident_blocks(kernel)? * (FINE_THREADS / 32);
        let slot_count = self.tile_count.min(warps as usize);
        let layers = self.room.length / (32 * slot_count);
        self.keys.resize(layers * 32 * slot_count)?;
        // Warps return what they borrow, so the bits need no clearing between frames.
        let lent = if layers > 0 { slot_count } else { 0 };
        if slot_count != self.slot_count || self.taken.len() != lent.div_ceil(32) {
            let lacking = |first| u32::MAX.unbounded_shl((lent - first) as u32);
            self.taken.assign(&Vec::from_iter((0..lent).step_by(32).map(lacking)))?;
            self.slot_count = slot_count;
        }
        Ok(LayerSlots {
            keys: self.keys.span(),
            taken: self.taken.span(),
            layers: layers as u32,
            may_grow: (self.room.length < self.room.limit).into(),
        })
    }

    /// As `Pass::fitted`, for a run whose parts have `counted` so.
    pub fn fitted(&mut self, counted: &[Counters]) -> bool {
        let deepest = counted.iter().map(|part| part.layers).max().unwrap_or(0);
        let demand = deepest.saturating_sub(SHARED_LAYERS) as usize * 32 * self.slot_count;
        let fitted = demand <= self.room.length || self.room.length == self.room.limit;
        self.room.grow_for(demand as u64);
        fitted
    }
}
