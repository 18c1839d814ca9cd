//! The punctual lights of glTF's KHR_lights_punctual, in world space.

use glam::DVec3;

/// Where a light is and where it shines.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum LightKind {
    /// Parallel rays.
    Directional {
        /// The way that the light travels.
        direction: DVec3,
    },
    /// Rays from a point, in all directions.
    Point {
        /// Where it is.
        position: DVec3,
    },
    /// Rays from a point, within a cone.
    Spot {
        /// Where it is.
        position: DVec3,
        /// The cone's axis.
        direction: DVec3,
        /// The angle from the axis at which it starts to fade.
        inner_radians: f32,
        /// The angle from the axis at which it ends.
        outer_radians: f32,
    },
}

/// A light with no size.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Light {
    /// Its shape and place.
    pub kind: LightKind,
    /// Linear colour × intensity: lux for a directional light, candela for the others.
    pub intensity: [f32; 3],
    /// The distance at which a point or spot light has faded out. It may be infinite.
    pub range: f32,
}

impl Light {
    /// A light of unlimited range.
    pub fn new(kind: LightKind, intensity: [f32; 3]) -> Self {
        Self { kind, intensity, range: f32::INFINITY }
    }
}
