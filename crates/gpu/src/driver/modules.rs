//! The kernels that are loaded on a GPU.

use std::collections::HashMap;
use std::ffi::CString;
use std::ptr;

use cudarc::driver::sys;
use rastrum_core::{Error, Result};
use rastrum_kernels::{Edits, Kernel};
use rayon::prelude::*;

use super::status::check;
use crate::compiler::Compiler;

const MAX_EDITED: usize = 128;

/// A loaded kernel.
pub(super) struct Module {
    module: sys::CUmodule,
    pub function: sys::CUfunction,
    pub blocks_per_multiprocessor: u32,
}

/// Loads each kernel when it is first needed. The caller binds the context.
pub(super) struct Modules {
    compiler: Compiler,
    loaded: HashMap<(&'static str, Edits), Module>,
}

impl Modules {
    pub fn new(compiler: Compiler) -> Self {
        Self { compiler, loaded: HashMap::new() }
    }

    /// The unedited `kernel`, which this loads if need be.
    pub fn built_in(&mut self, kernel: &'static Kernel) -> Result<&Module> {
        let none = Edits::default();
        self.load([(kernel, &none)].into_iter())?;
        Ok(&self.loaded[&(kernel.name, none)])
    }

    /// Loads `kernels`, compiling side by side those that need it.
    pub fn load<'a>(
        &mut self,
        kernels: impl Iterator<Item = (&'static Kernel, &'a Edits)>,
    ) -> Result<()> {
        let mut missing: Vec<_> =
            kernels.filter(|(kernel, edits)| self.find(kernel, edits).is_none()).collect();
        missing.sort_by_key(|(kernel, _)| kernel.name);
        missing.dedup();
        let compiler = &self.compiler;
        let images: Vec<_> =
            missing.par_iter().map(|(kernel, edits)| compiler.image(kernel, edits)).collect();
        for ((kernel, edits), image) in missing.into_iter().zip(images) {
            self.loaded.insert((kernel.name, edits.clone()), Module::load(kernel, &image?)?);
        }
        Ok(())
    }

    /// Unloads the edited kernels if many have gathered, as they do when a file is saved all day.
    /// `before` must wait for and let go of whatever launches them.
    pub fn prune(&mut self, before: impl FnOnce() -> Result<()>) -> Result<()> {
        if self.loaded.keys().filter(|(_, edits)| !edits.is_empty()).count() > MAX_EDITED {
            before()?;
            self.loaded.retain(|(_, edits), _| edits.is_empty());
        }
        Ok(())
    }

    pub fn find(&self, kernel: &Kernel, edits: &Edits) -> Option<&Module> {
        self.loaded.get(&(kernel.name, edits.clone()))
    }
}

impl Module {
    fn load(kernel: &Kernel, image: &[u8]) -> Result<Self> {
        let action = format!("load the kernel {}", kernel.name);
        let name = CString::new(kernel.name).expect("an identifier has no zero byte");
        let (mut module, mut blocks) = (ptr::null_mut(), 0);
        // SAFETY: NVRTC made the image, and every pointer is valid for its call.
        unsafe {
            check(sys::cuModuleLoadData(&mut module, image.as_ptr().cast()), &action)?;
            let mut loaded =
                Self { module, function: ptr::null_mut(), blocks_per_multiprocessor: 1 };
            match sys::cuModuleGetFunction(&mut loaded.function, module, name.as_ptr()) {
                sys::CUresult::CUDA_ERROR_NOT_FOUND => return Err(no_entry(kernel)),
                status => check(status, &action)?,
            }
            let occupancy = sys::cuOccupancyMaxActiveBlocksPerMultiprocessor;
            check(occupancy(&mut blocks, loaded.function, kernel.threads as i32, 0), &action)?;
            loaded.blocks_per_multiprocessor = blocks.max(1) as u32;
            Ok(loaded)
        }
    }
}

fn no_entry(kernel: &Kernel) -> Error {
    let stage = kernel.stage();
    Error::Compile(format!(
        "the {stage} stage defines no `extern \"C\" __global__ void KERNEL_NAME`"
    ))
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: the module is loaded, and every run has been waited for.
        unsafe { sys::cuModuleUnload(self.module) };
    }
}
