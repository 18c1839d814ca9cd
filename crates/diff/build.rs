//! Compiles the kernels of `kernels/diff` for the CPU, and writes the table of their entry points.

use std::path::PathBuf;
use std::{env, fs, io};

const SHIM: &str = "../emu/shim";
/// Products are not fused, as on the GPU, so that both draw the same triangles.
const FLAGS: &str = "-std=c++17 -ffp-contract=off -fno-strict-aliasing -fno-math-errno -fwrapv \
                     -fno-exceptions -fno-rtti -w";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=host.h\ncargo::rerun-if-changed={SHIM}");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    for source in rastrum_kernels::sources() {
        let path = out.join(source.path);
        fs::create_dir_all(path.parent().expect("it is in a folder"))?;
        fs::write(path, source.text)?;
    }

    let mut build = cc::Build::new();
    build.cpp(true).cpp_link_stdlib(None).warnings(false).flags(FLAGS.split(' '));
    build.files(rastrum_kernels::host::write_units(&out, "diff/", "host.h")?);
    build.includes([".", SHIM]).include(&out).compile("rastrum_host_kernels");
    Ok(())
}
