//! Takes and frees blocks, and counts them as the driver does.

use std::collections::BTreeMap;
use std::sync::Arc;

use rastrum_core::{Error, Result};

use super::spares::Spares;
use super::{Block, MemoryLimits, Role, Shape, Site};
use crate::Device;

/// What is left of the device's free memory for the driver, which loads kernels and graphs into it.
const DRIVER_HEADROOM: u64 = 64 << 20;
const ROLES: usize = Role::Texels as usize + 1;

/// Bytes held, by kind.
#[derive(Clone, Copy, Debug)]
pub struct Usage {
    /// All that is on the device, spares included.
    pub device: u64,
    /// The scene's share of `device`.
    pub scene: u64,
    /// The share of `scene` in mipmapped arrays.
    pub arrays: u64,
    /// All that is pinned on the host.
    pub host: u64,
    /// What the scene's pages on the host would take on the device.
    pub spilled: u64,
}

impl Usage {
    /// What the whole scene would take on the device.
    pub fn whole_scene(&self) -> u64 {
        self.scene + self.spilled
    }
}

pub(super) struct Books {
    pub device: Arc<dyn Device>,
    pub limits: MemoryLimits,
    /// The bytes on the device past which the scene's blocks go to the host.
    pub scene_room: u64,
    /// Bytes by role.
    pub on_device: [u64; ROLES],
    pub on_host: [u64; ROLES],
    /// The blocks that can move, in the order of their claim to the device. Small ones come first,
    /// being tables that every thread reads.
    pub movable: BTreeMap<(Role, u64, u64), Arc<Block>>,
    pub move_count: u64,
    spares: Spares,
    /// What was held plus what the device had free, if it has been asked in this frame.
    offered: Option<u64>,
    serial: u64,
    allocations: u32,
}

impl Books {
    pub fn new(device: Arc<dyn Device>) -> Self {
        Self {
            spares: Spares::new(device.clone()),
            device,
            limits: MemoryLimits::default(),
            scene_room: u64::MAX,
            on_device: [0; ROLES],
            on_host: [0; ROLES],
            movable: BTreeMap::new(),
            move_count: 0,
            offered: None,
            serial: 0,
            allocations: 0,
        }
    }

    pub fn usage(&self) -> Usage {
        Usage {
            device: self.held_with(0),
            scene: self.on_device[Role::Array as usize..].iter().sum(),
            arrays: self.on_device[Role::Array as usize],
            host: self.on_host.iter().sum(),
            spilled: self.on_host[Role::Geometry as usize..].iter().sum(),
        }
    }

    /// The device memory held if `more` were taken. Small blocks share pages, and fill the last.
    fn held_with(&self, more: u64) -> u64 {
        let bytes = self.on_device.iter().sum::<u64>() + self.spares.bytes();
        round_up(bytes.saturating_add(more), self.device.page_bytes())
    }

    pub fn ceiling(&mut self) -> Result<u64> {
        let offered = match self.offered {
            Some(offered) => offered,
            None => {
                let free = self.device.free_bytes()?;
                self.held_with(free - DRIVER_HEADROOM.min(free / 4))
            }
        };
        self.offered = Some(offered);
        Ok(offered.min(self.limits.device.unwrap_or(u64::MAX)))
    }

    pub fn host_room(&self) -> u64 {
        self.limits.host.map_or(u64::MAX, |limit| limit.saturating_sub(self.usage().host))
    }

    /// The most that a block can take. Large ones have their own pages. Small ones are packed by
    /// the driver, and the rounding allows for the gaps between them.
    pub fn footprint(&self, shape: Shape) -> u64 {
        let (bytes, page) = (shape.bytes(), self.device.page_bytes());
        if bytes > page / 2 { round_up(bytes, page) } else { bytes.next_power_of_two().max(512) }
    }

    /// Whether a block may lie partly on each side.
    fn may_split(&self, shape: Shape, role: Role) -> bool {
        role >= Role::Geometry && shape.bytes() > self.device.page_bytes() && self.device.can_page()
    }

    /// How much of a block the device can hold in `room`.
    pub fn share_within(&self, shape: Shape, role: Role, room: u64) -> u64 {
        match self.footprint(shape) {
            footprint if footprint <= room => footprint,
            _ if self.may_split(shape, role) => room - room % self.device.page_bytes(),
            _ => 0,
        }
    }

    pub fn take(&mut self, shape: Shape, role: Role) -> Result<Arc<Block>> {
        let (footprint, scene) = (self.footprint(shape), self.usage().scene);
        // The bytes to try for on the device.
        let (first, second) = match role {
            Role::Frame | Role::Array => (footprint, None),
            Role::Transit => (footprint, Some(0)),
            Role::Host => (0, Some(footprint)),
            Role::Geometry | Role::Clusters | Role::Meshes | Role::Texels => {
                let share = self.share_within(shape, role, self.scene_room.saturating_sub(scene));
                (share, Some(if share == 0 { footprint } else { 0 }))
            }
        };
        let (site, shape) = match (self.acquire(shape, role, first), second) {
            (Err(Error::OutOfMemory { .. }), Some(second)) => self.acquire(shape, role, second)?,
            (acquired, _) => acquired?,
        };
        self.serial += 1;
        let (serial, (address, host_bytes, is_paged)) = (self.serial, Default::default());
        let block = Arc::new(Block { shape, role, serial, address, host_bytes, is_paged });
        self.enter(&block, site);
        if role >= Role::Geometry {
            self.movable.insert((role, shape.bytes(), serial), block.clone());
        }
        Ok(block)
    }

