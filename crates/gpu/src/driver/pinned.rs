//! Pinned host memory.

use std::sync::Arc;

use cudarc::driver::{CudaContext, sys};
use rastrum_core::Result;

use super::Gpu;
use super::status::check;

/// Host memory that the GPU copies to without staging.
pub(super) struct Pinned {
    start: *mut u8,
    length: usize,
    context: Arc<CudaContext>,
}

// SAFETY: it owns its memory, as a `Vec` does.
unsafe impl Send for Pinned {}

impl Gpu {
    /// `flags` are those of `cuMemHostAlloc`.
    pub(super) fn pin(&self, length: usize, flags: u32) -> Result<Pinned> {
        let (_state, mut start) = (self.lock()?, std::ptr::null_mut());
        // SAFETY: the pointer is valid, and what it then points to has `length` bytes.
        unsafe {
            check(sys::cuMemHostAlloc(&mut start, length, flags), "pin host memory")?;
            start.cast::<u8>().write_bytes(0, length);
        }
        Ok(Pinned { start: start.cast(), length, context: self.stream.context().clone() })
    }
}

impl AsMut<[u8]> for Pinned {
    fn as_mut(&mut self) -> &mut [u8] {
        // SAFETY: the bytes are initialised, and owned until `drop`.
        unsafe { std::slice::from_raw_parts_mut(self.start, self.length) }
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        if !Gpu::is_lost() && self.context.bind_to_thread().is_ok() {
            // SAFETY: every copy to it was waited for.
            unsafe { sys::cuMemFreeHost(self.start.cast()) };
        }
    }
}
