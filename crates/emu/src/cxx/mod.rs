//! How a kernel becomes C++. The build script shares this module.

mod shared_variables;

use rastrum_kernels::Kernel;
pub use shared_variables::add_poisoning;

pub const FLAGS: &[&str] = &[
    "-std=c++17",
    "-DRASTRUM_EMULATOR",
    "-ffp-contract=off",
    "-fno-strict-aliasing",
    "-fno-math-errno",
    "-fwrapv",
    "-fno-exceptions",
    "-fno-rtti",
    "-fno-threadsafe-statics",
    "-w",
    "-I.",
];

/// Faults that a GPU would hide or treat differently. `shim/fiber.cpp` reports them.
pub const CHECKS: &[&str] =
    &["-fsanitize=bounds,shift-exponent,alignment", "-fno-sanitize-recover=all"];

pub fn translation_unit(&Kernel { name, path, defines, .. }: &Kernel) -> String {
    let defines: String = defines
        .iter()
        .map(|define| format!("#define {}\n", define.replacen('=', " ", 1)))
        .collect();
    format!(
        "#include \"cuda.h\"\n#define KERNEL_NAME rastrum_kernel_{name}\n{defines}\
         namespace {{\n#include \"{path}\"\n}}\nEMULATOR_EXPORT({name}, KERNEL_NAME)\n"
    )
}
