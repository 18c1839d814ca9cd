//! The choice of instruction set, and numbers that fill its vectors.
//!
//! Hot code is inlined into [`vectorized`] or [`dispatch`], which compile it once for each
//! instruction set. Short loops are plain Rust over small arrays. Shading is too long for the
//! compiler to vectorise, so it is written in [`Floats`]. `mul_add` is one instruction, or else a
//! call to the C library's exact `fma`, so every set gives the same bits.

mod doubles;
mod floats;
mod integers;
mod mask;

use std::sync::LazyLock;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use pulp::{Arch, Simd, WithSimd};
use rastrum_core::{Error, Result};

pub use doubles::Doubles;
pub use floats::Floats;
use floats::Operand;
pub use integers::Integers;
pub use mask::Mask;

const LIMIT_VARIABLE: &str = "RASTRUM_SIMD";

/// The best set that the processor has and the user allows, unless the limit is unknown.
static CHOSEN: LazyLock<Option<Arch>> =
    LazyLock::new(|| match std::env::var_os(LIMIT_VARIABLE).unwrap_or_default().to_str()? {
        "" => Some(Arch::new()),
        #[cfg(target_arch = "x86_64")]
        "avx2" => Some(pulp::x86::V3::try_new().map_or(Arch::Scalar, Arch::V3)),
        "baseline" => Some(Arch::Scalar),
        _ => None,
    });

/// Fails if the environment names an instruction set that there is not.
pub fn check_limit() -> Result<()> {
    let unknown = || format!("{LIMIT_VARIABLE} must be baseline, avx2 (on x86-64) or empty");
    CHOSEN.map(drop).ok_or_else(|| Error::Invalid(unknown()))
}

/// Runs `work` with the chosen instructions. Only code that is inlined into it gains, so `work`
/// and what it calls are `#[inline(always)]`.
#[inline(always)]
pub fn dispatch<W: WithSimd>(work: W) -> W::Output {
    CHOSEN.unwrap_or(Arch::Scalar).dispatch(work)
}

/// [`dispatch`] for work that need not know the instruction set.
#[inline(always)]
pub fn vectorized<R>(work: impl FnOnce() -> R) -> R {
    dispatch(work)
}

/// The name of the chosen instruction set.
pub fn instruction_set() -> &'static str {
    match *CHOSEN {
        #[cfg(target_arch = "x86_64")]
        Some(Arch::V4(_)) => "AVX-512",
        #[cfg(target_arch = "x86_64")]
        Some(Arch::V3(_)) => "AVX2",
        #[cfg(target_arch = "aarch64")]
        Some(Arch::Neon(_)) => "NEON",
        _ => "baseline instructions",
    }
}

/// Runs `work` in a function of its own, so that its callers share one copy.
#[inline(never)]
pub fn out_of_line<S: Simd, R>(simd: S, work: impl FnOnce() -> R) -> R {
    simd.vectorize(work)
}

/// `array::from_fn` for up to four values, with neither a loop nor a call. Thousands of tiny loops
/// in one function would take the compiler minutes to unroll.
macro_rules! each {
    ($index:ident in $count:tt => $value:expr) => {{
        const { assert!($count <= 4) };
        let $index = 0;
        let mut values = [$value; $count];
        $crate::simd::each!(values, $index in $count => $value, for 1 2 3);
        values
    }};
    ($values:ident, $index:ident in $count:tt => $value:expr, for $($place:literal)+) => {$(
        if const { $place < $count } {
            let $index = const { $place % $count };
            $values[$index] = $value;
        }
    )+};
}
pub(crate) use each;

/// Applies `convert` to each lane, for operations that pulp lacks and the compiler finds.
#[inline(always)]
fn by_lane<A: Pod, B: Pod, From: Pod, To: Pod>(from: From, convert: impl Fn(A) -> B) -> To {
    let mut to = [To::zeroed()];
    for (to, &from) in cast_slice_mut(&mut to).iter_mut().zip(cast_slice(&[from])) {
        *to = convert(from);
    }
    to[0]
}
