//! Compiles `kernels/lighting` for the CPU, through each `.cpp` file of `host/`, and writes the
//! table of its kernels.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// Products are not fused, so that every instruction set gives the same bits.
const FLAGS: &str = "-std=c++17 -ffp-contract=off -fno-strict-aliasing -fno-math-errno \
                     -fno-trapping-math -fwrapv -fno-exceptions -fno-rtti -w";
/// Compiled once for each width of vector, with the flags that x86-64 needs for it.
const PLAIN: &str = "host/plain.cpp";
const WIDTHS: [(&str, &[&str]); 4] = [
    ("1", &[]),
    ("4", &[]),
    ("8", &["-mavx2"]),
    ("16", &["-mavx512f", "-mavx512dq", "-mavx512vl", "-mprefer-vector-width=512"]),
];
const LIBRARY: &str = "rastrum_host_lighting";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=host");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    let mut build = cc::Build::new();
    build.cpp(true).cpp_link_stdlib(None).opt_level(2).debug(false).flags(FLAGS.split(' '));
    build.warnings(false).include(&out).include("host");

    let mut inputs = DefaultHasher::new();
    (include_str!("build.rs"), format!("{:?}", build.get_compiler().to_command()))
        .hash(&mut inputs);
    for source in rastrum_kernels::sources() {
        if source.path.starts_with("common/") || source.path.starts_with("lighting/") {
            let path = out.join(source.path);
            fs::create_dir_all(path.parent().expect("it is in a folder"))?;
            source.text.hash(&mut inputs);
            fs::write(path, source.text)?;
        }
    }
    let mut files = Vec::new();
    for entry in fs::read_dir("host")? {
        files.push(entry?.path());
    }
    files.sort();
    let units = rastrum_kernels::host::write_units(&out, "lighting/", "scalar.h")?;
    files
        .iter()
        .chain(&units)
        .try_for_each(|path| fs::read(path).map(|it| it.hash(&mut inputs)))?;

    // This script runs again whenever any kernel changes.
    let (stamp_path, stamp) = (out.join("stamp"), inputs.finish().to_string());
    if fs::read_to_string(&stamp_path).is_ok_and(|old| old == stamp) {
        println!("cargo::rustc-link-lib=static={LIBRARY}");
        println!("cargo::rustc-link-search=native={}", out.display());
        return Ok(());
    }
    fs::write(&stamp_path, "")?;
    files.retain(|path| path != Path::new(PLAIN) && path.extension() == Some("cpp".as_ref()));
    files.extend(units);
    let is_x86 = env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|arch| arch == "x86_64");
    let plain = WIDTHS.map(|(lanes, flags)| {
        let mut build = build.clone();
        build.file(PLAIN).define("LANES", lanes).flags(if is_x86 { flags } else { &[] });
        build.out_dir(out.join(lanes)).compile_intermediates()
    });
    build.objects(plain.concat()).files(files).compile(LIBRARY);
    fs::write(stamp_path, stamp)
}
