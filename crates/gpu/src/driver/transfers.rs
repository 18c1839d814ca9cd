//! Each kind of host memory, and copies on streams of their own, so that two can run at once.

use std::sync::Arc;

use cudarc::driver::{CudaStream, DriverError, result, sys};
use rastrum_core::Result;

use super::Gpu;
use super::status::failure;

/// A kind of host memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HostMemory {
    /// From the allocator. The driver copies it through a pinned buffer of its own.
    Pageable,
    /// Locked in place, so that the GPU's copy engines reach it.
    Pinned,
    /// Pinned for every context.
    Portable,
    /// Pinned, and not cached by the host.
    WriteCombined,
    /// Pinned, and read and written by a kernel, with no copy engine.
    Mapped,
}

impl HostMemory {
    /// Every kind.
    pub const ALL: [Self; 5] =
        [Self::Pageable, Self::Pinned, Self::Portable, Self::WriteCombined, Self::Mapped];

    /// Its name in results.
    pub fn name(self) -> &'static str {
        ["pageable", "pinned", "portable", "write-combined", "mapped"][self as usize]
    }
}

/// A stream for one thread's copies. Each is waited for, and addresses must be in bounds.
pub struct CopyStream(Arc<CudaStream>);

impl Gpu {
    /// `length` bytes of `kind`, whose pages have all been touched.
    pub fn host_memory(&self, kind: HostMemory, length: usize) -> Result<Box<dyn AsMut<[u8]>>> {
        let flags = match kind {
            HostMemory::Pageable => return Ok(Box::new(vec![1; length])),
            HostMemory::Pinned => 0,
            HostMemory::Portable => sys::CU_MEMHOSTALLOC_PORTABLE,
            HostMemory::WriteCombined => sys::CU_MEMHOSTALLOC_WRITECOMBINED,
            HostMemory::Mapped => sys::CU_MEMHOSTALLOC_DEVICEMAP,
        };
        Ok(Box::new(self.pin(length, flags)?))
    }

    /// A new stream for copies.
    pub fn copy_stream(&self) -> Result<CopyStream> {
        let stream = self.stream.context().new_stream();
        stream.map(CopyStream).map_err(|error| failure(error, "make a stream"))
    }
}

impl CopyStream {
    /// Copies `bytes` to `address`.
    pub fn upload(&self, address: u64, bytes: &[u8]) -> Result<()> {
        // SAFETY: the copy is waited for while `bytes` is borrowed.
        self.wait_for(|| unsafe { result::memcpy_htod_async(address, bytes, self.0.cu_stream()) })
    }

    /// Fills `bytes` from `address`.
    pub fn download(&self, address: u64, bytes: &mut [u8]) -> Result<()> {
        // SAFETY: as above.
        self.wait_for(|| unsafe { result::memcpy_dtoh_async(bytes, address, self.0.cu_stream()) })
    }

    fn wait_for(&self, copy: impl FnOnce() -> Result<(), DriverError>) -> Result<()> {
        let copied = self.0.context().bind_to_thread().and_then(|()| copy());
        copied.and_then(|()| self.0.synchronize()).map_err(|error| failure(error, "copy"))
    }
}
