//! What runs a plan.

use std::ffi::{CStr, c_char};

use rastrum_core::Result;
use rastrum_emu::Emulator;
use rastrum_gpu::{Device, Gpu, Launch, Stream};
use rayon::prelude::*;

use crate::Plan;

/// Runs one block of a kernel, given the bytes of its parameter.
type Entry = unsafe extern "C" fn(*const u8, u32);

macro_rules! entry {
    ($name:literal, $function:ident) => {{
        unsafe extern "C" {
            fn $function(params: *const u8, block: u32);
        }
        ($name, $function)
    }};
}

const ENTRIES: &[(&str, Entry)] = include!(concat!(env!("OUT_DIR"), "/entries.rs"));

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
                // SAFETY: the caller vouches for the arrays.
                plan.launches.iter().for_each(|launch| unsafe { run_on_cpu(launch) });
                Ok(())
            }
            Self::Emulator(seed) => Emulator::new(*seed).queue(&plan.launches),
            // SAFETY: the caller vouches for the stream.
            Self::Gpu(gpu) => gpu.queue_on(unsafe { Stream::from_raw(stream) }, &plan.launches),
        }
    }
}

unsafe fn run_on_cpu(launch: &Launch) {
    let found = ENTRIES.iter().find(|entry| entry.0 == launch.kernel.name);
    let enter = found.expect("every kernel of a plan was compiled for the CPU").1;
    // SAFETY: the parameter is the kernel's own, and blocks share memory only through atomics.
    let run_block = |block| unsafe { enter(launch.params.as_ptr(), block) };
    (0..launch.blocks).into_par_iter().for_each(run_block);
}

/// A kernel on the CPU was about to reach outside an array. This cannot unwind, and so aborts.
#[unsafe(no_mangle)]
unsafe extern "C" fn rastrum_diff_fail(condition: *const c_char, file: *const c_char, line: u32) {
    // SAFETY: both are string literals.
    let [condition, file] = [condition, file].map(|text| unsafe { CStr::from_ptr(text) });
    panic!("{file:?}, line {line}: {condition:?} does not hold");
}
