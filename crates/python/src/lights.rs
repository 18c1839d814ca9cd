//! Lights cross to and from Python as dicts.

use pyo3::prelude::*;
use rastrum::glam::DVec3;
use rastrum::{Light, LightKind};

/// The fields of `rastrum.Light`. Those that its kind lacks are `None`.
#[derive(FromPyObject, IntoPyObject)]
#[pyo3(from_item_all)]
pub struct LightRecord {
    position: Option<[f64; 3]>,
    direction: Option<[f64; 3]>,
    /// The inner and the outer, in radians.
    angles: Option<[f32; 2]>,
    intensity: [f32; 3],
    range: f32,
}

impl LightRecord {
    pub fn new(light: &Light) -> Self {
        let (position, direction, angles) = match light.kind {
            LightKind::Directional { direction } => (None, Some(direction), None),
            LightKind::Point { position } => (Some(position), None, None),
            LightKind::Spot { position, direction, inner_radians, outer_radians } => {
                (Some(position), Some(direction), Some([inner_radians, outer_radians]))
            }
            _ => unreachable!("this crate is released with the library"),
        };
        let [position, direction] = [position, direction].map(|vector| vector.map(Into::into));
        Self { position, direction, angles, intensity: light.intensity, range: light.range }
    }

    pub fn light(&self) -> Light {
        let direction = self.direction.map_or(DVec3::ZERO, DVec3::from);
        let kind = match (self.position.map(DVec3::from), self.angles) {
            (None, _) => LightKind::Directional { direction },
            (Some(position), None) => LightKind::Point { position },
            (Some(position), Some([inner_radians, outer_radians])) => {
                LightKind::Spot { position, direction, inner_radians, outer_radians }
            }
        };
        let mut light = Light::new(kind, self.intensity);
        light.range = self.range;
        light
    }
}
