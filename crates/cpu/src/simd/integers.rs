//! A u32 for each lane, and reading tables with them.

use std::ops::{Add, Mul};

use bytemuck::{Pod, cast_slice, pod_read_unaligned};
use pulp::Simd;

use super::{Floats, by_lane, each};

/// Arithmetic wraps.
#[derive(Clone, Copy)]
pub struct Integers<S: Simd>(pub(super) S, pub(super) S::u32s);

impl<S: Simd> Integers<S> {
    /// The first of `values`. If there are too few, the other lanes repeat the very first.
    #[inline(always)]
    pub fn load(simd: S, values: &[u32]) -> Self {
        let mut lanes = [simd.splat_u32s(values[0])];
        match values.get(..S::U32_LANES) {
            Some(values) => lanes[0] = pod_read_unaligned(cast_slice(values)),
            None => bytemuck::cast_slice_mut(&mut lanes)[..values.len()].copy_from_slice(values),
        }
        Self(simd, lanes[0])
    }

    #[inline(always)]
    pub fn simd(self) -> S {
        self.0
    }

    /// The `count` bits from bit `first` up.
    #[inline(always)]
    pub fn field(self, first: u32, count: u32) -> Self {
        let Self(simd, lanes) = self;
        let shifted = simd.wrapping_dyn_shr_u32s(lanes, simd.splat_u32s(first));
        Self(simd, simd.and_u32s(shifted, simd.splat_u32s((1 << count) - 1)))
    }

    /// For values under 2^31.
    #[inline(always)]
    pub fn to_floats(self) -> Floats<S> {
        Floats(self.0, by_lane(self.1, |value: i32| value as f32))
    }

    /// Each lane's entry of `table`, whose entries are `N` floats.
    #[inline(always)]
    pub fn floats_from<T: Pod, const N: usize>(self, table: &[T]) -> Floats<S, N> {
        const { assert!(size_of::<T>() == 4 * N) };
        Floats(
            self.0,
            each!(word in N => self.0.transmute_f32s_u32s(self.word_from(table, word).1)),
        )
    }

    /// One 32-bit word of each lane's entry of `table`. An index past the end reads the last.
    #[inline(always)]
    pub fn word_from<T: Pod>(self, table: &[T], word: usize) -> Self {
        let (simd, stride) = (self.0, size_of::<T>() / 4);
        assert!(!table.is_empty() && word < stride && size_of::<T>().is_multiple_of(4));
        let last = simd.splat_u32s((table.len() - 1).min(u32::MAX as usize) as u32);
        let entries = Self(simd, simd.min_u32s(self.1, last));
        let words: &[[u8; 4]] = &cast_slice(table)[word..];
        let read = |entry: u32| u32::from_ne_bytes(words[entry as usize * stride]);
        #[cfg(target_arch = "x86_64")]
        if const { S::U32_LANES >= 8 } {
            if words.len() > i32::MAX as usize {
                return Self(simd, super::apart(simd, || by_lane(entries.1, read)));
            }
            // SAFETY: each entry is in the table, so its word is in `words`.
            return unsafe { (entries * stride as u32).gather(words) };
        }
        Self(simd, by_lane(entries.1, read))
    }

    /// # Safety
    ///
    /// There must be 8 lanes or 16, each under 2^31 and an index into `words`.
    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    unsafe fn gather(self, words: &[[u8; 4]]) -> Self {
        use std::arch::x86_64::{_mm256_i32gather_epi32, _mm512_i32gather_epi32};

        use bytemuck::cast;

        let start = words.as_ptr().cast();
        // SAFETY: the only sets that `dispatch` uses with so many lanes are AVX-512 and AVX2.
        Self(self.0, unsafe {
            match S::U32_LANES {
                16 => cast(_mm512_i32gather_epi32::<4>(cast(self.1), start)),
                _ => cast(_mm256_i32gather_epi32::<4>(start, cast(self.1))),
            }
        })
    }
}

impl<S: Simd> Add for Integers<S> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(self.0, self.0.add_u32s(self.1, other.1))
    }
}

impl<S: Simd> Add<u32> for Integers<S> {
    type Output = Self;

    #[inline(always)]
    fn add(self, term: u32) -> Self {
        self + Self(self.0, self.0.splat_u32s(term))
    }
}

impl<S: Simd> Mul<u32> for Integers<S> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: u32) -> Self {
        Self(self.0, self.0.mul_u32s(self.1, self.0.splat_u32s(factor)))
    }
}
