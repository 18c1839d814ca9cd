//! Measurements of a GPU's memory system and texture units, which `docs/internals/gpu-memory.md` explains.
//!
//! Each checks what its kernels or copies produced, and fails if that is wrong. The emulator runs
//! what it can of them for that check alone.
//!
//! This crate is internal. Programs should depend on `rastrum`.

mod cache;
mod filter;
mod reads;
mod sampler;
mod transfer;

use std::sync::Arc;

use rastrum_core::{BackendKind, Error, Result};
use rastrum_gpu::{Device, Gpu, Heap, Launch};
use rayon::prelude::*;

pub use cache::L1Cache;
pub use filter::FilterTime;
pub use reads::{MAX_WORKING_SET, ReadRate};
pub use sampler::{Both, SamplerReport, Strip};
pub use transfer::TransferRates;

/// The shares of the most shared memory, in percent, at which L1 is measured.
pub const SPLITS: [u32; 3] = [0, 50, 100];

/// The timed runs of each measurement, whose median counts.
const RUNS: usize = 5;

/// Measures one device.
pub struct Probe {
    heap: Arc<Heap>,
}

impl Probe {
    /// Opens the GPU numbered `ordinal`, from 0.
    pub fn open(ordinal: usize) -> Result<Self> {
        Ok(Self::on_device(Arc::new(Gpu::open(ordinal)?)))
    }

    /// Measures `device`.
    pub fn on_device(device: Arc<dyn Device>) -> Self {
        Self { heap: Heap::new(device) }
    }

    /// The device's name.
    pub fn device_name(&self) -> String {
        self.heap.device.name()
    }

    /// The sizes and limits that the driver states, by name.
    pub fn properties(&self) -> Result<Vec<(&'static str, u64)>> {
        self.real_gpu()?.properties()
    }

    fn gpu(&self) -> Option<&Gpu> {
        self.heap.device.as_gpu()
    }

    fn real_gpu(&self) -> Result<&Gpu> {
        let what = "this probe on a device that is not a GPU";
        self.gpu()
            .ok_or_else(|| Error::Unsupported { backend: BackendKind::Cuda, what: what.into() })
    }

    /// The milliseconds of `launch` on the device's clock.
    fn time(&self, launch: Launch) -> Result<f64> {
        let launches = [launch];
        let run = || self.heap.device.run(&launches);
        // The emulator's times mean nothing, and it is slow.
        if self.gpu().is_some() { median_after_warm_up(run) } else { run() }
    }
}

fn median_after_warm_up(mut measure: impl FnMut() -> Result<f64>) -> Result<f64> {
    measure()?;
    let mut values: Vec<f64> = (0..RUNS).map(|_| measure()).collect::<Result<_>>()?;
    values.sort_by(f64::total_cmp);
    Ok(values[RUNS / 2])
}

/// Fails unless `what` gave the right result.
fn check(is_right: bool, what: std::fmt::Arguments) -> Result<()> {
    is_right.then_some(()).ok_or_else(|| Error::Device(format!("{what} gave a wrong result")))
}

/// The finaliser of MurmurHash3. Data must look random, as a GPU may compress what does not.
fn scramble(value: u32) -> u32 {
    let value = (value ^ value >> 16).wrapping_mul(0x85eb_ca6b);
    let value = (value ^ value >> 13).wrapping_mul(0xc2b2_ae35);
    value ^ value >> 16
}

/// `count` words that look random.
fn noise(count: usize) -> Vec<u32> {
    (0..count as u32).into_par_iter().map(|index| scramble(!index)).collect()
}
