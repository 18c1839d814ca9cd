//! Runs the CUDA kernels on the CPU, one fiber for each thread, so that trying one needs no GPU.
//!
//! The emulator is hostile on purpose: it runs lanes, warps and blocks in an order drawn from its
//! seed, and fresh memory holds poison. `docs/internals/testing.md` lists what it catches.
//!
//! This crate is internal. Programs should depend on `rastrum`.

mod block;
mod cxx;
mod deadline;
mod entries;
mod fiber;
mod library;
mod memory;
mod race;
#[cfg(all(test, feature = "prebuilt"))]
mod tests;
mod texture;
mod warp;

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use fastrand::Rng;
use rastrum_core::{Error, Result};
use rastrum_gpu::{Device, Gpu, Launch, Paging};
use rastrum_kernels::Kernel;
use rayon::prelude::*;

use crate::block::Grid;
pub use crate::deadline::exit_on_fault;
use crate::entries::Entry;
use crate::memory::{Memory, PAGE_BYTES, Place};
pub use crate::race::RaceWinner;

/// A [`Device`] that runs kernels on the calling thread.
pub struct Emulator {
    seed: u64,
    race_winner: RaceWinner,
    block_time: Duration,
    can_page: bool,
    state: Mutex<State>,
}

struct State {
    memory: Memory,
    textures: texture::Textures,
    rng: Rng,
    /// What `finish` will return.
    started_ms: f64,
}

impl Emulator {
    /// A device whose every choice follows from `seed`.
    pub fn new(seed: u64) -> Self {
        let state = State {
            memory: Memory::default(),
            textures: Default::default(),
            rng: Rng::with_seed(seed),
            started_ms: 0.0,
        };
        let race_winner = [RaceWinner::Lowest, RaceWinner::Highest][seed as usize % 2];
        let (block_time, state) = (Gpu::DEFAULT_TIMEOUT, Mutex::new(state));
        Self { seed, race_winner, block_time, can_page: true, state }
    }

    /// Sets who wins the kernels' one race. It is otherwise the lowest lane for an even seed and
    /// the highest for an odd one.
    pub fn with_race_winner(self, race_winner: RaceWinner) -> Self {
        Self { race_winner, ..self }
    }

    /// Gives it `bytes` of device memory in place of 4 GiB.
    pub fn with_memory(self, bytes: usize) -> Self {
        self.state().memory.free_bytes[Place::Device as usize] = bytes;
        self
    }

    /// Has it move arrays to the host only whole, as a driver before CUDA 12.2 does.
    pub fn without_paging(self) -> Self {
        Self { can_page: false, ..self }
    }

    /// Sets how long one block of a user's kernel may run, under [`exit_on_fault`].
    pub fn with_time_limit(self, block_time: Duration) -> Self {
        Self { block_time, ..self }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn launch(
        &mut self,
        launch: &Launch,
        entry: &'static Entry,
        block_time: Duration,
    ) -> Result<(), String> {
        let grid = Grid::new(launch, entry)?;
        let block_time = if launch.edits.is_empty() { Duration::MAX } else { block_time };
        let mut blocks: Vec<u32> = (0..launch.blocks).collect();
        self.rng.shuffle(&mut blocks);
        for block in blocks {
            deadline::watched(block_time, || grid.run_block(block, &mut self.rng))
                .map_err(|fault| format!("block {block}, {fault}"))?;
        }
        self.memory.check_guards()
    }
}

impl Paging for Emulator {
    fn can_page(&self) -> bool {
        self.can_page
    }

    fn allocate_paged(&self, bytes: u64, device_bytes: u64) -> Result<u64> {
        let address = self.allocate_mapped(bytes as usize)?;
        let mut pages = (address..address + device_bytes).step_by(PAGE_BYTES);
        let placed = pages.try_for_each(|page| self.move_page(page, false));
        placed.map(|()| address).inspect_err(|_| self.free_paged(address, bytes))
    }

    fn move_page(&self, address: u64, to_host: bool) -> Result<()> {
        self.state().memory.move_page(address, to_host)
    }

    fn free_paged(&self, address: u64, bytes: u64) {
        self.state().memory.free_pages(address..address + bytes);
        self.free_mapped(address);
    }
}

impl Device for Emulator {
    fn name(&self) -> String {
        format!("emulator (seed {})", self.seed)
    }

    fn resident_blocks(&self, _: &'static Kernel) -> Result<u32> {
        Ok(2 + (self.seed % 3) as u32)
    }

    fn page_bytes(&self) -> u64 {
        PAGE_BYTES as u64
    }

    fn free_bytes(&self) -> Result<u64> {
        Ok(self.state().memory.free_bytes[Place::Device as usize] as u64)
    }

    fn allocate(&self, bytes: usize) -> Result<u64> {
        self.state().memory.allocate(bytes, Place::Device)
    }

    fn free(&self, address: u64) {
        self.state().memory.free(address, Place::Device);
    }

    fn allocate_mapped(&self, bytes: usize) -> Result<u64> {
        self.state().memory.allocate(bytes, Place::Host)
    }

    fn free_mapped(&self, address: u64) {
        self.state().memory.free(address, Place::Host);
    }

    fn upload(&self, address: u64, bytes: &[u8]) -> Result<()> {
        self.state().memory.range(address, bytes.len())?.copy_from_slice(bytes);
        Ok(())
    }

    fn download(&self, address: u64, bytes: &mut [u8]) -> Result<()> {
        bytes.copy_from_slice(self.state().memory.range(address, bytes.len())?);
        Ok(())
    }

    fn queue(&self, launches: &[Launch]) -> Result<()> {
        self.run_timed(launches).map(drop)
    }

    fn start(&self, launches: &[Launch]) -> Result<()> {
        let times = self.run_timed(launches)?;
        self.state().started_ms = times.iter().sum();
        Ok(())
    }

    fn finish(&self) -> Result<f64> {
        Ok(self.state().started_ms)
    }

    fn run_timed(&self, launches: &[Launch]) -> Result<Vec<f64>> {
        let entries: Vec<_> = launches.par_iter().map(entries::find).collect();
        let mut state = self.state();
        self.race_winner.take_effect();
        let run_one = |(launch, entry): (&Launch, Result<_>)| {
            let start = Instant::now();
            state.launch(launch, entry?, self.block_time).map_err(|fault| {
                Error::Device(format!("{}: kernel {}: {fault}", self.name(), launch.kernel.name))
            })?;
            Ok(start.elapsed().as_secs_f64() * 1e3)
        };
        launches.iter().zip(entries).map(run_one).collect()
    }
}
