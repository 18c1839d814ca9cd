//! What this machine has of CUDA.

use std::path::PathBuf;

use pyo3::prelude::*;
use rastrum::unstable::{Gpu, Nvrtc};

/// Whether there is a GPU that is meant for this process, even one that does not work.
#[pyfunction]
pub fn has_gpu() -> bool {
    Gpu::is_present()
}

#[pyfunction]
pub fn add_nvrtc_folders(folders: Vec<PathBuf>) {
    Nvrtc::also_search(folders);
}
