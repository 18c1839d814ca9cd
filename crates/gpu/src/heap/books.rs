//! Takes and frees blocks, and counts them as the driver does.

use std::collections::BTreeMap;
use std::sync::Arc;

use rastrum_core::{Error, Result};

use super::spares::Spares;
use super::{Block, MemoryLimits, Role, Shape};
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
    /// What the scene's blocks on the host would take on the device.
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

    pub fn host_has_room(&self, bytes: u64) -> bool {
        self.limits.host.is_none_or(|limit| self.usage().host.saturating_add(bytes) <= limit)
    }

    /// The most that a block can take. Large ones have their own pages. Small ones are packed by
    /// the driver, and the rounding allows for the gaps between them.
    pub fn footprint(&self, shape: Shape) -> u64 {
        let (bytes, page) = (shape.bytes(), self.device.page_bytes());
        if bytes > page / 2 { round_up(bytes, page) } else { bytes.next_power_of_two().max(512) }
    }

    pub fn take(&mut self, shape: Shape, role: Role) -> Result<Arc<Block>> {
        let scene = self.usage().scene.saturating_add(self.footprint(shape));
        let (first, second) = match role {
            Role::Frame | Role::Array => (false, None),
            Role::Host => (true, Some(false)),
            Role::Geometry | Role::Texels if scene > self.scene_room => (true, Some(false)),
            _ => (false, Some(true)),
        };
        let (is_on_host, (address, shape)) = match (self.acquire(shape, first), second) {
            (Err(Error::OutOfMemory { .. }), Some(second)) => {
                (second, self.acquire(shape, second)?)
            }
            (acquired, _) => (first, acquired?),
        };
        self.serial += 1;
        let (serial, address, is_on_host) = (self.serial, address.into(), is_on_host.into());
        let block = Arc::new(Block { shape, role, serial, address, is_on_host });
        *self.account_of(&block) += self.footprint(shape);
        if role >= Role::Geometry {
            self.movable.insert((role, shape.bytes(), serial), block.clone());
        }
        Ok(block)
    }

    pub fn give_back(&mut self, block: &Block) {
        self.movable.remove(&(block.role, block.shape.bytes(), block.serial));
        let footprint = self.footprint(block.shape);
        *self.account_of(block) -= footprint;
        if block.is_on_host() {
            self.device.free_mapped(block.address());
        } else {
            self.spares.put(block.address(), block.shape, footprint);
        }
    }

    pub fn account_of(&mut self, block: &Block) -> &mut u64 {
        let accounts = if block.is_on_host() { &mut self.on_host } else { &mut self.on_device };
        &mut accounts[block.role as usize]
    }

    /// An address with room for at least `shape`, and the room that it has. The caller counts it.
    fn acquire(&mut self, shape: Shape, on_host: bool) -> Result<(u64, Shape)> {
        match if on_host { None } else { self.spares.take(shape) } {
            Some(spare) => Ok(spare),
            None => Ok((self.allocate(shape, on_host)?, shape)),
        }
    }

    /// New memory from the driver. The caller counts it.
    pub fn allocate(&mut self, shape: Shape, on_host: bool) -> Result<u64> {
        let footprint = self.footprint(shape);
        let fits = if on_host { self.host_has_room(footprint) } else { self.make_room(footprint)? };
        let address = match shape {
            _ if !fits => Err(Error::OutOfMemory { bytes: footprint }),
            Shape::Bytes(bytes) if on_host => self.device.allocate_mapped(bytes as usize),
            Shape::Bytes(bytes) => self.device.allocate(bytes as usize),
            Shape::Array(array) => self.device.create_array(array),
        }?;
        self.allocations += 1;
        Ok(address)
    }

    /// Frees spares until `bytes` more fit on the device, and returns whether they do.
    fn make_room(&mut self, bytes: u64) -> Result<bool> {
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
