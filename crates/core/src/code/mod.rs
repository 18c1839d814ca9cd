//! The user's own CUDA code: shaders and replaced stages. Only the CUDA back end compiles it.

mod experiment;
mod shader;
mod source;
mod uniforms;

pub use experiment::{Experiment, Stage};
pub use shader::{Effects, Shader};
pub use source::SourceFile;
pub use uniforms::MAX_UNIFORM_WORDS;

use crate::{BackendKind, Error, Result, Settings};

/// Fails if `settings` hold code that `backend` cannot run.
pub fn check_support(backend: BackendKind, settings: &Settings) -> Result<()> {
    if backend == BackendKind::Wgpu {
        crate::fixed_function::check_settings(settings)?;
    }
    let what = match settings {
        _ if backend == BackendKind::Cuda => return Ok(()),
        Settings { shader: Some(_), .. } => "shaders",
        Settings { experiment, .. } if !experiment.stages.is_empty() => "replaced stages",
        Settings { experiment, .. } if experiment.check => "checking stages",
        _ => return Ok(()),
    };
    let what = format!(
        "{what}: only the cuda back end does, on an NVIDIA GPU or under the command's --emulate"
    );
    Err(Error::Unsupported { backend, what })
}
