//! Lists the CUDA sources for embedding, so that a new file needs no registering.

use std::fmt::Write;
use std::path::PathBuf;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let variable = |name| PathBuf::from(env::var_os(name).expect("cargo sets it"));
    let root = variable("CARGO_MANIFEST_DIR");
    let mut paths = Vec::new();
    for folder in ["include", "shaders", "stages"] {
        println!("cargo::rerun-if-changed={folder}");
        for entry in fs::read_dir(root.join(folder))? {
            paths.push(format!("{folder}/{}", entry?.file_name().to_string_lossy()));
        }
    }
    paths.retain(|path| path.ends_with(".cu") || path.ends_with(".cuh"));
    paths.sort();
    let mut list = String::from("&[");
    for path in paths {
        write!(list, "({path:?}, include_str!({:?})),", root.join(&path)).expect("a String grows");
    }
    fs::write(variable("OUT_DIR").join("sources.rs"), list + "]")
}
