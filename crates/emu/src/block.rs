//! Schedules the warps of one block.

use std::sync::atomic::{AtomicU64, Ordering};
use std::{array, ptr};

use fastrand::Rng;
use rastrum_gpu::Launch;

use crate::entries::Entry;
use crate::fiber::{Fiber, Thread};
use crate::warp::{LANES, Warp};

const MAX_THREADS: u32 = 1024;

/// A launch that a GPU would accept.
pub struct Grid<'a> {
    launch: &'a Launch,
    entry: &'static Entry,
}

impl<'a> Grid<'a> {
    /// Checks the launch against its kernel.
    pub fn new(launch: &'a Launch, entry: &'static Entry) -> Result<Self, String> {
        let (given, expected) = (launch.params.len(), *entry.params_size);
        if given != expected {
            return Err(format!("its parameter has {expected} bytes, but {given} were given"));
        }
        let (blocks, threads) = (launch.blocks, launch.kernel.threads);
        if blocks == 0 || !(1..=MAX_THREADS).contains(&threads) || threads % LANES as u32 != 0 {
            return Err(format!("{blocks} blocks of {threads} threads cannot be launched"));
        }
        Ok(Self { launch, entry })
    }

    /// Runs one block to its end.
    pub fn run_block(&self, block: u32, rng: &mut Rng) -> Result<(), String> {
        let mut warps = self.start_warps(block);
        loop {
            run_until_stopped(&mut warps, rng)?;
            warps.iter().try_for_each(Warp::check_for_deadlock)?;
            let Some(votes) = count_barrier_votes(&warps)? else { return Ok(()) };
            warps.iter_mut().for_each(|warp| warp.pass_barrier(votes));
        }
    }

    fn start_warps(&self, block: u32) -> Vec<Warp> {
        static NEXT_SERIAL: AtomicU64 = AtomicU64::new(1);
        let block_serial = NEXT_SERIAL.fetch_add(1, Ordering::Relaxed);
        let Launch { kernel, blocks, params, .. } = self.launch;
        let start = |index: usize| {
            let thread = Thread {
                thread_index: [index as u32, 0, 0],
                block_index: [block, 0, 0],
                block_size: [kernel.threads, 1, 1],
                grid_size: [*blocks, 1, 1],
                block_serial,
                yielder: ptr::null(),
            };
            // SAFETY: `new` checked the size, the launch outlives the block, and `Device` asks
            // its caller for valid addresses.
            unsafe { Fiber::new(self.entry, thread, params.as_ptr()) }
        };
        (0..kernel.threads as usize)
            .step_by(LANES)
            .map(|first| Warp::new(first, array::from_fn(|lane| start(first + lane))))
            .collect()
    }
}

/// Runs random warps for random stretches, so that they both interleave and get far apart.
fn run_until_stopped(warps: &mut [Warp], rng: &mut Rng) -> Result<(), String> {
    let mut ready: Vec<_> = warps.iter_mut().filter(|warp| warp.is_ready()).collect();
    while !ready.is_empty() {
        let pick = rng.usize(..ready.len());
        for _ in 0..1 << rng.u32(..10) {
            ready[pick].step(rng)?;
            if !ready[pick].is_ready() {
                ready.swap_remove(pick);
                break;
            }
        }
    }
    Ok(())
}

/// The votes at the barrier where the block waits, or `None` if every thread has exited.
fn count_barrier_votes(warps: &[Warp]) -> Result<Option<i64>, String> {
    let mut waiting = warps.iter().flat_map(Warp::barrier_requests);
    let Some((first_thread, first)) = waiting.next() else { return Ok(None) };
    let mut votes = first.value;
    for (thread, request) in waiting {
        if request.line != first.line {
            return Err(format!(
                "divergent barrier: thread {first_thread} waits at {}, but thread {thread} at {}",
                first.site(),
                request.site()
            ));
        }
        votes += request.value;
    }
    Ok(Some(votes))
}
