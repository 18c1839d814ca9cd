//! Stops a user's kernel that never ends, or that follows a wild pointer.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex, MutexGuard, Once, PoisonError};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

type Running = HashMap<ThreadId, (Instant, Duration)>;

/// When each thread started its block, and how long that may take.
fn running() -> MutexGuard<'static, Running> {
    static RUNNING: LazyLock<Mutex<Running>> = LazyLock::new(Mutex::default);
    RUNNING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `block` where the watch of [`exit_on_fault`] can see it.
pub(crate) fn watched<T>(limit: Duration, block: impl FnOnce() -> T) -> T {
    running().insert(thread::current().id(), (Instant::now(), limit));
    let result = block();
    running().remove(&thread::current().id());
    result
}

fn watch() {
    loop {
        thread::sleep(Duration::from_millis(100));
        if let Some((_, limit)) = running().values().find(|(start, limit)| start.elapsed() > *limit)
        {
            let seconds = limit.as_secs_f64();
            eprintln!("error: an emulated block was still running after {seconds} s, the time-out");
            std::process::exit(2);
        }
    }
}

/// Makes the process print an error and exit with code 2 where a kernel would hang or crash it.
/// The emulator checks each `Span`, but cannot check a raw pointer or interrupt a loop.
pub fn exit_on_fault() {
    static WATCH: Once = Once::new();
    WATCH.call_once(|| drop(thread::spawn(watch)));
    #[cfg(unix)]
    // SAFETY: the handler calls only what is safe in one. It runs on the spare stack that Rust
    // gives each thread, as a fiber's own may be what overflowed.
    unsafe {
        extern "C" fn report(_: libc::c_int) {
            const MESSAGE: &[u8] =
                b"error: an emulated kernel used a bad address, divided by zero or trapped\n";
            // SAFETY: the message is that long.
            unsafe {
                libc::write(2, MESSAGE.as_ptr().cast(), MESSAGE.len());
                libc::_exit(2);
            }
        }
        let mut action: libc::sigaction = std::mem::zeroed();
        (action.sa_sigaction, action.sa_flags) = (report as *const () as usize, libc::SA_ONSTACK);
        for signal in [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL] {
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
    }
}
