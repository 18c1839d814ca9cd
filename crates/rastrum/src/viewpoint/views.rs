//! Generated sets of views.

use std::f64::consts::{PI, TAU};
use std::str::FromStr;

use glam::{DQuat, DVec2, DVec3};

use crate::random::random_share;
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
    /// Each eye anywhere on that sphere, with equal odds for equal areas.
    Random(u32),
    /// A Hammersley set over that sphere, shifted at random: even, but with no pattern to learn.
    Hammersley(u32),
}

impl Views {
    pub(super) fn count(self) -> Result<u32> {
        let count = match self {
            Self::One => 1,
            Self::Orbit(n) | Self::Sphere(n) | Self::Random(n) | Self::Hammersley(n) => n,
        };
        if count == 0 {
            return Err(Error::Invalid("there must be at least one view".into()));
        }
        Error::check_limit("the number of views", count.into(), MAX_VIEWS).map(|()| count)
    }

    /// Each eye's offset from the target, given that of the viewpoint's own eye. `up` is a unit.
    /// This is for views that need no [`Placement`](super::Placement).
    pub(super) fn offsets(self, offset: DVec3, up: DVec3, seed: Option<u64>) -> Result<Vec<DVec3>> {
        let count = self.count()?;
        let golden_angle = PI * (3.0 - 5f64.sqrt());
        let upright = DQuat::from_rotation_arc(DVec3::Y, up);
        let place = |view: f64| match self {
            Self::One => offset,
            Self::Orbit(_) => DQuat::from_axis_angle(up, TAU * view / f64::from(count)) * offset,
            _ => {
                let y = 1.0 - (2.0 * view + 1.0) / f64::from(count);
                let (x, z) = (golden_angle * view).sin_cos();
                let radius = (1.0 - y * y).sqrt();
                upright * DVec3::new(radius * x, y, radius * z) * offset.length()
            }
        };
        let offsets = (0..count).map(f64::from).map(place);
        Ok(match seed.map(|seed| self.random_turn(seed, up)) {
            Some(turn) => offsets.map(|offset| turn * offset).collect(),
            None => offsets.collect(),
        })
    }

    fn random_turn(self, seed: u64, up: DVec3) -> DQuat {
        let [first, second, third] = [1, 2, 3].map(|index| random_share(seed, index));
        match self {
            Self::One => DQuat::IDENTITY,
            Self::Orbit(_) => DQuat::from_axis_angle(up, TAU * first),
            // Uniform over all rotations: Shoemake, "Uniform Random Rotations" (1992).
            _ => {
                let low = DVec2::from_angle(TAU * second) * (1.0 - first).sqrt();
                let high = DVec2::from_angle(TAU * third) * first.sqrt();
                DQuat::from_xyzw(low.x, low.y, high.x, high.y)
            }
        }
    }
}

impl FromStr for Views {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.split_once(':').map(|(kind, count)| (kind, count.trim().parse())) {
            Some(("orbit", Ok(count @ 1..))) => Ok(Self::Orbit(count)),
            Some(("sphere", Ok(count @ 1..))) => Ok(Self::Sphere(count)),
            Some(("random", Ok(count @ 1..))) => Ok(Self::Random(count)),
            Some(("hammersley", Ok(count @ 1..))) => Ok(Self::Hammersley(count)),
            _ => Err(Error::Invalid(format!(
                "{text:?} is not a set of views: write orbit:N, sphere:N, random:N or \
                 hammersley:N, with N from 1"
            ))),
        }
    }
}
