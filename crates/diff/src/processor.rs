//! What runs a plan.

use rastrum_core::Result;
use rastrum_emu::Emulator;
use rastrum_gpu::{Device, Gpu, Launch, Stream};
use rastrum_kernels::host::Entries;

use crate::Plan;

const ENTRIES: Entries = include!(concat!(env!("OUT_DIR"), "/entries.rs"));

/// Where arrays are, and kernels run.
pub enum Processor {
    /// The threads of the current rayon pool.
    Cpu,
    /// The GPU's form of the kernels, on host memory. It holds the seed of their order.
    Emulator(u64),
    /// A GPU.
    Gpu(Box<Gpu>),
}

impl Processor {
    /// Opens the GPU numbered `ordinal`.
    pub fn gpu(ordinal: usize) -> Result<Self> {
        Ok(Self::Gpu(Box::new(Gpu::open(ordinal)?)))
    }

    /// An empty plan. With `repeatable`, sums do not depend on the order of threads.
    pub fn plan(&self, repeatable: bool, scratch_address: u64) -> Plan {
        let busy_blocks = match self {
            Self::Cpu => 128,
            Self::Emulator(_) => 3,
            Self::Gpu(_) => 512,
        };
        Plan::new(busy_blocks, repeatable, scratch_address)
    }

    /// Runs `plan`. A GPU only queues it, on the `cudaStream_t` `stream`.
    ///
    /// # Safety
    ///
    /// The plan's arrays and scratch memory must be this processor's, have the shapes that the
    /// operator documents, and stay valid until it has run. `stream` must be a live one of that GPU.
    pub unsafe fn run(&self, plan: &Plan, stream: usize) -> Result<()> {
        match self {
            Self::Cpu => {
                for Launch { kernel, blocks, params, .. } in &plan.launches {
                    // SAFETY: the caller vouches for the arrays.
                    unsafe { ENTRIES.run(kernel, *blocks, params) };
                }
                Ok(())
            }
            Self::Emulator(seed) => Emulator::new(*seed).queue(&plan.launches),
            // SAFETY: the caller vouches for the stream.
            Self::Gpu(gpu) => gpu.queue_on(unsafe { Stream::from_raw(stream) }, &plan.launches),
        }
    }
}
