//! Memory that a window can get at: imported from Vulkan, or pinned on the host.

use std::sync::Arc;

use cudarc::driver::{CudaContext, sys};
use rastrum_core::inspect::SharedMemory;
use rastrum_core::{Error, Result};

use super::Gpu;
use super::status::{check, failure};

/// Another API's memory, mapped at `address`.
pub struct Imported {
    /// Where kernels reach it.
    pub address: u64,
    /// Its length.
    pub bytes: u64,
    handle: sys::CUexternalMemory,
    context: Arc<CudaContext>,
}

/// Host memory that the GPU copies to without staging.
pub(crate) struct Pinned {
    start: *mut u8,
    length: usize,
    context: Arc<CudaContext>,
}

// SAFETY: the handle may be used from any thread that has bound its context.
unsafe impl Send for Imported {}
// SAFETY: it owns its memory, as a `Vec` does.
unsafe impl Send for Pinned {}

impl Gpu {
    /// Maps another API's memory.
    pub fn import(&self, memory: SharedMemory) -> Result<Imported> {
        let (_state, context) = (self.lock()?, self.stream.context().clone());
        let uuid = context.uuid().map_err(|error| failure(error, "identify the GPU"))?;
        if uuid.bytes.map(|byte| byte as u8) != memory.device_uuid {
            return Err(Error::Device("CUDA and the window are on different devices".into()));
        }
        let bytes = memory.bytes;
        let mut imported = Imported { address: 0, bytes, handle: import_file(memory)?, context };
        let whole = sys::CUDA_EXTERNAL_MEMORY_BUFFER_DESC {
            offset: 0,
            size: bytes,
            flags: 0,
            reserved: [0; 16],
        };
        // SAFETY: the handle is live, and the range is its whole allocation.
        let status = unsafe {
            sys::cuExternalMemoryGetMappedBuffer(&mut imported.address, imported.handle, &whole)
        };
        check(status, "map Vulkan's memory").map(|()| imported)
    }

    pub(crate) fn pin(&self, length: usize) -> Result<Pinned> {
        self.pin_with(length, 0)
    }

    /// `flags` are those of `cuMemHostAlloc`.
    pub(super) fn pin_with(&self, length: usize, flags: u32) -> Result<Pinned> {
        let (_state, mut start) = (self.lock()?, std::ptr::null_mut());
        // SAFETY: the pointer is valid, and what it then points to has `length` bytes.
        unsafe {
            check(sys::cuMemHostAlloc(&mut start, length, flags), "pin host memory")?;
            start.cast::<u8>().write_bytes(0, length);
        }
        Ok(Pinned { start: start.cast(), length, context: self.stream.context().clone() })
    }
}

#[cfg(unix)]
fn import_file(memory: SharedMemory) -> Result<sys::CUexternalMemory> {
    use std::os::fd::AsRawFd;
    let description = sys::CUDA_EXTERNAL_MEMORY_HANDLE_DESC {
        type_: sys::CUexternalMemoryHandleType::CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD,
        handle: sys::CUDA_EXTERNAL_MEMORY_HANDLE_DESC_st__bindgen_ty_1 {
            fd: memory.file.as_raw_fd(),
        },
        size: memory.bytes,
        flags: sys::CUDA_EXTERNAL_MEMORY_DEDICATED,
        reserved: [0; 16],
    };
    let mut handle = std::ptr::null_mut();
    // SAFETY: both pointers are valid, and the driver checks the descriptor.
    let status = unsafe { sys::cuImportExternalMemory(&mut handle, &description) };
    check(status, "import Vulkan's memory")?;
    // The driver now owns the descriptor.
    std::mem::forget(memory.file);
    Ok(handle)
}

#[cfg(not(unix))]
fn import_file(_: SharedMemory) -> Result<sys::CUexternalMemory> {
    Err(Error::Device("memory is shared only on Linux".into()))
}

impl AsMut<[u8]> for Pinned {
    fn as_mut(&mut self) -> &mut [u8] {
        // SAFETY: the bytes are initialised, and owned until `drop`.
        unsafe { std::slice::from_raw_parts_mut(self.start, self.length) }
    }
}

impl Drop for Imported {
    fn drop(&mut self) {
        if !Gpu::is_lost() && self.context.bind_to_thread().is_ok() {
            // SAFETY: every launch that wrote to it was waited for. An address of 0 is ignored.
            unsafe {
                sys::cuMemFree_v2(self.address);
                sys::cuDestroyExternalMemory(self.handle);
            }
        }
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
