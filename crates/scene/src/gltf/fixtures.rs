//! The cameras and lights that nodes carry.

use std::f32::consts::FRAC_PI_4;

use glam::DAffine3;
use rastrum_core::animation::{camera_on_node, light_on_node};
use rastrum_core::{Light, LightKind, Projection, SceneCamera};

use super::schema::{self, Node};
use crate::Parsed;
use crate::text::quoted;

pub fn camera(json: &schema::Camera, node: &Node, world: DAffine3) -> Parsed<SceneCamera> {
    let (projection, frustum) = match (json.kind.as_str(), &json.perspective, &json.orthographic) {
        ("orthographic", _, Some(frustum)) | (_, None, Some(frustum)) => {
            (Projection::Orthographic { height: 2.0 * frustum.ymag.abs() }, frustum)
        }
        (_, Some(frustum), _) => {
            (Projection::Perspective { yfov_degrees: frustum.yfov.to_degrees() }, frustum)
        }
        _ => return Err("it has no projection".into()),
    };
    let planes = [frustum.znear, frustum.zfar.unwrap_or(f64::INFINITY)];
    let camera = camera_on_node(projection, planes, world).map_err(|error| error.to_string())?;
    let name = [&json.name, &node.name].into_iter().flatten().find(|name| !name.is_empty());
    Ok(SceneCamera::new(name.cloned().unwrap_or_default(), camera))
}

pub fn light(json: &schema::Light, world: DAffine3) -> Parsed<Light> {
    let (position, direction) = light_on_node(world);
    let kind = match json.kind.as_str() {
        "directional" => LightKind::Directional { direction },
        "point" => LightKind::Point { position },
        "spot" => LightKind::Spot {
            position,
            direction,
            inner_radians: json.spot.inner_cone_angle,
            outer_radians: json.spot.outer_cone_angle.unwrap_or(FRAC_PI_4),
        },
        other => return Err(format!("{} is not a type of light", quoted(other))),
    };
    let intensity = json.intensity.unwrap_or(1.0);
    let mut light = Light::new(kind, json.color.unwrap_or([1.0; 3]).map(|c| c * intensity));
    light.range = json.range.filter(|&range| range > 0.0).unwrap_or(f32::INFINITY);
    Ok(light)
}
