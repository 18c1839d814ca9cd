//! The built-in kernels as PTX, so that a machine needs only a driver. `cargo xtask ptx` makes it.

use crate::{KERNELS, Kernel, Source};

/// The compute capabilities that PTX ships for, oldest first. From 9.0 on, a kernel can start
/// while the one before it is ending.
pub const TARGETS: [u32; 2] = [75, 90];

/// The version of the NVRTC that makes it, and so of the oldest driver that accepts it. Older ones
/// read the masked stages' parameter through generic loads, which slows those by a third.
pub const CUDA_VERSION: (u32, u32) = (12, 2);

/// The file under `kernels/` that holds the [`hash`] of the sources that the PTX was made from.
pub const HASH_FILE: &str = "ptx/sources.hash";

const FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/ptx.rs"));

/// The file under `kernels/` that holds a kernel's PTX, compressed with zlib.
pub fn path(kernel: &Kernel, target: u32) -> String {
    format!("ptx/{}.compute_{target}.z", kernel.name)
}

/// A hash of `sources` and the catalog. Line endings make no difference.
pub fn hash(sources: &[Source]) -> String {
    let mut hasher = blake3::Hasher::new();
    hasher.update(format!("{KERNELS:?}").as_bytes());
    for Source { path, text } in sources {
        hasher.update(path.as_bytes()).update(text.replace('\r', "").as_bytes());
    }
    hasher.finalize().to_string()
}

/// Whether the PTX was made from `sources`.
pub fn is_current(sources: &[Source]) -> bool {
    file(HASH_FILE).is_some_and(|stored| stored.trim_ascii() == hash(sources).as_bytes())
}

/// The text of `kernel` for one of the [`TARGETS`].
pub fn shipped(kernel: &Kernel, target: u32) -> Option<Vec<u8>> {
    miniz_oxide::inflate::decompress_to_vec_zlib(file(&path(kernel, target))?).ok()
}

fn file(path: &str) -> Option<&'static [u8]> {
    FILES.iter().find(|file| file.0 == path).map(|file| file.1)
}
