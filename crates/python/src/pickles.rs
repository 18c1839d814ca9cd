//! Scenes and meshes as the bytes of a pickle. Only the release that wrote them reads them.
//!
//! A checksum follows the content, because nothing checks the indices in an animation again.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

const VERSION: &str = env!("CARGO_PKG_VERSION");

pub fn to_bytes(value: &impl Serialize) -> PyResult<Vec<u8>> {
    let mut bytes = postcard::to_stdvec(&(VERSION, value)).map_err(broken)?;
    let checksum = blake3::hash(&bytes);
    bytes.extend(checksum.as_bytes());
    Ok(bytes)
}

pub fn from_bytes<T: DeserializeOwned>(bytes: &[u8]) -> PyResult<T> {
    match postcard::take_from_bytes::<&str>(bytes).map_err(broken)? {
        (VERSION, rest) if is_whole(bytes) => postcard::from_bytes(rest).map_err(broken),
        (VERSION, _) => Err(broken("its checksum does not match")),
        (other, _) => Err(PyValueError::new_err(format!(
            "Rastrum {other} made this pickle, and {VERSION} reads only its own"
        ))),
    }
}

fn is_whole(bytes: &[u8]) -> bool {
    bytes.split_last_chunk().is_some_and(|(content, sum)| blake3::hash(content).as_bytes() == sum)
}

fn broken(error: impl std::fmt::Display) -> PyErr {
    PyValueError::new_err(format!("the pickle is broken: {error}"))
}
