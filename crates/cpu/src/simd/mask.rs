//! A truth value for each lane.

use std::ops::{BitAnd, BitOr, Not};

use pulp::Simd;

use super::{Floats, Operand, each};

#[derive(Clone, Copy)]
pub struct Mask<S: Simd>(pub(super) S, pub(super) S::m32s);

impl<S: Simd> Mask<S> {
    #[inline(always)]
    pub fn splat(simd: S, value: bool) -> Self {
        Floats::<S>::splat(simd, f32::from(value)).greater(0.0)
    }

    #[inline(always)]
    pub fn any(self) -> bool {
        let bytes = bytemuck::bytes_of(&self.1);
        bytes != &[0; 64][..bytes.len()]
    }

    #[inline(always)]
    pub fn all(self) -> bool {
        !(!self).any()
    }

    /// `chosen` in the lanes that are true, and `otherwise` in the rest.
    #[inline(always)]
    pub fn select<const N: usize>(
        self,
        chosen: impl Operand<S>,
        otherwise: Floats<S, N>,
    ) -> Floats<S, N> {
        let Self(simd, mask) = self;
        Floats(
            simd,
            each!(at in N => simd.select_f32s(mask, chosen.get::<N>(simd, at), otherwise.1[at])),
        )
    }
}

impl<S: Simd> BitAnd for Mask<S> {
    type Output = Self;

    #[inline(always)]
    fn bitand(self, other: Self) -> Self {
        Self(self.0, self.0.and_m32s(self.1, other.1))
    }
}

impl<S: Simd> BitOr for Mask<S> {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Self(self.0, self.0.or_m32s(self.1, other.1))
    }
}

impl<S: Simd> Not for Mask<S> {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        Self(self.0, self.0.not_m32s(self.1))
    }
}
