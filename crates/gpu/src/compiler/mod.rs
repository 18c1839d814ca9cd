//! From kernel sources to what a driver loads.

mod cache;
mod nvrtc;

use std::path::PathBuf;
use std::sync::OnceLock;
use std::{env, fs};

use rastrum_core::{Error, Result};
use rastrum_kernels::{Edits, GENERATED_HEADERS, Kernel, Source, ptx};

pub use cache::Cache;
pub use nvrtc::{Nvrtc, Target};

/// Provides kernels for one kind of GPU: the PTX that ships, or else NVRTC's work through a cache.
pub(crate) struct Compiler {
    nvrtc: OnceLock<Nvrtc>,
    cache: Cache,
    sources: Vec<Source>,
    compute_capability: u32,
    /// The compute capability of the shipped PTX to use, unless it is of other sources.
    shipped: Option<u32>,
}

impl Compiler {
    /// `driver` is the major and minor CUDA version of the driver.
    pub fn new(compute_capability: u32, driver: (u32, u32)) -> Result<Self> {
        let oldest = env::var_os("RASTRUM_OLDEST_PTX").map(|_| ptx::TARGETS[0]);
        let newest = ptx::TARGETS.into_iter().rfind(|&target| target <= compute_capability);
        let sources = sources()?;
        let is_current =
            driver >= ptx::CUDA_VERSION && kernel_folder().is_none() && ptx::is_current(&sources);
        let (nvrtc, shipped) = (OnceLock::new(), oldest.or(newest).filter(|_| is_current));
        let compiler =
            Self { nvrtc, cache: Cache::for_user(), sources, compute_capability, shipped };
        if shipped.is_none()
            && let Err(Error::Unavailable { backend, reason }) = compiler.nvrtc()
        {
            let (major, minor) = ptx::CUDA_VERSION;
            let reason = format!(
                "changed kernels, and drivers before CUDA {major}.{minor}, need NVRTC; {reason}"
            );
            return Err(Error::Unavailable { backend, reason });
        }
        Ok(compiler)
    }

    /// The compute capability whose instructions every kernel may use.
    pub fn least_target(&self) -> u32 {
        self.shipped.unwrap_or(self.compute_capability)
    }

    /// A cubin, or PTX that ends in a zero byte.
    pub fn image(&self, kernel: &Kernel, edits: &Edits) -> Result<Vec<u8>> {
        let shipped = self.shipped.filter(|_| edits.is_empty());
        if let Some(text) = shipped.and_then(|target| ptx::shipped(kernel, target)) {
            return Ok([text, vec![0]].concat());
        }
        let (nvrtc, sources) = (self.nvrtc()?, edits.apply(kernel, self.sources.clone()));
        let target = nvrtc.target_for(self.compute_capability);
        let inputs = format!("{:?} {:?} {sources:?}", nvrtc.version(), target.options(kernel));
        let compile = || nvrtc.compile(kernel, &sources, target);
        let mut image = self.cache.get_or_make(&(inputs + kernel.path), compile)?;
        image.extend(matches!(target, Target::Ptx(_)).then_some(0));
        Ok(image)
    }

    fn nvrtc(&self) -> Result<&Nvrtc> {
        match self.nvrtc.get() {
            Some(nvrtc) => Ok(nvrtc),
            None => Nvrtc::find().map(|nvrtc| self.nvrtc.get_or_init(|| nvrtc)),
        }
    }
}

fn kernel_folder() -> Option<PathBuf> {
    env::var_os("RASTRUM_KERNEL_DIR").map(PathBuf::from)
}

/// The embedded sources, or those in `RASTRUM_KERNEL_DIR`: a copy of `kernels/` in which a change
/// can be tried without rebuilding.
pub fn sources() -> Result<Vec<Source>> {
    let mut sources = rastrum_kernels::sources();
    let Some(folder) = kernel_folder() else { return Ok(sources) };
    let is_generated = |source: &Source| GENERATED_HEADERS.contains(&source.path);
    for source in sources.iter_mut().filter(|source| !is_generated(source)) {
        let path = folder.join(source.path);
        source.text = fs::read_to_string(&path).map_err(|cause| Error::Read { path, cause })?;
    }
    Ok(sources)
}
