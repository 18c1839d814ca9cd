//! A number, or a small vector, for each lane.

use std::ops::{Add, Div, Mul, Neg, Sub};

use bytemuck::cast_slice;
use glam::Mat3;
use pulp::Simd;

use super::{Integers, Mask, by_lane, each};

/// `N` components, each with an f32 for every lane. Operators work component by component.
#[derive(Clone, Copy)]
#[repr(align(64))] // pulp's vectors alone would straddle cache lines.
pub struct Floats<S: Simd, const N: usize = 1>(pub(super) S, pub(super) [S::f32s; N]);

/// What may stand right of an operator. A single component stands for all of them.
pub trait Operand<S: Simd>: Copy {
    const COMPONENTS: usize;

    fn component(&self, simd: S, index: usize) -> S::f32s;

    /// One of `N` components.
    #[inline(always)]
    fn get<const N: usize>(&self, simd: S, index: usize) -> S::f32s {
        const { assert!(Self::COMPONENTS == 1 || Self::COMPONENTS == N) };
        self.component(simd, if const { Self::COMPONENTS == 1 } { 0 } else { index })
    }
}

impl<S: Simd> Operand<S> for f32 {
    const COMPONENTS: usize = 1;

    #[inline(always)]
    fn component(&self, simd: S, _: usize) -> S::f32s {
        simd.splat_f32s(*self)
    }
}

impl<S: Simd, const N: usize> Operand<S> for Floats<S, N> {
    const COMPONENTS: usize = N;

    #[inline(always)]
    fn component(&self, _: S, index: usize) -> S::f32s {
        self.1[index]
    }
}

impl<S: Simd, T: Operand<S>, const N: usize> Operand<S> for [T; N] {
    const COMPONENTS: usize = N;

    #[inline(always)]
    fn component(&self, simd: S, index: usize) -> S::f32s {
        const { assert!(T::COMPONENTS == 1) };
        self[index].component(simd, 0)
    }
}

/// Evaluates an expression for each component of `$first` and of the operands after it.
macro_rules! by_component {
    (|$simd:ident, $a:ident = $first:ident $(, $b:ident)*| $value:expr) => {{
        let Floats($simd, components) = $first;
        Floats($simd, each!(index in N => {
            let ($a, $($b,)*) = (components[index], $($b.get::<N>($simd, index),)*);
            $value
        }))
    }};
}

impl<S: Simd, const N: usize> Floats<S, N> {
    #[inline(always)]
    pub fn splat(simd: S, value: impl Operand<S>) -> Self {
        Self(simd, each!(index in N => value.get::<N>(simd, index)))
    }

    #[inline(always)]
    pub fn from_components(components: [Floats<S>; N]) -> Self {
        Self::splat(components[0].0, components)
    }

    #[inline(always)]
    pub fn from_vectors(simd: S, vectors: [S::f32s; N]) -> Self {
        Self(simd, vectors)
    }

    #[inline(always)]
    pub fn vectors(self) -> [S::f32s; N] {
        self.1
    }

    #[inline(always)]
    pub fn components(self) -> [Floats<S>; N] {
        each!(index in N => self.at(index))
    }

    #[inline(always)]
    pub fn at(self, index: usize) -> Floats<S> {
        Floats(self.0, [self.1[index]])
    }

    /// The first `M` components, with `padding` for those that there are not.
    #[inline(always)]
    pub fn resized<const M: usize>(self, padding: impl Operand<S>) -> Floats<S, M> {
        let padding = padding.get::<1>(self.0, 0);
        Floats(self.0, each!(index in M => if index < N { self.1[index % N] } else { padding }))
    }

    #[inline(always)]
    pub fn simd(self) -> S {
        self.0
    }

    /// Writes each lane's components side by side.
    #[inline(always)]
    pub fn store(self, lanes: &mut [[f32; N]]) {
        let values: &[f32] = cast_slice(&self.1);
        for (lane, components) in lanes[..S::F32_LANES].iter_mut().enumerate() {
            for (index, component) in components.iter_mut().enumerate() {
                *component = values[index * S::F32_LANES + lane];
            }
        }
    }

    /// `self * factor + term`, rounded once.
    #[inline(always)]
    pub fn mul_add(self, factor: impl Operand<S>, term: impl Operand<S>) -> Self {
        by_component!(|simd, a = self, factor, term| simd.mul_add_f32s(a, factor, term))
    }

    #[inline(always)]
    pub fn mix(self, other: impl Operand<S>, share: impl Operand<S>) -> Self {
        self + (Self::splat(self.0, other) - self) * share
    }

    /// NaN becomes `low`.
    #[inline(always)]
    pub fn at_least(self, low: impl Operand<S>) -> Self {
        by_component!(|simd, a = self, low| simd.select_f32s(simd.less_than_f32s(low, a), a, low))
    }

    /// NaN becomes `top`.
    #[inline(always)]
    pub fn at_most(self, top: impl Operand<S>) -> Self {
        by_component!(|simd, a = self, top| simd.select_f32s(simd.less_than_f32s(a, top), a, top))
    }

