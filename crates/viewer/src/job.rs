//! Work in the background.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use rastrum_core::{Error, Result};

/// Tells the window that a job has ended.
pub type Waker = Arc<dyn Fn() + Send + Sync>;

/// Dropping a job abandons its result.
pub struct Job<T> {
    result: Receiver<Result<T>>,
    pub started: Instant,
}

impl<T: Send + 'static> Job<T> {
    pub fn start(wake: &Waker, work: impl FnOnce() -> Result<T> + Send + 'static) -> Self {
        let ((sender, result), wake) = (mpsc::channel(), wake.clone());
        std::thread::spawn(move || {
            let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
            drop(outcome.map(|outcome| sender.send(outcome)));
            drop(sender);
            wake();
        });
        Self { result, started: Instant::now() }
    }

    /// Empties `slot` and returns the result, if its job ends within `patience`.
    pub fn finish(slot: &mut Option<Self>, patience: Duration) -> Option<Result<T>> {
        let result = match slot.as_ref()?.result.recv_timeout(patience) {
            Ok(result) => result,
            Err(RecvTimeoutError::Timeout) => return None,
            Err(RecvTimeoutError::Disconnected) => {
                Err(Error::Device("an internal error stopped the work".into()))
            }
        };
        *slot = None;
        Some(result)
    }
}
