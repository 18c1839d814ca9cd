//! Scenes and meshes as the bytes of a pickle. Only the release that wrote them reads them.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

const VERSION: &str = env!("CARGO_PKG_VERSION");

pub fn to_bytes(value: &impl Serialize) -> PyResult<Vec<u8>> {
    postcard::to_stdvec(&(VERSION, value)).map_err(broken)
}

pub fn from_bytes<T: DeserializeOwned>(bytes: &[u8]) -> PyResult<T> {
    match postcard::take_from_bytes::<&str>(bytes).map_err(broken)? {
        (VERSION, rest) => postcard::from_bytes(rest).map_err(broken),
        (other, _) => Err(PyValueError::new_err(format!(
            "Rastrum {other} made this pickle, and {VERSION} reads only its own"
        ))),
    }
}

fn broken(error: postcard::Error) -> PyErr {
    PyValueError::new_err(format!("the pickle is broken: {error}"))
}
