//! The `[[light]]` and `[[camera]]` tables.

use glam::DVec3;
use rastrum_core::{Bounds, Camera, Light, LightKind, Projection, SceneCamera};

use super::schema::{self, LightType};
use crate::Parsed;

const DEFAULT_FOV_DEGREES: f64 = 45.0;

pub fn light(table: &schema::Light) -> Parsed<Light> {
    let position = table.position.map(DVec3::from).filter(|position| position.is_finite());
    let position = position.ok_or("the light needs a finite `position`");
    let direction = table.direction.and_then(|direction| DVec3::from(direction).try_normalize());
    let direction = direction.ok_or("the light needs a `direction` that is not zero");
    let (inner, outer) = (table.inner_angle.unwrap_or(0.0), table.outer_angle.unwrap_or(45.0));
    let kind = match table.kind {
        LightType::Directional => LightKind::Directional { direction: direction? },
        LightType::Point => LightKind::Point { position: position? },
        LightType::Spot if !(0.0 <= inner && inner <= outer && outer <= 90.0) => {
            return Err(format!(
                "the angles are {inner} and {outer}, but must rise from 0 to 90 degrees"
            ));
        }
        LightType::Spot => LightKind::Spot {
            position: position?,
            direction: direction?,
            inner_radians: inner.to_radians(),
            outer_radians: outer.to_radians(),
        },
    };
    let intensity =
        table.color.unwrap_or([1.0; 3]).map(|value| value * table.intensity.unwrap_or(1.0));
    let mut light = Light::new(kind, intensity);
    light.range = table.range.unwrap_or(f32::INFINITY);
    if light.range > 0.0 && intensity.iter().all(|value| (0.0..f32::INFINITY).contains(value)) {
        return Ok(light);
    }
    Err("a light's `color` and `intensity` must be finite and not negative, and its `range` positive".into())
}

/// Planes that are not given take in all of `bounds` that lies ahead.
pub fn camera(table: &schema::Camera, bounds: Option<Bounds>) -> Parsed<SceneCamera> {
    let (eye, target) = (DVec3::from(table.eye), DVec3::from(table.target));
    let reach = bounds.map_or(0.0, |bounds| eye.distance(bounds.center()) + bounds.radius());
    let reach = reach.max(eye.distance(target));
    let (projection, near, far) = match (table.fov, table.ortho) {
        (Some(_), Some(_)) => return Err("a camera has `fov` or `ortho`, not both".into()),
        (None, Some(height)) => (Projection::Orthographic { height }, 0.0, 1.01 * reach),
        (fov, None) => {
            let yfov_degrees = fov.unwrap_or(DEFAULT_FOV_DEGREES);
            (Projection::Perspective { yfov_degrees }, 1e-4 * eye.distance(target), f64::INFINITY)
        }
    };
    let up = table.up.map_or(DVec3::Y, DVec3::from);
    let camera = Camera::look_at(
        eye,
        target,
        up,
        projection,
        table.near.unwrap_or(near),
        table.far.unwrap_or(far),
    );
    Ok(SceneCamera::new(&table.name, camera.map_err(|error| error.to_string())?))
}
