//! The little that a frame needs of a GPU. The driver and the emulator both provide it.

use bytemuck::Pod;
use rastrum_core::Result;
use rastrum_kernels::{Edits, Kernel};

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
pub trait Device: crate::TextureUnits + Send + Sync {
    /// The device's name.
    fn name(&self) -> String;

    /// Itself, if it is a real GPU, which alone can share and pin memory.
    fn as_gpu(&self) -> Option<&crate::Gpu> {
        None
    }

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

    /// Copies `bytes` to `address`.
    fn upload(&self, address: u64, bytes: &[u8]) -> Result<()>;

    /// Fills `bytes` from `address`.
    fn download(&self, address: u64, bytes: &mut [u8]) -> Result<()>;

    /// Has `launches` run one after another, and does not wait for them.
    fn queue(&self, launches: &[Launch]) -> Result<()> {
        self.run(launches).map(drop)
    }

    /// Runs `launches` one after another, waits, and returns the milliseconds that they took.
    fn run(&self, launches: &[Launch]) -> Result<f64>;

    /// Like `run`, but returns the milliseconds of each launch.
    fn run_timed(&self, launches: &[Launch]) -> Result<Vec<f64>>;
}
