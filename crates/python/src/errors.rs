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
    let message = error.to_string();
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
