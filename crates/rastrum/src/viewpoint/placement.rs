//! Views that are placed by their angles, distance and lens: random ones, and any with a range.

use std::f64::consts::PI;

use glam::{DAffine3, DQuat, DVec3};

use super::{DEFAULT_DIRECTION, FILL, Viewpoint, Views, corners, with_extent};
use crate::random::{Dice, Purpose, random_share, within};
use crate::{Bounds, Error, Projection, Result, Size};

/// Where one eye stands from the target. Angles are in degrees.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Placement {
    /// Counter-clockwise as seen from above, from +z if y is up and from -y if z is up.
    pub azimuth: f64,
    /// Above the horizon.
    pub elevation: f64,
    /// In scene units.
    pub distance: f64,
    /// From top to bottom, unless the projection is parallel.
    pub fov: Option<f64>,
}

impl Placement {
    pub(super) fn direction(&self, up: DVec3) -> DVec3 {
        let [(x, z), (y, radius)] =
            [self.azimuth, self.elevation].map(|it| it.to_radians().sin_cos());
        DQuat::from_rotation_arc(DVec3::Y, up) * DVec3::new(radius * x, y, radius * z)
    }
}

/// The elevation that has `share` of a band's area below it.
fn in_band([least, most]: [f64; 2], share: f64) -> f64 {
    let heights = [least, most].map(|degrees| degrees.to_radians().sin());
    within(heights, share).clamp(-1.0, 1.0).asin().to_degrees().clamp(least, most)
}

impl Viewpoint {
    /// Whether the views depend on a seed even if none is given.
    #[doc(hidden)]
    pub fn is_random(&self) -> bool {
        let mut ranges = [self.elevation, self.distance, self.fov].into_iter().flatten();
        matches!(self.views, Views::Random(_) | Views::Hammersley(_))
            || ranges.any(|[least, most]| least < most)
    }

    /// Whether the views are random or have ranges, and so go by their placements.
    #[doc(hidden)]
    pub fn is_placed(&self) -> bool {
        self.is_random() || self.elevation.or(self.distance).or(self.fov).is_some()
    }

    /// Where each of the [`cameras`](Self::cameras) stands, if this `is_placed`.
    #[doc(hidden)]
    pub fn placements(&self, bounds: Option<Bounds>, size: Size) -> Result<Vec<Placement>> {
        self.check_ranges()?;
        let (bounds, up, count) = (with_extent(bounds), self.unit_up()?, self.views.count()?);
        let target = self.target.unwrap_or(bounds.center());
        let around_target = Bounds { min: bounds.min - target, max: bounds.max - target };
        let own = self.eye.map(|eye| DQuat::from_rotation_arc(up, DVec3::Y) * (eye - target));
        let seed = self.seed.or(self.is_random().then_some(0));
        let place = |view: u32| {
            let mut dice = Dice::new(seed.unwrap_or(0), Purpose::Camera, view as usize);
            let [around, height, depth, width] = [(); 4].map(|()| dice.share());
            let shift = [1, 2].map(|index| seed.map_or(0.0, |seed| random_share(seed, index)));
            let first = own.unwrap_or(DEFAULT_DIRECTION);
            let (azimuth, elevation) = self.angles([view, count], first, [around, height], shift);
            let fov = self.fov.map(|range| within(range, width)).or(match self.projection {
                Projection::Perspective { yfov_degrees } => Some(yfov_degrees),
                _ => None,
            });
            let given = self.distance.map(|range| within(range, depth)).or(own.map(DVec3::length));
            let fitted = || self.with_fov(fov).distance_for_any_side(around_target, size);
            Ok(Placement { azimuth, elevation, distance: given.map_or_else(fitted, Ok)?, fov })
        };
        let mut placements = (0..count).map(place).collect::<Result<Vec<_>>>()?;
        // Views that are known beforehand can come closer.
        if !self.is_random() && self.distance.is_none() && own.is_none() {
            let directions: Vec<_> = placements.iter().map(|it| it.direction(up)).collect();
            let lens = self.with_fov(placements[0].fov);
            let distance = lens.framing_distance(&directions, around_target, size)?;
            placements.iter_mut().for_each(|placement| placement.distance = distance);
        }
        Ok(placements)
    }

