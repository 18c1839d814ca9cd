//! Copies between the device and ordinary memory, in pieces that pass through pinned memory.
//!
//! The driver would stage them too, but on one thread, which is several times slower than the bus,
//! and with a wait that has no time-out.

use std::ops::Range;
use std::sync::{LazyLock, Mutex, PoisonError};

use cudarc::driver::sys;
use rastrum_core::Result;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::Gpu;
use super::event::Event;
use super::pinned::Pinned;
use super::status::check;
use crate::PIECE_BYTES;

/// The most pieces under way at once.
const SLOTS: usize = 16;
/// The driver sends this much along with the command, and does not wait.
const INLINE_BYTES: usize = 64 << 10;

/// Threads of their own, as a copy must not queue behind the images that others are encoding.
static COPIERS: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    ThreadPoolBuilder::new().num_threads(cores.min(SLOTS)).build().ok()
});

/// Each slot is pinned when it is first needed.
#[derive(Default)]
pub(super) struct Staging([Mutex<Option<Slot>>; SLOTS]);

struct Slot {
    memory: Pinned,
    /// Reached when the device is done with `memory`.
    done: Event,
}

impl Gpu {
    pub(super) fn upload_staged(&self, address: u64, bytes: &[u8]) -> Result<()> {
        let send = |to: u64, from: &[u8]| {
            let (_state, stream) = (self.lock()?, self.stream.cu_stream());
            // SAFETY: the driver has staged pageable memory by the time the call returns, and a
            // slot is not written again until its event is reached.
            let status =
                unsafe { sys::cuMemcpyHtoDAsync_v2(to, from.as_ptr().cast(), from.len(), stream) };
            check(status, "copy to the GPU")
        };
        if bytes.len() <= INLINE_BYTES {
            return send(address, bytes);
        }
        self.share_out(bytes.chunks(PIECE_BYTES), |slot, start, piece| {
            self.wait_until(|| slot.done.query())?;
            let staged = &mut slot.memory.as_mut()[..piece.len()];
            staged.copy_from_slice(piece);
            send(address + start as u64, staged)?;
            self.mark(slot)
        })
    }

    pub(super) fn download_staged(&self, address: u64, bytes: &mut [u8]) -> Result<()> {
        self.fetch_pieces(bytes, |piece, staged| {
            let (_state, stream) = (self.lock()?, self.stream.cu_stream());
            let from = address + piece.start as u64;
            // SAFETY: the slot has room, and is waited for before it is read.
            let status =
                unsafe { sys::cuMemcpyDtoHAsync_v2(staged as _, from, piece.len(), stream) };
            check(status, "copy from the GPU")
        })
    }

    /// Fills `bytes`. `queue` must have the device write some of them to a pinned address.
    pub(super) fn fetch_pieces(
        &self,
        bytes: &mut [u8],
        queue: impl Fn(Range<usize>, u64) -> Result<()> + Sync,
    ) -> Result<()> {
        self.share_out(bytes.chunks_mut(PIECE_BYTES), |slot, start, piece| {
            queue(start..start + piece.len(), slot.memory.as_mut().as_ptr() as u64)?;
            self.mark(slot)?;
            self.wait_until(|| slot.done.query())?;
            piece.copy_from_slice(&slot.memory.as_mut()[..piece.len()]);
            Ok(())
        })
    }

    fn mark(&self, slot: &Slot) -> Result<()> {
        // Without the lock, another thread could be recording a graph on the stream.
        let _state = self.lock()?;
        slot.done.record(self.stream.cu_stream())
    }

    /// Calls `copy` with a slot, an offset and a piece, on a thread for each slot.
    fn share_out<Piece>(
        &self,
        pieces: impl ExactSizeIterator<Item = Piece> + Send,
        copy: impl Fn(&mut Slot, usize, Piece) -> Result<()> + Sync,
    ) -> Result<()> {
        let slots = &self.staging.0[..pieces.len().min(SLOTS)];
        let pieces = Mutex::new(pieces.enumerate());
        let next = || pieces.lock().unwrap_or_else(PoisonError::into_inner).next();
        let work = |slot: &Mutex<Option<Slot>>| {
            let slot = &mut *slot.lock().unwrap_or_else(PoisonError::into_inner);
            drop(self.lock()?);
            while let Some((index, piece)) = next() {
                let slot = match slot {
                    Some(slot) => slot,
                    None => slot.insert(Slot {
                        memory: self.pin(PIECE_BYTES, sys::CU_MEMHOSTALLOC_DEVICEMAP)?,
                        done: Event::new()?,
                    }),
                };
                copy(slot, index * PIECE_BYTES, piece)?;
            }
            Ok(())
        };
        match (slots.len() > 1).then(|| COPIERS.as_ref()).flatten() {
            Some(pool) => pool.install(|| slots.par_iter().with_max_len(1).try_for_each(work)),
            None => slots.iter().try_for_each(work),
        }
    }
}
