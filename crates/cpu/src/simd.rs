//! The choice of instruction set.
//!
//! Hot loops are plain Rust over small arrays. They are inlined into [`vectorized`], which compiles
//! them once for each instruction set. `mul_add` is then one instruction, or else a call to the
//! C library's exact `fma`, so every set gives the same bits.

use pulp::Arch;

/// Runs `work` with the best instructions that this processor has. Only code that is inlined into
/// it gains, so `work` and what it calls are `#[inline(always)]`.
#[inline(always)]
pub fn vectorized<R>(work: impl FnOnce() -> R) -> R {
    Arch::new().dispatch(work)
}

/// The name of the instruction set that [`vectorized`] uses.
pub fn instruction_set() -> &'static str {
    match Arch::new() {
        #[cfg(target_arch = "x86_64")]
        Arch::V4(_) => "AVX-512",
        #[cfg(target_arch = "x86_64")]
        Arch::V3(_) => "AVX2",
        #[cfg(target_arch = "aarch64")]
        Arch::Neon(_) => "NEON",
        _ => "baseline instructions",
    }
}
