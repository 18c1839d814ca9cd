//! Finds the driver's library, passing over the stubs that CUDA toolkits hold for linking.
//!
//! cudarc cannot be told which library to use. It asks the system for `libcuda.so`, which is the
//! stubs' name, while programs are meant to load `libcuda.so.1`. Where the two differ, an empty
//! library of the first name that depends on the driver is loaded before cudarc asks.

use std::ffi::c_int;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{env, mem};

use libloading::Library;

const LINKING_NAME: &str = "libcuda.so";
const NAME: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };
/// Where distributions, WSL, container runtimes and NixOS put the driver.
const USUAL_FOLDERS: [&str; 7] = [
    "/usr/lib/x86_64-linux-gnu",
    "/usr/lib/aarch64-linux-gnu",
    "/usr/lib64",
    "/usr/lib",
    "/usr/lib/wsl/lib",
    "/usr/local/nvidia/lib64",
    "/run/opengl-driver/lib",
];

type GetVersion = unsafe extern "C" fn(*mut c_int) -> c_int;

/// The driver's CUDA version, or why there is no driver. cudarc may be called only after this has
/// succeeded, as it panics without a library.
pub(crate) fn load() -> Result<i32, String> {
    static LOADED: OnceLock<Result<i32, String>> = OnceLock::new();
    LOADED.get_or_init(find).clone()
}

fn find() -> Result<i32, String> {
    let mut stub = None;
    for path in candidates() {
        let Some((library, get_version)) = open(&path) else { continue };
        let mut version = 0;
        // SAFETY: the pointer is valid. Only a stub fails this call.
        if unsafe { get_version(&mut version) } != 0 {
            stub = Some("libcuda is only a CUDA toolkit's stub");
            continue;
        }
        mem::forget(library);
        return point_cudarc_at(&path, get_version).map(|()| version).map_err(|cause| {
            format!(
                "another {LINKING_NAME} hides the driver ({cause}): take it off the library path"
            )
        });
    }
    let cause = stub.unwrap_or("libcuda is missing");
    Err(format!("no NVIDIA driver was found ({cause}): install one, or give a container the GPU"))
}

/// Images for building often link a stub to the driver's own name, so the system's choice may not do.
fn candidates() -> Vec<PathBuf> {
    let library_path = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let folders = env::split_paths(&library_path).chain(USUAL_FOLDERS.map(PathBuf::from));
    let paths = folders.map(|folder| folder.join(NAME));
    [NAME.into()].into_iter().chain(paths).chain([LINKING_NAME.into()]).collect()
}

fn open(path: &Path) -> Option<(Library, GetVersion)> {
    // SAFETY: the driver's initialisers have no preconditions, and `cuda.h` declares this type.
    unsafe {
        let library = Library::new(path).ok()?;
        let get_version = *library.get("cuDriverGetVersion").ok()?;
        Some((library, get_version))
    }
}

fn point_cudarc_at(driver: &Path, get_version: GetVersion) -> Result<(), String> {
    let finds_driver = || match open(Path::new(LINKING_NAME)) {
        Some((_, found)) => std::ptr::fn_addr_eq(found, get_version),
        // cudarc goes on to the driver's own name, which now means the one that is loaded.
        None => true,
    };
    if finds_driver() {
        return Ok(());
    }
    let mut file = tempfile::NamedTempFile::new().map_err(|error| error.to_string())?;
    file.write_all(&alias_of(driver)).map_err(|error| error.to_string())?;
    // SAFETY: it has no code.
    mem::forget(unsafe { Library::new(file.path()) }.map_err(|error| error.to_string())?);
    finds_driver().then_some(()).ok_or_else(|| "it is loaded already".into())
}

/// A 64-bit little-endian ELF library that is named `LINKING_NAME` and holds nothing. The system
/// finds a loaded library by that name, and looks for symbols in what it depends on.
fn alias_of(driver: &Path) -> Vec<u8> {
    // The file header and three program headers, a null symbol, seven tags, and the strings.
    const SYMBOLS: u64 = 64 + 3 * 56;
    const TAGS: u64 = SYMBOLS + 24;
    const STRINGS: u64 = TAGS + 7 * 16;
    const READ_WRITE: u64 = 6 << 32;
    let driver = driver.as_os_str().as_encoded_bytes();
    let strings = [b"\0", LINKING_NAME.as_bytes(), b"\0", driver, b"\0"].concat();
    let (length, driver_at) = (strings.len() as u64, LINKING_NAME.len() as u64 + 2);
    let machine: u64 = if cfg!(target_arch = "aarch64") { 183 } else { 62 };
    let segment = |kind: u64, start, bytes, alignment| {
        [kind | READ_WRITE, start, start, start, bytes, bytes, alignment]
    };
    let words = [
        &[u64::from_le_bytes(*b"\x7fELF\x02\x01\x01\0"), 0][..],
        &[3 | machine << 16 | 1 << 32, 0, 64, 0], // ET_DYN; the program headers follow.
        &[64 << 32 | 56 << 48, 3],                // The headers' sizes and their number.
        &segment(1, 0, STRINGS + length, 1 << 16), // PT_LOAD
        &segment(2, TAGS, STRINGS - TAGS, 8),     // PT_DYNAMIC
        &segment(0x6474_e551, 0, 0, 16), // PT_GNU_STACK, or stacks would become executable.
        &[0; 3],
        &[1, driver_at, 14, 1],    // DT_NEEDED and DT_SONAME
        &[5, STRINGS, 10, length], // DT_STRTAB and DT_STRSZ
        &[6, SYMBOLS, 11, 24],     // DT_SYMTAB and DT_SYMENT
        &[0, 0],
    ];
    [bytemuck::cast_slice(&words.concat()), &strings[..]].concat()
}
