//! The kernels that are loaded on a GPU.

use std::collections::HashMap;
use std::ffi::CString;
use std::ptr;

use cudarc::driver::sys;
use rastrum_core::Result;
use rastrum_kernels::Kernel;
use rayon::prelude::*;

use super::status::check;
use crate::compiler::Compiler;

/// A loaded kernel.
pub(super) struct Module {
    module: sys::CUmodule,
    pub function: sys::CUfunction,
    pub blocks_per_multiprocessor: u32,
}

/// Loads each kernel when it is first needed. The caller binds the context.
pub(super) struct Modules {
    compiler: Compiler,
    loaded: HashMap<&'static str, Module>,
}

impl Modules {
    pub fn new(compiler: Compiler) -> Self {
        Self { compiler, loaded: HashMap::new() }
    }

    /// Loads `kernels`, compiling side by side those that need it.
    pub fn load(&mut self, kernels: impl Iterator<Item = &'static Kernel>) -> Result<()> {
        let mut missing: Vec<_> =
            kernels.filter(|kernel| !self.loaded.contains_key(kernel.name)).collect();
        missing.sort_by_key(|kernel| kernel.name);
        missing.dedup();
        let compiler = &self.compiler;
        let cubins: Vec<_> =
            missing.par_iter().map(|kernel| compiler.cubin(kernel)).collect::<Result<_>>()?;
        for (kernel, cubin) in missing.into_iter().zip(cubins) {
            self.loaded.insert(kernel.name, Module::load(kernel, &cubin)?);
        }
        Ok(())
    }

    /// A kernel that has been loaded.
    pub fn get(&self, kernel: &Kernel) -> &Module {
        &self.loaded[kernel.name]
    }
}

impl Module {
    fn load(kernel: &Kernel, cubin: &[u8]) -> Result<Self> {
        let action = format!("load the kernel {}", kernel.name);
        let name = CString::new(kernel.name).expect("an identifier has no zero byte");
        let (mut module, mut blocks) = (ptr::null_mut(), 0);
        // SAFETY: NVRTC made the cubin, and every pointer is valid for its call.
        unsafe {
            check(sys::cuModuleLoadData(&mut module, cubin.as_ptr().cast()), &action)?;
            let mut loaded =
                Self { module, function: ptr::null_mut(), blocks_per_multiprocessor: 1 };
            check(sys::cuModuleGetFunction(&mut loaded.function, module, name.as_ptr()), &action)?;
            let occupancy = sys::cuOccupancyMaxActiveBlocksPerMultiprocessor;
            check(occupancy(&mut blocks, loaded.function, kernel.threads as i32, 0), &action)?;
            loaded.blocks_per_multiprocessor = blocks.max(1) as u32;
            Ok(loaded)
        }
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: the module is loaded, and every run has been waited for.
        unsafe { sys::cuModuleUnload(self.module) };
    }
}
