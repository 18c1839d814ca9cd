//! Generated sets of views.

use std::f64::consts::{PI, TAU};
use std::str::FromStr;

use glam::{DQuat, DVec3};

use crate::{Error, Result};

const MAX_VIEWS: u64 = 1 << 20;

/// How many views a [`Viewpoint`](super::Viewpoint) makes, and where their eyes are.
///
/// ```
/// assert_eq!("orbit:8".parse::<rastrum::Views>()?, rastrum::Views::Orbit(8));
/// # Ok::<(), rastrum::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Views {
    /// The eye itself.
    #[default]
    One,
    /// The eye, then equal steps round the target, counter-clockwise as seen from above.
    Orbit(u32),
    /// An even spiral from top to bottom over the sphere round the target that holds the eye.
    Sphere(u32),
}

impl Views {
    /// Each eye's offset from the target, given that of the viewpoint's own eye. `up` is a unit.
    pub(super) fn offsets(self, offset: DVec3, up: DVec3) -> Result<Vec<DVec3>> {
        let count = match self {
            Self::One => 1,
            Self::Orbit(count) | Self::Sphere(count) => count,
        };
        if count == 0 {
            return Err(Error::Invalid("there must be at least one view".into()));
        }
        Error::check_limit("the number of views", count.into(), MAX_VIEWS)?;
        let golden_angle = PI * (3.0 - 5f64.sqrt());
        let upright = DQuat::from_rotation_arc(DVec3::Y, up);
        let place = |view: f64| match self {
            Self::One => offset,
            Self::Orbit(_) => DQuat::from_axis_angle(up, TAU * view / f64::from(count)) * offset,
            Self::Sphere(_) => {
                let y = 1.0 - (2.0 * view + 1.0) / f64::from(count);
                let (x, z) = (golden_angle * view).sin_cos();
                let radius = (1.0 - y * y).sqrt();
                upright * DVec3::new(radius * x, y, radius * z) * offset.length()
            }
        };
        Ok((0..count).map(f64::from).map(place).collect())
    }
}

impl FromStr for Views {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.split_once(':').map(|(kind, count)| (kind, count.trim().parse())) {
            Some(("orbit", Ok(count @ 1..))) => Ok(Self::Orbit(count)),
            Some(("sphere", Ok(count @ 1..))) => Ok(Self::Sphere(count)),
            _ => Err(Error::Invalid(format!(
                "{text:?} is not a set of views: write orbit:N or sphere:N, with N from 1"
            ))),
        }
    }
}
