//! Runs kernels that a crate's build script has compiled for the CPU. There a block is a loop, as
//! `common/each_thread.cuh` makes it.

use std::ffi::{CStr, c_char};
use std::path::{Path, PathBuf};
use std::{fs, io};

use rayon::prelude::*;

use crate::Kernel;

/// Runs one block of a kernel, given the bytes of its parameter.
pub type Entry = unsafe extern "C" fn(*const u8, u32);

/// The kernels that one crate has compiled, by name.
pub struct Entries(pub &'static [(&'static str, Entry)]);

impl Entries {
    /// Runs `blocks` blocks of `kernel`, on the threads of the current rayon pool.
    ///
    /// # Safety
    /// `params` must be the kernel's own, and point to live memory that nothing else is using.
    pub unsafe fn run(&self, kernel: &Kernel, blocks: u32, params: &[u8]) {
        let found = self.0.iter().find(|entry| entry.0 == kernel.name);
        let enter = found.expect("the kernel was compiled for the host").1;
        // SAFETY: the caller vouches for the parameters, and blocks share memory only through atomics.
        (0..blocks).into_par_iter().for_each(|block| unsafe { enter(params.as_ptr(), block) });
    }
}

/// For a build script: writes to `out` a C++ file for each kernel in `folder`, which starts with the
/// header `shim`, and `entries.rs`, which is their [`Entries`]. Returns the C++ files.
pub fn write_units(out: &Path, folder: &str, shim: &str) -> io::Result<Vec<PathBuf>> {
    let (mut units, mut functions, mut entries) = (Vec::new(), String::new(), String::new());
    for Kernel { name, path, defines, .. } in crate::KERNELS {
        if !path.starts_with(folder) {
            continue;
        }
        let (unit, function) = (out.join(format!("{name}.cpp")), format!("rastrum_host_{name}"));
        let defines = defines.iter().map(|it| format!("#define {}\n", it.replacen('=', " ", 1)));
        let text = format!(
            "#define KERNEL_NAME {function}\n{}#include \"{shim}\"\n\
             namespace {{\n#include \"{path}\"\n}}\n",
            String::from_iter(defines)
        );
        fs::write(&unit, text)?;
        units.push(unit);
        functions += &format!("fn {function}(params: *const u8, block: u32);");
        entries += &format!("({name:?}, {function}),");
    }
    let table = format!(
        "{{ unsafe extern \"C\" {{ {functions} }} rastrum_kernels::host::Entries(&[{entries}]) }}"
    );
    fs::write(out.join("entries.rs"), table).map(|()| units)
}

/// Code on the host was about to reach outside an array. This cannot unwind, and so aborts.
#[unsafe(no_mangle)]
unsafe extern "C" fn rastrum_host_fail(condition: *const c_char, file: *const c_char, line: u32) {
    // SAFETY: both are string literals.
    let [condition, file] = [condition, file].map(|text| unsafe { CStr::from_ptr(text) });
    panic!("{file:?}, line {line}: {condition:?} does not hold");
}
