//! OpenCV's two lens models, in its axes: x to the right, y down and z ahead.

use std::f64::consts::PI;

use glam::{DMat2, DVec2, DVec3};
use rastrum_core::{Error, Result};

use super::unsupported_model;
use crate::Parsed;

/// The angles from the axis at which a lens is tabulated, to start its inversion from.
const TABLE_STEPS: usize = 1024;
const NEWTON_STEPS: usize = 12;
/// In units of the focal length: a millionth of a pixel for any real camera.
const TOLERANCE: f64 = 1e-11;

/// How a lens departs from a pinhole. `r` is the distance from the axis on the plane z = 1.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Distortion {
    /// The Brown-Conrady model, which is OpenCV's default.
    RadialTangential {
        /// The factors of r², r⁴, r⁶ and r⁸ in the scale. OpenCV's k1, k2 and k3 are the first three.
        radial: [f64; 4],
        /// The factors of r², r⁴ and r⁶ in the scale's divisor: OpenCV's k4, k5 and k6.
        rational: [f64; 3],
        /// OpenCV's p1 and p2.
        tangential: [f64; 2],
    },
    /// The equidistant model of `cv::fisheye`. It can see more than 180°.
    Fisheye {
        /// The factors of θ², θ⁴, θ⁶ and θ⁸ in the scale of θ, the angle from the axis.
        radial: [f64; 4],
    },
}

fn series(factors: &[f64], square: f64) -> f64 {
    1.0 + factors.iter().rev().fold(0.0, |sum, factor| (sum + factor) * square)
}

impl Distortion {
    /// From OpenCV's k1, k2, p1, p2, k3, k4, k5, k6, of which the later ones may be left out.
    /// `None` if all are 0. Those of a thin prism or a tilted sensor may follow only as 0.
    pub fn from_opencv(coefficients: &[f64]) -> Result<Option<Self>> {
        Self::parse_opencv(coefficients).map_err(Error::Invalid)
    }

    pub(super) fn parse_opencv(coefficients: &[f64]) -> Parsed<Option<Self>> {
        match coefficients.iter().rposition(|&value| value != 0.0) {
            Some(12..) => return Err(unsupported_model("tilted sensor")),
            Some(8..) => return Err(unsupported_model("thin prism")),
            _ => {}
        }
        let [k1, k2, p1, p2, k3, k4, k5, k6] = padded(coefficients);
        let (radial, rational, tangential) = ([k1, k2, k3, 0.0], [k4, k5, k6], [p1, p2]);
        Ok(Self::RadialTangential { radial, rational, tangential }.unless_zero())
    }

    /// Fails unless every coefficient is finite.
    pub fn validate(self) -> Result<()> {
        let coefficients = match self {
            Self::RadialTangential { radial, rational, tangential } => {
                [&radial[..], &rational, &tangential].concat()
            }
            Self::Fisheye { radial } => radial.into(),
        };
        match coefficients.iter().all(|value| value.is_finite()) {
            true => Ok(()),
            false => Err(Error::Invalid("a lens's distortion must be finite".into())),
        }
    }

    pub(super) fn unless_zero(self) -> Option<Self> {
        let zero =
            Self::RadialTangential { radial: [0.0; 4], rational: [0.0; 3], tangential: [0.0; 2] };
        (self != zero).then_some(self)
    }

    /// Returns the function from a point of the image, in focal lengths from the principal point,
    /// to the direction that it sees. A polynomial turns back beyond the field that it was fitted
    /// to, and points further out than that see nothing.
    #[doc(hidden)]
    pub fn rays(self) -> impl Fn(DVec2) -> Option<DVec3> + Sync {
        let table = self.rising_radii();
        move |target| {
            let radius = target.length();
            let step = table.partition_point(|&(_, distorted)| distorted < radius);
            let limit = table[table.len() - 1].0;
            let start = table[step.saturating_sub(1).min(table.len().saturating_sub(2))].0;
            let point = self.invert(target, target.normalize_or_zero() * start)?;
            (point.length() <= limit).then(|| self.direction(point))
        }
    }

    /// The greatest radius that `distort` can take before its polynomial turns back.
    #[doc(hidden)]
    pub fn reach(&self) -> f64 {
        self.rising_radii().last().map_or(0.0, |&(radius, _)| radius)
    }

    /// Takes a point of the undistorted image: on the plane z = 1, or at radius θ for a fisheye.
    #[doc(hidden)]
    pub fn distort(&self, point: DVec2) -> DVec2 {
        let square = point.length_squared();
        match self {
            Self::Fisheye { radial } => point * series(radial, square),
            Self::RadialTangential { radial, rational, tangential: [p1, p2] } => {
                let lean = DVec2::new(*p2, *p1);
                let scale = series(radial, square) / series(rational, square);
                point * (scale + 2.0 * lean.dot(point)) + lean * square
            }
        }
    }

    fn direction(&self, point: DVec2) -> DVec3 {
        match self {
            Self::RadialTangential { .. } => point.extend(1.0),
            Self::Fisheye { .. } => {
                let (sin, cos) = point.length().sin_cos();
                (point.normalize_or_zero() * sin).extend(cos)
            }
        }
    }

    /// Radii before and after distortion, from 0 for as long as both rise.
    fn rising_radii(&self) -> Vec<(f64, f64)> {
        let mut table = vec![(0.0, 0.0)];
        for step in 1..TABLE_STEPS {
            let angle = PI * step as f64 / TABLE_STEPS as f64;
            let radius =
                if matches!(self, Self::Fisheye { .. }) { angle } else { (angle / 2.0).tan() };
            // The tangential terms are even, so they cancel here.
            let distorted =
                (self.distort(DVec2::X * radius) - self.distort(DVec2::NEG_X * radius)).x / 2.0;
            if distorted.is_nan() || distorted <= table[step - 1].1 {
                break;
            }
            table.push((radius, distorted));
        }
        table
    }

    /// Newton's method.
    fn invert(&self, target: DVec2, mut point: DVec2) -> Option<DVec2> {
        const NUDGE: f64 = 1e-7;
        for _ in 0..NEWTON_STEPS {
            let image = self.distort(point);
            if image.abs_diff_eq(target, TOLERANCE) {
                return Some(point);
            }
            let slope = |axis: DVec2| (self.distort(point + axis * NUDGE) - image) / NUDGE;
            point +=
                DMat2::from_cols(slope(DVec2::X), slope(DVec2::Y)).inverse() * (target - image);
        }
        None
    }
}

/// The first `N` of `values`, with zeros for those that are missing.
pub(super) fn padded<const N: usize>(values: &[f64]) -> [f64; N] {
    std::array::from_fn(|index| values.get(index).copied().unwrap_or(0.0))
}