    pub(super) fn with_fov(&self, fov: Option<f64>) -> Self {
        let lens = fov.map(|yfov_degrees| Projection::Perspective { yfov_degrees });
        Self { projection: lens.unwrap_or(self.projection), ..*self }
    }

    /// A view's azimuth and elevation. An orbit begins in the y-up direction `first`. The view has
    /// `random` shares of its own, and all views have the same `shift`.
    fn angles(
        &self,
        [view, count]: [u32; 2],
        first: DVec3,
        random: [f64; 2],
        shift: [f64; 2],
    ) -> (f64, f64) {
        let (index, count) = (f64::from(view), f64::from(count));
        let first_turn = first.x.atan2(first.z) / (2.0 * PI);
        let (turns, height, band) = match self.views {
            Views::One | Views::Orbit(_) => {
                let level = first.y.atan2(first.x.hypot(first.z)).to_degrees();
                let turn = if self.views == Views::One { 0.0 } else { shift[0] };
                (first_turn + index / count + turn, random[1], [level; 2])
            }
            Views::Sphere(_) => {
                let golden_turn = (3.0 - 5f64.sqrt()) / 2.0;
                (golden_turn * index + shift[0], 1.0 - (index + 0.5) / count, [-90.0, 90.0])
            }
            Views::Random(_) => (random[0], random[1], [-90.0, 90.0]),
            Views::Hammersley(_) => {
                let radical_inverse = f64::from(view.reverse_bits()) / 2f64.powi(32);
                (radical_inverse + shift[0], (index + shift[1]) / count, [-90.0, 90.0])
            }
        };
        // Only a band that is given has been checked.
        let band = self.elevation.unwrap_or(band);
        let elevation = if band[0] < band[1] { in_band(band, height) } else { band[0] };
        (360.0 * turns.rem_euclid(1.0), elevation)
    }

    /// The distance from the origin at which a view from any side holds all of `bounds`.
    fn distance_for_any_side(&self, bounds: Bounds, size: Size) -> Result<f64> {
        let radius = corners(bounds, DAffine3::IDENTITY).map(DVec3::length).into_iter();
        let (radius, camera) = (radius.fold(0.0, f64::max), self.aimed(DVec3::Z, DVec3::ZERO)?);
        if camera.is_orthographic() {
            return Ok(2.0 * radius);
        }
        let lens = camera.clip_from_view(size);
        Ok(radius * (lens.x_axis.x.max(lens.y_axis.y) / FILL).hypot(1.0))
    }

    fn check_ranges(&self) -> Result<()> {
        type Allows = fn(f64) -> bool;
        let ranges: [(_, _, Allows, _); 3] = [
            ("elevation", self.elevation, |it| it.abs() <= 90.0, "from -90 to 90 degrees"),
            ("distance", self.distance, |it| it > 0.0 && it.is_finite(), "positive and finite"),
            ("field of view", self.fov, |it| it > 0.0 && it < 180.0, "between 0 and 180 degrees"),
        ];
        for (name, range, allows, allowed) in ranges {
            let Some([least, most]) = range else { continue };
            if let Some(end) = [least, most].into_iter().find(|&end| !allows(end)) {
                return Err(Error::Invalid(format!("the {name} is {end}, but must be {allowed}")));
            }
            if least > most {
                let fault = format!("the range of the {name} is reversed: {least} is over {most}");
                return Err(Error::Invalid(fault));
            }
        }
        let fault = match self.projection {
            _ if self.eye.is_some() && self.elevation.or(self.distance).is_some() => {
                "an eye has an elevation and a distance of its own: give either it or those"
            }
            Projection::Perspective { .. } => return Ok(()),
            _ if self.fov.is_some() => "a range of the field of view needs a centred perspective",
            _ => return Ok(()),
        };
        Err(Error::Invalid(fault.into()))
    }
}
