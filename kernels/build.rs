//! Lists the CUDA sources and the PTX for embedding, so that a new file needs no registering.

use std::path::PathBuf;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let layers =
        ["common", "geometry", "lighting", "shading", "hybrid", "tiled", "output", "probe", "diff"];
    embed("sources.rs", "include_str", &layers, &[".cu", ".cuh"])?;
    embed("ptx.rs", "include_bytes", &["ptx"], &[".z", ".hash"])
}

/// Writes `list`: the path and content of each file in `folders` that has one of the `endings`.
fn embed(list: &str, include: &str, folders: &[&str], endings: &[&str]) -> io::Result<()> {
    let variable = |name| PathBuf::from(env::var_os(name).expect("cargo sets it"));
    let root = variable("CARGO_MANIFEST_DIR");
    let mut paths = Vec::new();
    for folder in folders {
        println!("cargo::rerun-if-changed={folder}");
        for entry in fs::read_dir(root.join(folder))? {
            paths.push(format!("{folder}/{}", entry?.file_name().to_string_lossy()));
        }
    }
    paths.retain(|path| endings.iter().any(|ending| path.ends_with(ending)));
    paths.sort();
    let entry = |path: &String| format!("({path:?}, {include}!({:?})),", root.join(path));
    let entries: String = paths.iter().map(entry).collect();
    fs::write(variable("OUT_DIR").join(list), format!("&[{entries}]"))
}
