//! Threads, and what becomes of them and of devices in a forked process.

use std::mem::ManuallyDrop;
use std::process;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::errors::{DeviceError, OrRaise};

/// This process's threads. A forked child has none of its parent's, so it starts its own.
pub fn threads(_holds_the_gil: Python) -> PyResult<&'static ThreadPool> {
    // Python forks with the GIL held, so no other thread has this lock then.
    static POOL: Mutex<Option<(u32, &ThreadPool)>> = Mutex::new(None);
    let mut held = POOL.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, pool)) = held.filter(|&(owner, _)| owner == process::id()) {
        return Ok(pool);
    }
    let pool = ThreadPoolBuilder::new().thread_name(|index| format!("rastrum-{index}")).build();
    let pool =
        pool.map_err(|error| PyRuntimeError::new_err(format!("no thread started: {error}")))?;
    Ok(held.insert((process::id(), Box::leak(Box::new(pool)))).1)
}

/// Runs `job` on those threads without the GIL. The caller's current CUDA device stays as it is.
pub fn work<T: Send>(py: Python, job: impl FnOnce() -> rastrum::Result<T> + Send) -> PyResult<T> {
    let pool = threads(py)?;
    py.detach(|| pool.install(job)).or_raise()
}

/// The process in which a GPU was opened, or 0. Drivers do not survive a fork.
static GPU_PROCESS: AtomicU32 = AtomicU32::new(0);

pub fn note_gpu_use() {
    GPU_PROCESS.store(process::id(), Relaxed);
}

pub fn refuse_gpu_after_fork() -> PyResult<()> {
    if [0, process::id()].contains(&GPU_PROCESS.load(Relaxed)) {
        return Ok(());
    }
    Err(DeviceError::new_err(
        "this process was forked after its parent opened a GPU, so it cannot use one: start \
         workers with 'spawn', or pass backend='cpu'",
    ))
}

/// A value that only the process that made it may use or drop.
pub struct Unforked<T> {
    owner: u32,
    value: ManuallyDrop<T>,
}

impl<T> Unforked<T> {
    pub fn new(value: T) -> Self {
        Self { owner: process::id(), value: ManuallyDrop::new(value) }
    }

    pub fn get(&self) -> PyResult<&T> {
        (self.owner == process::id()).then_some(&*self.value).ok_or_else(|| {
            DeviceError::new_err(
                "this was made before the process forked, and only the parent can use it: make a \
                 Renderer in each worker, and start workers that use a GPU with 'spawn'",
            )
        })
    }
}

impl<T> Drop for Unforked<T> {
    fn drop(&mut self) {
        if self.owner == process::id() {
            // SAFETY: nothing uses the value after this.
            unsafe { ManuallyDrop::drop(&mut self.value) }
        }
    }
}