    /// Within 0 to 1. NaN gives 0, as on a GPU.
    #[inline(always)]
    pub fn saturate(self) -> Self {
        self.at_least(0.0).at_most(1.0)
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        by_component!(|simd, a = self| simd.abs_f32s(a))
    }

    #[inline(always)]
    pub fn sqrt(self) -> Self {
        by_component!(|simd, a = self| simd.sqrt_f32s(a))
    }

    #[inline(always)]
    pub fn floor(self) -> Self {
        by_component!(|simd, a = self| by_lane(a, f32::floor))
    }

    #[inline(always)]
    pub fn round_ties_even(self) -> Self {
        by_component!(|simd, a = self| by_lane(a, f32::round_ties_even))
    }

    #[inline(always)]
    pub fn squared(self) -> Self {
        self * self
    }

    /// The sum of the components, from the first.
    #[inline(always)]
    pub fn sum(self) -> Floats<S> {
        let mut sum = self.1[0];
        each!(index in N => if index > 0 { sum = self.0.add_f32s(sum, self.1[index]) });
        Floats(self.0, [sum])
    }

    #[inline(always)]
    pub fn dot(self, other: impl Operand<S>) -> Floats<S> {
        (self * other).sum()
    }
}

impl<S: Simd> Floats<S> {
    #[inline(always)]
    pub fn greater(self, other: impl Operand<S>) -> Mask<S> {
        Mask(self.0, self.0.greater_than_f32s(self.1[0], other.get::<1>(self.0, 0)))
    }

    #[inline(always)]
    pub fn less(self, other: impl Operand<S>) -> Mask<S> {
        Self::splat(self.0, other).greater(self)
    }

    #[inline(always)]
    pub fn less_or_equal(self, other: impl Operand<S>) -> Mask<S> {
        Mask(self.0, self.0.less_than_or_equal_f32s(self.1[0], other.get::<1>(self.0, 0)))
    }

    #[inline(always)]
    pub fn equal(self, other: impl Operand<S>) -> Mask<S> {
        Mask(self.0, self.0.equal_f32s(self.1[0], other.get::<1>(self.0, 0)))
    }

    /// The least and the greatest of the lanes.
    #[inline(always)]
    pub fn range(self) -> [f32; 2] {
        [self.0.reduce_min_f32s(self.1[0]), self.0.reduce_max_f32s(self.1[0])]
    }

    #[inline(always)]
    pub fn to_bits(self) -> Integers<S> {
        Integers(self.0, self.0.transmute_u32s_f32s(self.1[0]))
    }

    /// A positive number without its mantissa.
    #[inline(always)]
    pub fn power_of_two_below(self) -> Self {
        Self(self.0, [self.0.and_f32s(self.1[0], self.0.splat_f32s(f32::INFINITY))])
    }

    /// For whole numbers under 2^23, which adding that leaves in the low bits.
    #[inline(always)]
    pub fn to_integers(self) -> Integers<S> {
        (self + (1 << 23) as f32).to_bits().field(0, 23)
    }
}

impl<S: Simd> Floats<S, 3> {
    #[inline(always)]
    pub fn cross(self, other: Self) -> Self {
        (self * other.rotated() - self.rotated() * other).rotated()
    }

    #[inline(always)]
    fn rotated(self) -> Self {
        Self(self.0, [self.1[1], self.1[2], self.1[0]])
    }

    #[inline(always)]
    pub fn transformed(self, matrix: &Mat3) -> Self {
        let rows = matrix.transpose().to_cols_array_2d();
        Self::from_components([self.dot(rows[0]), self.dot(rows[1]), self.dot(rows[2])])
    }

    #[inline(always)]
    pub fn least(self) -> Floats<S> {
        self.at(0).at_most(self.at(1)).at_most(self.at(2))
    }

    #[inline(always)]
    pub fn greatest(self) -> Floats<S> {
        self.at(0).at_least(self.at(1)).at_least(self.at(2))
    }
}

macro_rules! operators {
    ($($Trait:ident::$method:ident by $instruction:ident),+) => {$(
        impl<S: Simd, T: Operand<S>, const N: usize> $Trait<T> for Floats<S, N> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, b: T) -> Self {
                by_component!(|simd, a = self, b| simd.$instruction(a, b))
            }
        }

        impl<S: Simd, const N: usize> $Trait<Floats<S, N>> for f32 {
            type Output = Floats<S, N>;

            #[inline(always)]
            fn $method(self, other: Floats<S, N>) -> Floats<S, N> {
                Floats::splat(other.0, self).$method(other)
            }
        }
    )+};
}

operators!(Add::add by add_f32s, Sub::sub by sub_f32s, Mul::mul by mul_f32s, Div::div by div_f32s);

impl<S: Simd, const N: usize> Neg for Floats<S, N> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        by_component!(|simd, a = self| simd.neg_f32s(a))
    }
}
