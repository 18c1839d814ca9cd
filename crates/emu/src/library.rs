//! Compiles a kernel with the system's C++ compiler while the emulator runs, and loads it.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::sync::{LazyLock, Mutex, PoisonError};
use std::{env, fs, io};

use libloading::Library;
use rastrum_core::{Error, Result};
use rastrum_gpu::Cache;
use rastrum_kernels::{Edits, Kernel};

use crate::entries::Entry;
use crate::{cxx, fiber, memory, race, texture};

macro_rules! shim {
    ($($name:literal),+) => { [$(($name, include_str!(concat!("../shim/", $name)))),+] };
}
const SHIM: [(&str, &str); 8] = shim!(
    "arithmetic.h",
    "collectives.h",
    "cuda.h",
    "fiber.cpp",
    "fiber.h",
    "library.cpp",
    "memory.h",
    "texture.h"
);

/// The way into `kernel` with `edits`. What has been loaded stays so until the process ends.
pub fn entry(kernel: &'static Kernel, edits: &Edits) -> Result<&'static Entry> {
    type Loaded = HashMap<(&'static str, Edits), &'static Entry>;
    static LOADED: LazyLock<Mutex<Loaded>> = LazyLock::new(Mutex::default);
    let loaded = || LOADED.lock().unwrap_or_else(PoisonError::into_inner);
    let key = (kernel.name, edits.clone());
    if let Some(entry) = loaded().get(&key) {
        return Ok(entry);
    }
    let entry = Box::leak(Box::new(load(kernel, &build(kernel, edits)?)?));
    Ok(loaded().entry(key).or_insert(entry))
}

fn build(kernel: &Kernel, edits: &Edits) -> Result<Vec<u8>> {
    let sources = edits.apply(kernel, rastrum_gpu::sources()?).into_iter();
    let files: Vec<_> = (sources.map(|source| (source.path, cxx::add_poisoning(&source.text))))
        .chain(SHIM.map(|(name, text)| (name, text.to_owned())))
        .chain([("kernel.cpp", cxx::translation_unit(kernel))])
        .collect();
    let common = [cxx::FLAGS, &["-O1", "-fPIC"]].concat();
    let commands = [
        [&common, cxx::CHECKS, &["-c", "kernel.cpp"]].concat(),
        [&common[..], &["-shared", "library.cpp", "kernel.o", "-o", "kernel.so"]].concat(),
    ];
    let compiler = env::var_os("CXX").unwrap_or_else(|| "c++".into());
    let inputs = format!("{compiler:?} {} {commands:?} {files:?}", env::consts::ARCH);
    Cache::for_user().get_or_make(&inputs, || {
        let folder = tempfile::tempdir().map_err(no_room)?;
        for (path, text) in &files {
            let path = folder.path().join(path);
            path.parent().map_or(Ok(()), fs::create_dir_all).map_err(no_room)?;
            fs::write(path, text).map_err(no_room)?;
        }
        commands.iter().try_for_each(|arguments| compile(&compiler, arguments, folder.path()))?;
        fs::read(folder.path().join("kernel.so")).map_err(no_room)
    })
}

fn compile(compiler: &OsString, arguments: &[&str], folder: &Path) -> Result<()> {
    let output = Command::new(compiler).args(arguments).current_dir(folder).output();
    let output = output.map_err(|cause| {
        let name = compiler.display();
        Error::Device(format!("the emulator needs g++ or clang++ as `{name}`, or in CXX: {cause}"))
    })?;
    if output.status.success() {
        return Ok(());
    }
    // The chain of includes that leads to the user's file is ours, and no help to them.
    let log = String::from_utf8_lossy(&output.stderr);
    let is_chain = |line: &&str| {
        line.starts_with("In file included from ") || line.trim_start().starts_with("from ")
    };
    Err(Error::Compile(log.lines().filter(|line| !is_chain(line)).collect::<Vec<_>>().join("\n")))
}

fn load(kernel: &Kernel, bytes: &[u8]) -> Result<Entry> {
    let file = tempfile::NamedTempFile::new().map_err(no_room)?;
    fs::write(&file, bytes).map_err(no_room)?;
    let callbacks = [
        fiber::rastrum_emulator_wait as *const (),
        memory::rastrum_emulator_poison as _,
        texture::rastrum_emulator_sample as _,
        race::rastrum_emulator_race_winner as _,
    ];
    // SAFETY: the shim declares these names with these types, and the library is never closed.
    let entry = || unsafe {
        let library: &Library = Box::leak(Box::new(Library::new(file.path())?));
        library.get::<*mut [*const (); 4]>("rastrum_callbacks")?.write(callbacks);
        let name = kernel.name;
        let size = *library.get::<*const usize>(&format!("rastrum_params_size_{name}"))?;
        let enter = *library.get(format!("rastrum_enter_{name}"))?;
        Ok(Entry { name, enter, params_size: &*size })
    };
    entry().map_err(|error: libloading::Error| {
        let cause = std::error::Error::source(&error).map_or(String::new(), ToString::to_string);
        Error::Compile(format!("the {} stage did not load: {cause}", kernel.stage()))
    })
}

fn no_room(cause: io::Error) -> Error {
    Error::Write { path: env::temp_dir(), cause }
}
