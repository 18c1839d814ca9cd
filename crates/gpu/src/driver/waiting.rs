//! A wait for the GPU that always ends.

use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::{Duration, Instant};

use cudarc::driver::sys::{self, CUresult};
use rastrum_core::Result;

use super::Gpu;
use super::status::{check, lose, still_usable};
use crate::Launch;

/// A frame in many parts gets the whole time-out for each run of this many launches. Queues bound
/// the work of a launch, so no honest frame is too large for that.
const LAUNCHES_PER_TIMEOUT: usize = 100;
/// Up to here a wait spins, as the driver's own does. After that it sleeps.
const SPIN_TIME: Duration = Duration::from_millis(20);
const LONGEST_SLEEP: Duration = Duration::from_millis(10);

impl Gpu {
    /// How long a frame may run before a kernel is taken to be hung, unless another time is set.
    pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

    /// Sets how long a frame may run.
    pub fn with_timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    /// Whether a kernel has faulted or hung. CUDA then stays unusable until the process restarts.
    pub fn is_lost() -> bool {
        still_usable().is_err()
    }

    pub(super) fn count_unfinished(&self, launches: &[Launch]) {
        self.unfinished.fetch_add(launches.len(), Relaxed);
    }

    /// Waits for the stream.
    pub(super) fn wait(&self) -> Result<()> {
        // SAFETY: the stream is alive.
        self.wait_until(|| unsafe { sys::cuStreamQuery(self.stream.cu_stream()) })?;
        self.unfinished.store(0, Relaxed);
        Ok(())
    }

    /// Waits until `query` says that something on the stream is done.
    pub(super) fn wait_until(&self, query: impl Fn() -> CUresult) -> Result<()> {
        let timeouts = self.unfinished.load(Relaxed).div_ceil(LAUNCHES_PER_TIMEOUT).max(1);
        let limit = self.timeout.saturating_mul(timeouts.try_into().unwrap_or(u32::MAX));
        let (start, mut others_time) = (Instant::now(), Duration::ZERO);
        loop {
            match query() {
                CUresult::CUDA_ERROR_NOT_READY => still_usable()?,
                status => return check(status, "run a frame"),
            }
            let waited = start.elapsed();
            // What the caller had queued on its stream may take as long as it likes.
            let is_others_turn = || !self.stream.lenders_work.is_reached();
            if waited > SPIN_TIME.min(limit) && is_others_turn() {
                others_time = waited;
            }
            if waited - others_time > limit {
                return Err(lose(format!(
                    "a kernel was still running after {} s, the time-out (--timeout sets it)",
                    limit.as_secs_f64()
                )));
            }
            // Asking takes a lock that other threads need. A pause costs at most 0.4% of a frame.
            let pause = LONGEST_SLEEP.min(waited / 256);
            if waited > SPIN_TIME {
                thread::sleep(pause);
            }
            while start.elapsed() < waited + pause {
                std::hint::spin_loop();
            }
        }
    }
}
