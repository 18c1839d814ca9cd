//! An f64 for each lane of `Floats`.

use std::ops::{Add, Div, Mul, Sub};

use pulp::Simd;

use super::{Floats, Mask, by_lane};

#[derive(Clone, Copy)]
pub struct Doubles<S: Simd>(S, [S::f64s; 2]);

impl<S: Simd> Floats<S> {
    #[inline(always)]
    pub fn widen(self) -> Doubles<S> {
        Doubles(self.0, by_lane(self.1, <f64 as From<f32>>::from))
    }
}

impl<S: Simd> Doubles<S> {
    #[inline(always)]
    pub fn splat(simd: S, value: f64) -> Self {
        Self(simd, [simd.splat_f64s(value); 2])
    }

    #[inline(always)]
    pub fn narrow(self) -> Floats<S> {
        Floats(self.0, by_lane(self.1, |value: f64| value as f32))
    }

    #[inline(always)]
    pub fn is_negative(self) -> Mask<S> {
        Floats::<S>(self.0, by_lane(self.1, |value: f64| f32::from(value < 0.0))).greater(0.0)
    }
}

macro_rules! operators {
    ($($Trait:ident::$method:ident by $instruction:ident),+) => {$(
        impl<S: Simd> $Trait for Doubles<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, Self(simd, b): Self) -> Self {
                Self(simd, [simd.$instruction(self.1[0], b[0]), simd.$instruction(self.1[1], b[1])])
            }
        }
    )+};
}

operators!(Add::add by add_f64s, Sub::sub by sub_f64s, Mul::mul by mul_f64s, Div::div by div_f64s);
