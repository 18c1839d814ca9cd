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

    /// Shades each pixel with glTF's material model, through the texture units.
    SHADE_PBR = "shade_pbr", "stages/shade.cu", SHADE_THREADS,
        "SHADER=\"shaders/pbr.cuh\"", "UNITS_ONLY=1";
    /// `SHADE_PBR` with the software sampler.
    SHADE_PBR_EXACT = "shade_pbr_exact", "stages/shade.cu", SHADE_THREADS,
        "SHADER=\"shaders/pbr.cuh\"";
    /// Gives each pixel its base colour.
    SHADE_UNLIT = "shade_unlit", "stages/shade.cu", SHADE_THREADS, "SHADER=\"shaders/unlit.cuh\"";
    /// `SHADE_PBR` for several samples in a pixel.
    SHADE_SAMPLES_PBR = "shade_samples_pbr", "stages/shade_samples.cu", SHADE_THREADS,
        "SHADER=\"shaders/pbr.cuh\"", "UNITS_ONLY=1";
    /// `SHADE_PBR_EXACT` for several samples in a pixel.
    SHADE_SAMPLES_PBR_EXACT = "shade_samples_pbr_exact", "stages/shade_samples.cu", SHADE_THREADS,
        "SHADER=\"shaders/pbr.cuh\"";
    /// `SHADE_UNLIT` for several samples in a pixel.
    SHADE_SAMPLES_UNLIT = "shade_samples_unlit", "stages/shade_samples.cu", SHADE_THREADS,
        "SHADER=\"shaders/unlit.cuh\"";
    /// Writes normals, texture coordinates or barycentric weights.
    SURFACE_OUTPUT = "surface_output", "stages/surface_output.cu", SHADE_THREADS;
}
