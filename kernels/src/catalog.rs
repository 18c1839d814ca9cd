//! Every built-in kernel.

use crate::layouts::*;

/// One kernel: a source file compiled with some definitions.
///
/// The file defines `extern "C" __global__ void KERNEL_NAME(const SomeParams params)`, and the
/// compiler is given `KERNEL_NAME` as `name`.
#[derive(Debug, PartialEq, Eq)]
pub struct Kernel {
    /// The entry point, unique among kernels.
    pub name: &'static str,
    /// The file, under `kernels/`.
    pub path: &'static str,
    /// Further definitions, each `NAME=VALUE`.
    pub defines: &'static [&'static str],
    /// Threads in a block, a multiple of 32. Blocks and grids have one dimension.
    pub threads: u32,
}

macro_rules! kernels {
    ($($(#[doc = $doc:literal])+ $constant:ident = $name:literal, $path:literal, $threads:expr $(, $define:literal)*;)+) => {
        $(
            $(#[doc = $doc])+
            pub const $constant: &Kernel =
                &Kernel { name: $name, path: $path, defines: &[$($define),*], threads: $threads };
        )+

        /// Every built-in kernel.
        pub const KERNELS: &[&Kernel] = &[$($constant),+];
    };
}

kernels! {
    /// Clears the frame.
    CLEAR = "clear", "stages/clear.cu", CLEAR_THREADS;
}
