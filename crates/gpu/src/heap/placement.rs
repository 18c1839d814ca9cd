//! Moves a scene between the device and mapped host memory: large blocks by pages, and small ones
//! whole.

use rastrum_core::{Error, Result};

use super::books::Books;
use super::{Block, Role, Site};

/// A block moves in pieces of this size.
const PIECE_BYTES: u64 = 16 << 20;

impl Books {
    pub fn place_scene(&mut self, room: u64) -> Result<()> {
        self.flush();
        self.scene_room = room;
        let blocks: Vec<_> = self.movable.values().cloned().collect();
        let mut left = room.saturating_sub(self.on_device[Role::Array as usize]);
        for block in &blocks {
            let share = self.share_within(block.shape, block.role, left);
            self.shrink(block, share)?;
            left -= share;
        }
        // Where the host had no room for a large block, smaller ones leave in its place.
        for block in blocks.iter().rev() {
            let excess = self.usage().scene.saturating_sub(room);
            self.shrink(block, self.device_bytes(block).saturating_sub(excess))?;
        }
        for block in &blocks {
            let unused = room.saturating_sub(self.usage().scene);
            self.grow(block, self.device_bytes(block) + unused)?;
        }
        Ok(())
    }

    /// Leaves at most `room` bytes of a block on the device, as far as the host has room.
    fn shrink(&mut self, block: &Block, room: u64) -> Result<()> {
        if self.device_bytes(block) > room && !block.site().is_paged {
            self.move_whole(block, 0)?;
        }
        while block.site().is_paged && self.device_bytes(block) > room {
            if !self.move_page(block, true)? {
                break;
            }
        }
        Ok(())
    }

    /// Brings as much of a block to the device as fits there, and in `room`.
    fn grow(&mut self, block: &Block, room: u64) -> Result<()> {
        let share = self.share_within(block.shape, block.role, room);
        if self.device_bytes(block) < share && !block.site().is_paged {
            self.move_whole(block, share)?;
        }
        while block.site().is_paged && self.device_bytes(block) < share {
            if !self.move_page(block, false)? {
                break;
            }
        }
        Ok(())
    }

    /// Moves the last page that is on the device, or the first that is not. Returns false if it
    /// does not fit.
    fn move_page(&mut self, block: &Block, to_host: bool) -> Result<bool> {
        let (page, site) = (self.device.page_bytes(), block.site());
        let boundary = site.address + self.device_bytes(block);
        let (fits, address, host_bytes) = match to_host {
            true => (self.host_room() >= page, boundary - page, site.host_bytes + page),
            false => (self.make_room(page)?, boundary, site.host_bytes - page),
        };
        match fits.then(|| self.device.move_page(address, to_host)) {
            None | Some(Err(Error::OutOfMemory { .. })) => return Ok(false),
            Some(moved) => moved?,
        }
        self.strike(block);
        self.enter(block, Site { host_bytes, ..site });
        Ok(true)
    }

    /// Copies a block to new memory that has `share` on the device. Does nothing if there is none.
    fn move_whole(&mut self, block: &Block, share: u64) -> Result<()> {
        let site = match self.allocate(block.shape, block.role, share) {
            Err(Error::OutOfMemory { .. }) => return Ok(()),
            site => site?,
        };
        self.copy(block, site.address).inspect_err(|_| self.free(site, block.shape))?;
        let old = self.strike(block);
        self.free(old, block.shape);
        self.enter(block, site);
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
}
