//! The little that a frame needs of a GPU. The driver and the emulator both provide it.

use std::any::Any;
use std::ops::Range;

use bytemuck::Pod;
use rastrum_core::Result;
use rastrum_kernels::{Edits, Kernel};

use crate::Stream;

/// Copies pass through pinned memory in pieces of this size, which holds whole pixels of any output.
pub const PIECE_BYTES: usize = 3 << 20;

/// Gives the launch that writes a range of some bytes to an address.
pub type Producer<'a> = dyn Fn(Range<usize>, u64) -> Launch + Sync + 'a;

/// One launch of a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Launch {
    /// What runs.
    pub kernel: &'static Kernel,
    /// What the user has changed in it.
    pub edits: Edits,
    /// Blocks in the grid, at least 1.
    pub blocks: u32,
    /// The bytes of the kernel's one parameter. They have no particular alignment.
    pub params: Vec<u8>,
    /// Whether it may start while the launch before it is ending, which hides its start-up.
    pub starts_early: bool,
}

impl Launch {
    /// `blocks` blocks of `kernel`, given `params`.
    pub fn new(kernel: &'static Kernel, blocks: u32, params: &impl Pod) -> Self {
        let params = bytemuck::bytes_of(params).to_vec();
        Self { kernel, edits: Edits::default(), blocks: blocks.max(1), params, starts_early: false }
    }

    /// Lets it start early. The kernel must call `wait_for_previous_kernel` before it touches
    /// anything that an earlier launch writes, or writes anything.
    pub fn starting_early(self) -> Self {
        Self { starts_early: true, ..self }
    }
}

/// Memory and kernel launches. Operations take effect in the order of the calls.
///
/// Addresses must come from `allocate` and be in bounds, as must those in a launch's parameters.
/// `Buffer` sees to that.
pub trait Device: crate::TextureUnits + crate::Paging + Any + Send + Sync {
    /// The device's name.
    fn name(&self) -> String;

    /// How many blocks of `kernel` fill the device.
    fn resident_blocks(&self, kernel: &'static Kernel) -> Result<u32>;

    /// The unit in which it hands out memory. Small allocations share one.
    fn page_bytes(&self) -> u64;

    /// The memory that no process holds.
    fn free_bytes(&self) -> Result<u64>;

    /// Takes `bytes` (not 0) of undefined content, aligned to 256, and returns the address.
    fn allocate(&self, bytes: usize) -> Result<u64>;

    /// Gives back what `allocate` returned.
    fn free(&self, address: u64);

    /// Like `allocate`, but in pinned host memory, which kernels reach over the bus.
    fn allocate_mapped(&self, bytes: usize) -> Result<u64>;

    /// Gives back what `allocate_mapped` returned.
    fn free_mapped(&self, address: u64);

    /// A word of mapped memory as it is now, without waiting for what may yet write it.
    fn peek_mapped(&self, address: u64) -> Result<u32> {
        let mut bytes = [0; 4];
        self.download(address, &mut bytes).map(|()| u32::from_ne_bytes(bytes))
    }

    /// Copies `bytes` to `address`.
    fn upload(&self, address: u64, bytes: &[u8]) -> Result<()>;

    /// Fills `bytes` from `address`.
    fn download(&self, address: u64, bytes: &mut [u8]) -> Result<()>;

    /// Fills `bytes` with what `producer` writes, in pieces of [`PIECE_BYTES`]. It takes no memory
    /// on the device.
    fn download_from(&self, producer: &Producer, bytes: &mut [u8]) -> Result<()> {
        for (start, piece) in (0..).step_by(PIECE_BYTES).zip(bytes.chunks_mut(PIECE_BYTES)) {
            let staged = self.allocate_mapped(piece.len())?;
            let written = self.queue(&[producer(start..start + piece.len(), staged)]);
            let fetched = written.and_then(|()| self.download(staged, piece));
            self.free_mapped(staged);
            fetched?;
        }
        Ok(())
    }

    /// Puts later operations on `stream`, or with None on the device's own again. They still come
    /// after all earlier ones. A device that does each at once has no need of streams.
    fn use_stream(&self, _stream: Option<Stream>) -> Result<()> {
        Ok(())
    }

    /// Has `launches` run one after another, and does not wait for them.
    fn queue(&self, launches: &[Launch]) -> Result<()>;

    /// Like `queue`, and times them. A list that is started often gets quicker to start.
    fn start(&self, launches: &[Launch]) -> Result<()>;

    /// Waits for everything. Returns the milliseconds of what was last started.
    fn finish(&self) -> Result<f64>;

    /// Starts `launches` and finishes them.
    fn run(&self, launches: &[Launch]) -> Result<f64> {
        self.start(launches)?;
        self.finish()
    }

    /// Like `run`, but returns the milliseconds of each launch.
    fn run_timed(&self, launches: &[Launch]) -> Result<Vec<f64>>;
}
