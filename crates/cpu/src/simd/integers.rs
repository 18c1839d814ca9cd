//! A u32 for each lane, and reading tables with them.

use std::ops::{Add, Mul};

use bytemuck::{Pod, bytes_of, cast_slice, cast_slice_mut, pod_read_unaligned};
use pulp::Simd;

use super::{Floats, by_lane, each};

/// Arithmetic wraps.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Integers<S: Simd>(pub(super) S, pub(super) S::u32s);

impl<S: Simd> Integers<S> {
    /// The first of `values`. If there are too few, the other lanes repeat the very first.
    #[inline(always)]
    pub fn load(simd: S, values: &[u32]) -> Self {
        let mut lanes = [simd.splat_u32s(values[0])];
        match values.get(..S::U32_LANES) {
            Some(values) => lanes[0] = pod_read_unaligned(cast_slice(values)),
            None => cast_slice_mut(&mut lanes)[..values.len()].copy_from_slice(values),
        }
        Self(simd, lanes[0])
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
        let words = self.words_from::<T, N>(table);
        Floats(self.0, each!(word in N => self.0.transmute_f32s_u32s(words[word].1)))
    }

    /// Each lane's entry of `table`, whose entries are `N` words. An index past the end reads the
    /// last. Gather instructions are slower than this on many processors.
    #[inline(always)]
    pub fn words_from<T: Pod, const N: usize>(self, table: &[T]) -> [Self; N] {
        const { assert!(size_of::<T>() == 4 * N) };
        let (simd, last) = (self.0, table.len().checked_sub(1).expect("a table has entries"));
        let entries = [simd.min_u32s(self.1, simd.splat_u32s(last.min(u32::MAX as usize) as u32))];
        let mut words = [self.1; N];
        let lanes: &mut [u32] = cast_slice_mut(&mut words);
        for (lane, &entry) in cast_slice::<_, u32>(&entries).iter().enumerate() {
            // SAFETY: no entry is above `last`.
            let entry = unsafe { table.get_unchecked(entry as usize) };
            let bytes = bytes_of(entry).as_chunks().0;
            each!(word in N => {
                lanes[word * S::U32_LANES + lane] = u32::from_ne_bytes(bytes[word]);
            });
        }
        each!(word in N => Self(simd, words[word]))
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
