//! The driver's status codes as errors.

use cudarc::driver::DriverError;
use cudarc::driver::sys::CUresult;
use rastrum_core::{Error, Result};

/// Fails with "CUDA could not `action`" unless `status` is success.
pub(crate) fn check(status: CUresult, action: &str) -> Result<()> {
    status.result().map_err(|error| failure(error, action))
}

pub(crate) fn failure(error: DriverError, action: &str) -> Error {
    Error::Device(format!("CUDA could not {action}: {}", describe(error)))
}

pub(super) fn describe(error: DriverError) -> String {
    match error.error_string() {
        Ok(text) => format!("{} ({:?})", text.to_string_lossy(), error.0),
        Err(_) => format!("{:?}", error.0),
    }
}
