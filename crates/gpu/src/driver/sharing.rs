//! A window's memory, imported from Vulkan.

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

// SAFETY: the handle may be used from any thread that has bound its context.
unsafe impl Send for Imported {}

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
