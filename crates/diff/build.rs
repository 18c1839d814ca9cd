//! Compiles the kernels of `kernels/diff` for the CPU, and writes the table of their entry points.

use std::path::PathBuf;
use std::{env, fs, io};

use rastrum_kernels::{KERNELS, Kernel};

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
    let mut entries = String::new();
    for Kernel { name, path, defines, .. } in KERNELS {
        if !path.starts_with("diff/") {
            continue;
        }
        let defines = defines.iter().map(|it| format!("#define {}\n", it.replacen('=', " ", 1)));
        let unit = format!(
            "#include \"host.h\"\n#define KERNEL_NAME rastrum_host_{name}\n{}\
             namespace {{\n#include \"{path}\"\n}}\n",
            String::from_iter(defines)
        );
        let unit_path = out.join(name).with_extension("cpp");
        fs::write(&unit_path, unit)?;
        build.file(unit_path);
        entries += &format!("entry!({name:?}, rastrum_host_{name}),");
    }
    build.includes([".", SHIM]).include(&out).compile("rastrum_host_kernels");
    fs::write(out.join("entries.rs"), format!("&[{entries}]"))
}
