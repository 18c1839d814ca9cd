//! With the feature `prebuilt`, compiles every kernel with the system's C++ compiler and writes the
//! table of entry points.

#[path = "src/cxx/mod.rs"]
mod cxx;

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs};

use cxx::{CHECKS, FLAGS, add_poisoning, translation_unit};
use rastrum_kernels::KERNELS;
use rayon::prelude::*;

/// The text of each file, by the name under which it is included.
type Files = BTreeMap<String, String>;

const RUNTIME: &str = "fiber.cpp";
const SELF_TESTS: &str = "kernels.cu";

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var_os("CARGO_FEATURE_PREBUILT").is_none() {
        return;
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    let mut files = Files::new();
    for entry in fs::read_dir("shim").expect("the shim exists") {
        read_into(&mut files, &entry.expect("the shim is readable").path());
    }
    read_into(&mut files, &Path::new("src/tests").join(SELF_TESTS));
    for source in rastrum_kernels::sources() {
        files.insert(source.path.into(), add_poisoning(&source.text));
    }
    let self_tests = add_poisoning(&files[SELF_TESTS]);
    let self_test_names: Vec<_> = (self_tests.lines())
        .filter_map(|line| line.strip_prefix("TEST_KERNEL(")?.split(')').next())
        .map(|name| format!("self_test_{name}"))
        .collect();
    write(&out.join("self_test_entries.rs"), &entry_table(&self_test_names));
    let names: Vec<_> = KERNELS.iter().map(|kernel| kernel.name.to_owned()).collect();
    write(&out.join("entries.rs"), &entry_table(&names));
    files.insert(SELF_TESTS.into(), self_tests);

    let mut units = vec![RUNTIME.to_owned(), SELF_TESTS.to_owned()];
    for kernel in KERNELS {
        let unit = format!("kernel_{}.cpp", kernel.name);
        files.insert(unit.clone(), translation_unit(kernel));
        units.push(unit);
    }
    for (path, text) in &files {
        write(&out.join(path), text);
    }

    let mut build = cc::Build::new();
    build.cpp(true).cpp_link_stdlib(None).opt_level(1).debug(false).warnings(false);
    let compiler = build.get_compiler();
    let objects: Vec<_> =
        units.par_iter().map(|unit| compile(&compiler, &out, &files, unit)).collect();
    build.objects(objects).compile("rastrum_emulated_kernels");
}

fn read_into(files: &mut Files, path: &Path) {
    println!("cargo::rerun-if-changed={}", path.display());
    let name = path.file_name().expect("it is a file").to_string_lossy();
    files.insert(name.into(), fs::read_to_string(path).expect("the file is text"));
}

fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().expect("it is in a folder")).expect("OUT_DIR is writable");
    fs::write(path, text).expect("OUT_DIR is writable");
}

fn entry_table(names: &[String]) -> String {
    let entries: String = (names.iter())
        .map(|name| format!("entry!({name:?}, rastrum_enter_{name}, rastrum_params_size_{name}),"))
        .collect();
    format!("&[{entries}]")
}

/// Compiles `unit`, unless the command and all that it includes are as they were last time.
fn compile(compiler: &cc::Tool, out: &Path, files: &Files, unit: &str) -> PathBuf {
    let object = out.join(unit).with_extension("o");
    let mut command = compiler.to_command();
    command.current_dir(out).args(FLAGS).args(if unit == RUNTIME { &[] } else { CHECKS });
    command.args(["-x", "c++", "-c", unit, "-o"]).arg(&object);

    let mut hasher = DefaultHasher::new();
    format!("{command:?}").hash(&mut hasher);
    included_files(files, unit).iter().for_each(|path| files[*path].hash(&mut hasher));
    let (stamp_path, stamp) = (object.with_extension("stamp"), hasher.finish().to_string());
    if fs::read_to_string(&stamp_path).is_ok_and(|old| old == stamp) {
        return object;
    }

    write(&stamp_path, "");
    let output = command.output().expect("a C++ compiler is installed");
    assert!(output.status.success(), "{unit}:\n{}", String::from_utf8_lossy(&output.stderr));
    write(&stamp_path, &stamp);
    object
}

/// `unit` and all that it includes, directly or not.
fn included_files<'a>(files: &'a Files, unit: &'a str) -> BTreeSet<&'a str> {
    let mut found = BTreeSet::from([unit]);
    let mut unread = vec![unit];
    while let Some(path) = unread.pop() {
        // Any quoted file name counts, as it may reach `#include` through a macro.
        let named = files.keys().filter(|name| files[path].contains(&format!("{name}\"")));
        unread.extend(named.map(String::as_str).filter(|name| found.insert(name)));
    }
    found
}
