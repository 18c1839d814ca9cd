//! A wait for the GPU that always ends.

use std::thread;
use std::time::{Duration, Instant};

use cudarc::driver::sys::{self, CUresult};
use rastrum_core::Result;

use super::Gpu;
use super::status::{check, lose, still_usable};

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

    /// Waits for the stream, which holds `launches` launches.
    pub(super) fn wait(&self, launches: usize) -> Result<()> {
        let limit = self.timeout.saturating_mul(launches.div_ceil(LAUNCHES_PER_TIMEOUT) as u32);
        let start = Instant::now();
        loop {
            // SAFETY: the stream is alive.
            match unsafe { sys::cuStreamQuery(self.stream.cu_stream()) } {
                CUresult::CUDA_ERROR_NOT_READY => still_usable()?,
                status => return check(status, "run a frame"),
            }
            let waited = start.elapsed();
            if waited > limit {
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
