//! Stops a user's kernel that never ends, or that follows a wild pointer.

use std::cell::Cell;
use std::time::{Duration, Instant};

thread_local! {
    static DEADLINE: Cell<Option<Instant>> = const { Cell::new(None) };
}

/// Gives the block that this thread runs next that much time.
pub(crate) fn set(limit: Duration) {
    DEADLINE.set(Instant::now().checked_add(limit));
}

pub(crate) extern "C" fn is_overdue() -> bool {
    DEADLINE.get().is_some_and(|deadline| Instant::now() > deadline)
}

/// Makes the process print an error and exit with code 2 where a kernel would crash it. The
/// emulator checks each `Span`, but cannot check a raw pointer.
pub fn exit_on_fault() {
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
