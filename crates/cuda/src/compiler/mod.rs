//! From kernel sources to machine code.

mod cache;
mod nvrtc;

use std::path::PathBuf;
use std::{env, fs};

use rastrum_core::{Error, Result};
use rastrum_kernels::{Kernel, LAYOUTS_HEADER, Source};

use cache::Cache;
pub use nvrtc::Nvrtc;

/// Compiles kernels for one kind of GPU, through the cache.
pub(crate) struct Compiler {
    nvrtc: Nvrtc,
    cache: Cache,
    sources: Vec<Source>,
    /// A hash of the sources and the compiler's version.
    inputs: blake3::Hasher,
    compute_capability: u32,
}

impl Compiler {
    pub fn new(compute_capability: u32) -> Result<Self> {
        let (nvrtc, sources) = (Nvrtc::find()?, sources()?);
        let mut inputs = blake3::Hasher::new();
        inputs.update(format!("{:?} {sources:?}", nvrtc.version()).as_bytes());
        Ok(Self { nvrtc, cache: Cache::for_user(), sources, inputs, compute_capability })
    }

    pub fn cubin(&self, kernel: &Kernel) -> Result<Vec<u8>> {
        let options = nvrtc::options(kernel, self.compute_capability);
        let command = format!("{} {options:?}", kernel.path);
        let key = self.inputs.clone().update(command.as_bytes()).finalize();
        if let Some(cubin) = self.cache.get(&key) {
            return Ok(cubin);
        }
        let (cubin, _) = self.nvrtc.compile_with(&self.sources, kernel.path, &options)?;
        // Without a cache the next run compiles again, which is no reason to stop this one.
        self.cache.put(&key, &cubin).ok();
        Ok(cubin)
    }
}

/// The embedded sources, or those in `RASTRUM_KERNEL_DIR`: a copy of `kernels/` in which a change
/// can be tried without rebuilding.
fn sources() -> Result<Vec<Source>> {
    let mut sources = rastrum_kernels::sources();
    if let Some(folder) = env::var_os("RASTRUM_KERNEL_DIR").map(PathBuf::from) {
        for source in sources.iter_mut().filter(|source| source.path != LAYOUTS_HEADER) {
            let path = folder.join(source.path);
            source.text = fs::read_to_string(&path).map_err(|cause| Error::Read { path, cause })?;
        }
    }
    Ok(sources)
}
