//! The library's errors as Python's exceptions.

use pyo3::exceptions::{PyMemoryError, PyOSError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use rastrum::Error;

pyo3::create_exception!(
    rastrum,
    DeviceError,
    PyRuntimeError,
    "A back end is missing, cannot do what was asked, or has failed."
);

pub trait OrRaise<T> {
    fn or_raise(self) -> PyResult<T>;
}

impl<T> OrRaise<T> for rastrum::Result<T> {
    fn or_raise(self) -> PyResult<T> {
        self.map_err(exception)
    }
}

fn exception(error: Error) -> PyErr {
    let message = match &error {
        Error::Compile(log) => log.clone(),
        other => shortened(&other.to_string()),
    };
    match error {
        // Given its number, Python picks the subclass, such as FileNotFoundError.
        Error::Read { cause, .. } | Error::Write { cause, .. } => match cause.raw_os_error() {
            Some(number) => PyOSError::new_err((number, message)),
            None => std::io::Error::new(cause.kind(), message).into(),
        },
        Error::OutOfMemory { .. } | Error::Memory { .. } => PyMemoryError::new_err(message),
        Error::File { .. } | Error::Invalid(_) | Error::Limit { .. } | Error::Compile(_) => {
            PyValueError::new_err(message)
        }
        _ => DeviceError::new_err(message),
    }
}

/// A message may quote an argument of any length. Its start and its end name the cause.
fn shortened(message: &str) -> String {
    const KEPT_BYTES: usize = 600;
    if message.len() <= 2 * KEPT_BYTES {
        return message.into();
    }
    let start = &message[..message.floor_char_boundary(KEPT_BYTES)];
    format!("{start} … {}", &message[message.ceil_char_boundary(message.len() - KEPT_BYTES)..])
}
