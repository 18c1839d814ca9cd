//! Ctrl-C and SIGTERM, for commands that have something to tidy up.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

use rastrum::{Error, Result};
use signal_hook::consts::{SIGINT, SIGTERM};

/// Once one has been made, the signals no longer end the process by themselves.
pub struct Interrupt(Arc<AtomicUsize>);

impl Interrupt {
    pub fn watch() -> Result<Self> {
        let latest = Arc::new(AtomicUsize::new(0));
        for number in [SIGINT, SIGTERM] {
            signal_hook::flag::register_usize(number, latest.clone(), number as usize)
                .map_err(|cause| Error::Device(format!("cannot watch for Ctrl-C: {cause}")))?;
        }
        Ok(Self(latest))
    }

    /// The number of a signal that has come.
    pub fn signal(&self) -> Option<u8> {
        Some(self.0.load(Relaxed) as u8).filter(|&number| number > 0)
    }

    /// Lets a signal end the process as it would have, once `tidy` has run.
    pub fn end_after(self, tidy: impl Fn() + Send + 'static) {
        thread::spawn(move || {
            loop {
                thread::sleep(Duration::from_millis(20));
                if let Some(number) = self.signal() {
                    tidy();
                    _ = signal_hook::low_level::emulate_default_handler(number.into());
                }
            }
        });
    }
}
