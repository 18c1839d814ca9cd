//! All the memory that one back end holds, on its device and pinned on the host, within limits.

mod books;
mod placement;
mod spares;

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rastrum_core::Result;

use crate::Device;
use books::Books;
pub use books::Usage;

/// The most bytes that a back end may hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MemoryLimits {
    /// On the device. What the device has free is a limit in any case.
    pub device: Option<u64>,
    /// Pinned on the host.
    pub host: Option<u64>,
}

/// What memory is for, which decides where it may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// Images, queues and tables. Atomics land on them, so they are always on the device.
    Frame,
    /// Finished images. They go to the host if the device is full.
    Transit,
    /// What is best in mapped host memory. It goes to the device if the host's limit is reached.
    Host,
    /// A mipmapped array, which only the device can hold.
    Array,
    /// The scene's tables, culling boxes and vertices for shading. From here on, blocks may move to
    /// the host and back between frames, and the later roles leave first.
    Geometry,
    /// The records of clusters.
    Clusters,
    /// The scene's arrays as it gives them. A frame that has clusters reads little of them.
    Meshes,
    /// Textures for the software sampler.
    Texels,
}

/// What a block can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// This many bytes.
    Bytes(u64),
    /// A texture with all its mip levels.
    Array(crate::ArrayShape),
}

/// The like-named fields of a `Block`.
#[derive(Clone, Copy)]
struct Site {
    address: u64,
    host_bytes: u64,
    is_paged: bool,
}

/// One allocation. It lives until `Heap::give_back`.
pub struct Block {
    /// What it can hold, which may be more than was asked for.
    pub shape: Shape,
    role: Role,
    /// Tells it from all others, and orders equals alike in every run.
    serial: u64,
    address: AtomicU64,
    /// The share of its footprint that is on the host, which is its end.
    host_bytes: AtomicU64,
    is_paged: AtomicBool,
}

impl Block {
    /// Where it is now, or an array's handle.
    pub fn address(&self) -> u64 {
        self.address.load(Relaxed)
    }

    /// Whether any of it is in mapped host memory now.
    pub fn is_on_host(&self) -> bool {
        self.site().host_bytes > 0
    }

    fn site(&self) -> Site {
        let (host_bytes, is_paged) = (self.host_bytes.load(Relaxed), self.is_paged.load(Relaxed));
        Site { address: self.address(), host_bytes, is_paged }
    }

    fn set_site(&self, site: Site) {
        self.address.store(site.address, Relaxed);
        self.host_bytes.store(site.host_bytes, Relaxed);
        self.is_paged.store(site.is_paged, Relaxed);
    }
}

/// A device, and the account of what one back end holds on it.
pub struct Heap {
    /// Whose memory it is.
    pub device: Arc<dyn Device>,
    books: Mutex<Books>,
}

impl Heap {
    /// An empty account, with no limits.
    pub fn new(device: Arc<dyn Device>) -> Arc<Self> {
        Arc::new(Self { books: Mutex::new(Books::new(device.clone())), device })
    }

    fn books(&self) -> MutexGuard<'_, Books> {
        self.books.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The limits in force.
    pub fn limits(&self) -> MemoryLimits {
        self.books().limits
    }

    /// They hold for allocations from now on.
    pub fn set_limits(&self, limits: MemoryLimits) {
        self.books().limits = limits;
    }

    /// The most that can be held on the device: the limit, or less if the device has less.
    pub fn ceiling(&self) -> Result<u64> {
        self.books().ceiling()
    }

    /// What is held now.
    pub fn usage(&self) -> Usage {
        self.books().usage()
    }

    /// The bytes that blocks of `role` take on the device, and on the host.
    pub fn bytes_of(&self, role: Role) -> [u64; 2] {
        let books = self.books();
        [books.on_device, books.on_host].map(|accounts| accounts[role as usize])
    }

    /// Memory of undefined content. Fails with `Error::OutOfMemory` if it fits nowhere.
    pub fn take(&self, shape: Shape, role: Role) -> Result<Arc<Block>> {
        self.books().take(shape, role)
    }

    /// Ends the life of a block. Its memory is kept as a spare.
    pub fn give_back(&self, block: &Block) {
        self.books().give_back(block);
    }

    /// Frees spares that have long gone unused, and returns the allocations since the last call.
    pub fn end_frame(&self) -> u32 {
        self.books().end_frame()
    }

    /// Frees all spares, and moves the scene's pages so that it has at most `room` bytes on the
    /// device, as far as the host's limit allows. Its later blocks keep to that too.
    pub fn place_scene(&self, room: u64) -> Result<()> {
        self.books().place_scene(room)
    }

    /// Lets the scene's later blocks go wherever they fit.
    pub fn lift_scene_room(&self) {
        self.books().scene_room = u64::MAX;
    }

    /// Frees all spares, and forgets what the device had free.
    pub fn flush(&self) {
        self.books().flush();
    }

    /// Changes whenever a block of the scene gets another address.
    pub fn move_count(&self) -> u64 {
        self.books().move_count
    }
}