    pub fn give_back(&mut self, block: &Block) {
        self.movable.remove(&(block.role, block.shape.bytes(), block.serial));
        match self.strike(block) {
            Site { address, host_bytes: 0, is_paged: false } => {
                self.spares.put(address, block.shape, self.footprint(block.shape));
            }
            site => self.free(site, block.shape),
        }
    }

    /// Counts `block` as being at `site`.
    pub fn enter(&mut self, block: &Block, site: Site) {
        block.set_site(site);
        self.on_device[block.role as usize] += self.device_bytes(block);
        self.on_host[block.role as usize] += site.host_bytes;
    }

    /// Stops counting `block`, and returns where it is.
    pub fn strike(&mut self, block: &Block) -> Site {
        self.on_device[block.role as usize] -= self.device_bytes(block);
        self.on_host[block.role as usize] -= block.site().host_bytes;
        block.site()
    }

    pub fn device_bytes(&self, block: &Block) -> u64 {
        self.footprint(block.shape) - block.site().host_bytes
    }

    /// Like `allocate`, but it may take a spare, and returns the room that there is.
    fn acquire(&mut self, shape: Shape, role: Role, share: u64) -> Result<(Site, Shape)> {
        match if share < self.footprint(shape) { None } else { self.spares.take(shape) } {
            Some((address, held)) => Ok((Site { address, host_bytes: 0, is_paged: false }, held)),
            None => Ok((self.allocate(shape, role, share)?, shape)),
        }
    }

    /// New memory from the driver, which the caller counts. `share` is from `share_within`. That
    /// much is on the device, or more pages if the host's limit asks for it.
    pub fn allocate(&mut self, shape: Shape, role: Role, share: u64) -> Result<Site> {
        let footprint = self.footprint(shape);
        let is_paged = share < footprint && self.may_split(shape, role);
        let mut host_bytes = footprint - share;
        if is_paged {
            host_bytes = host_bytes.min(self.share_within(shape, role, self.host_room()));
        }
        let share = footprint - host_bytes;
        let fits = host_bytes <= self.host_room() && (share == 0 || self.make_room(share)?);
        let address = match shape {
            _ if !fits => Err(Error::OutOfMemory { bytes: footprint }),
            Shape::Bytes(bytes) if is_paged => self.device.allocate_paged(bytes, share),
            Shape::Bytes(bytes) if share == 0 => self.device.allocate_mapped(bytes as usize),
            Shape::Bytes(bytes) => self.device.allocate(bytes as usize),
            Shape::Array(array) => self.device.create_array(array),
        }?;
        self.allocations += 1;
        Ok(Site { address, host_bytes, is_paged })
    }

    /// Gives the driver back what `allocate` returned for a block of bytes.
    pub fn free(&self, site: Site, shape: Shape) {
        match site {
            Site { is_paged: true, .. } => self.device.free_paged(site.address, shape.bytes()),
            Site { host_bytes: 0, .. } => self.device.free(site.address),
            _ => self.device.free_mapped(site.address),
        }
    }

    /// Frees spares until `bytes` more fit on the device, and returns whether they do.
    pub fn make_room(&mut self, bytes: u64) -> Result<bool> {
        let ceiling = self.ceiling()?;
        while self.held_with(bytes) > ceiling {
            if !self.spares.free_oldest() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub fn flush(&mut self) {
        while self.spares.free_oldest() {}
        self.offered = None;
    }

    pub fn end_frame(&mut self) -> u32 {
        self.spares.age();
        self.offered = None;
        std::mem::take(&mut self.allocations)
    }
}

impl Shape {
    /// An array's levels are stored in tiles of 16 × 8 texels, stacked up to 16 high.
    pub fn bytes(self) -> u64 {
        let (size, texel_bytes) = match self {
            Self::Bytes(bytes) => return bytes,
            Self::Array(array) => (array.size, array.texel_bytes() as u64),
        };
        let level_bytes = |level: u32| {
            let [width, height] = [size.width, size.height].map(|side| (side >> level).max(1));
            let rows = height.next_multiple_of(height.next_power_of_two().clamp(8, 128));
            texel_bytes * u64::from(width.next_multiple_of(16)) * u64::from(rows)
        };
        (0..=size.width.max(size.height).ilog2()).map(level_bytes).sum()
    }
}

fn round_up(bytes: u64, page: u64) -> u64 {
    bytes.checked_next_multiple_of(page).unwrap_or(u64::MAX)
}
