//! Device memory that was given back, kept for the next scene or settings. The driver's own calls
//! take a lock that all threads share, and freeing waits for every stream.

use std::collections::VecDeque;
use std::sync::Arc;

use super::Shape;
use crate::Device;

const MAX_BYTES: u64 = 512 << 20;
/// Few enough to search one by one.
const MAX_COUNT: usize = 1024;
/// A spare is freed after this many frames, or after the second number if none of them took any.
const MAX_AGE: u64 = 64;
const MAX_QUIET_FRAMES: u64 = 4;

struct Spare {
    address: u64,
    shape: Shape,
    footprint: u64,
    /// The frame that gave it back.
    frame: u64,
}

pub(super) struct Spares {
    device: Arc<dyn Device>,
    /// The oldest is first.
    spares: VecDeque<Spare>,
    bytes: u64,
    frame: u64,
    /// The last frame that looked for one.
    last_wanted: u64,
}

impl Spares {
    pub fn new(device: Arc<dyn Device>) -> Self {
        Self { device, spares: VecDeque::new(), bytes: 0, frame: 0, last_wanted: 0 }
    }

    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    pub fn put(&mut self, address: u64, shape: Shape, footprint: u64) {
        let spare = Spare { address, shape, footprint, frame: self.frame };
        if footprint > MAX_BYTES {
            return self.free(&spare);
        }
        self.spares.push_back(spare);
        self.bytes += footprint;
        while self.bytes > MAX_BYTES || self.spares.len() > MAX_COUNT {
            self.free_oldest();
        }
    }

    /// The address and shape of the smallest that holds `wanted` and is at most twice as large.
    pub fn take(&mut self, wanted: Shape) -> Option<(u64, Shape)> {
        self.last_wanted = self.frame;
        let suits = |(_, spare): &(usize, &Spare)| match (wanted, spare.shape) {
            (Shape::Bytes(wanted), Shape::Bytes(held)) => {
                (held.div_ceil(2)..=held).contains(&wanted)
            }
            (wanted, held) => wanted == held,
        };
        let suitable = self.spares.iter().enumerate().filter(suits);
        let (index, _) = suitable.min_by_key(|(_, spare)| spare.shape.bytes())?;
        let spare = self.spares.remove(index)?;
        self.bytes -= spare.footprint;
        Some((spare.address, spare.shape))
    }

    /// Returns false if there is none.
    pub fn free_oldest(&mut self) -> bool {
        let Some(spare) = self.spares.pop_front() else { return false };
        self.bytes -= spare.footprint;
        self.free(&spare);
        true
    }

    /// Counts a frame.
    pub fn age(&mut self) {
        let is_quiet = self.frame - self.last_wanted >= MAX_QUIET_FRAMES;
        while self.spares.front().is_some_and(|old| is_quiet || self.frame - old.frame >= MAX_AGE) {
            self.free_oldest();
        }
        self.frame += 1;
    }

    fn free(&self, spare: &Spare) {
        match spare.shape {
            Shape::Bytes(_) => self.device.free(spare.address),
            Shape::Array(_) => self.device.destroy_array(spare.address),
        }
    }
}

impl Drop for Spares {
    fn drop(&mut self) {
        while self.free_oldest() {}
    }
}
