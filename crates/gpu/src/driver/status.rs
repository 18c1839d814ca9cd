//! The driver's status codes as errors, and the loss of the GPU to a kernel.

use std::sync::OnceLock;

use cudarc::driver::DriverError;
use cudarc::driver::sys::CUresult::{self, *};
use rastrum_core::{Error, Result};

/// Why CUDA became unusable. The driver shares its state among all renderers of a process, and
/// many of its calls would wait for a hung kernel for ever, so none is made after this is set.
static LOST: OnceLock<String> = OnceLock::new();

/// The size of a request that the driver made for itself is not known.
const UNKNOWN_BYTES: u64 = 1 << 20;

/// Fails with "CUDA could not `action`" unless `status` is success.
pub(crate) fn check(status: CUresult, action: &str) -> Result<()> {
    status.result().map_err(|error| failure(error, action))
}

/// Like `check`, for a call that takes `bytes` of memory.
pub(super) fn check_taking(status: CUresult, action: &str, bytes: u64) -> Result<()> {
    match status {
        CUDA_ERROR_OUT_OF_MEMORY => Err(Error::OutOfMemory { bytes }),
        status => check(status, action),
    }
}

pub(crate) fn failure(error: DriverError, action: &str) -> Error {
    match error.0 {
        CUDA_ERROR_OUT_OF_MEMORY => Error::OutOfMemory { bytes: UNKNOWN_BYTES },
        CUDA_ERROR_ILLEGAL_ADDRESS
        | CUDA_ERROR_LAUNCH_TIMEOUT
        | CUDA_ERROR_ASSERT
        | CUDA_ERROR_HARDWARE_STACK_ERROR
        | CUDA_ERROR_ILLEGAL_INSTRUCTION
        | CUDA_ERROR_MISALIGNED_ADDRESS
        | CUDA_ERROR_INVALID_ADDRESS_SPACE
        | CUDA_ERROR_INVALID_PC
        | CUDA_ERROR_LAUNCH_FAILED => lose(format!("a kernel faulted: {}", describe(error))),
        _ => Error::Device(format!("CUDA could not {action}: {}", describe(error))),
    }
}

/// Gives CUDA up for good. The first cause is the one that every later error names.
pub(super) fn lose(cause: String) -> Error {
    Error::DeviceLost(LOST.get_or_init(|| cause).clone())
}

pub(super) fn still_usable() -> Result<()> {
    LOST.get().map_or(Ok(()), |cause| Err(Error::DeviceLost(cause.clone())))
}

pub(super) fn describe(error: DriverError) -> String {
    match error.error_string() {
        Ok(text) => format!("{} ({:?})", text.to_string_lossy(), error.0),
        Err(_) => format!("{:?}", error.0),
    }
}
