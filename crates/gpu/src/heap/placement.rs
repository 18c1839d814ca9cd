//! Moves a scene's blocks between the device and mapped host memory.

use std::sync::atomic::Ordering::Relaxed;

use rastrum_core::{Error, Result};

use super::books::Books;
use super::{Block, Role};

/// A block moves in pieces of this size.
const PIECE_BYTES: u64 = 16 << 20;

impl Books {
    pub fn place_scene(&mut self, room: u64) -> Result<()> {
        self.flush();
        self.scene_room = room;
        let blocks: Vec<_> = self.movable.values().cloned().collect();
        let mut left = room.saturating_sub(self.on_device[Role::Array as usize]);
        for block in &blocks {
            match left.checked_sub(self.footprint(block.shape)) {
                Some(rest) => left = rest,
                None => self.relocate(block, true)?,
            }
        }
        // Where the host had no room for a large block, smaller ones leave in its place.
        for block in blocks.iter().rev() {
            if self.usage().scene > room {
                self.relocate(block, true)?;
            }
        }
        for block in &blocks {
            if self.usage().scene + self.footprint(block.shape) <= room {
                self.relocate(block, false)?;
            }
        }
        Ok(())
    }

    /// Does nothing if the block is there already or does not fit there.
    fn relocate(&mut self, block: &Block, to_host: bool) -> Result<()> {
        if block.is_on_host() == to_host {
            return Ok(());
        }
        let address = match self.allocate(block.shape, to_host) {
            Err(Error::OutOfMemory { .. }) => return Ok(()),
            address => address?,
        };
        if let Err(error) = self.copy(block, address) {
            self.free(address, to_host);
            return Err(error);
        }
        let footprint = self.footprint(block.shape);
        *self.account_of(block) -= footprint;
        self.free(block.address.swap(address, Relaxed), block.is_on_host.swap(to_host, Relaxed));
        *self.account_of(block) += footprint;
        self.move_count += 1;
        Ok(())
    }

    fn copy(&self, block: &Block, to: u64) -> Result<()> {
        let bytes = block.shape.bytes();
        let mut piece = vec![0; bytes.min(PIECE_BYTES) as usize];
        for start in (0..bytes).step_by(piece.len()) {
            piece.truncate((bytes - start) as usize);
            self.device.download(block.address() + start, &mut piece)?;
            self.device.upload(to + start, &piece)?;
        }
        Ok(())
    }

    fn free(&self, address: u64, on_host: bool) {
        if on_host { self.device.free_mapped(address) } else { self.device.free(address) }
    }
}
