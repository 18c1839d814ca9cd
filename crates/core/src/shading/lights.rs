//! Every kind of light in the one form that shaders evaluate.

use glam::{DQuat, DVec3, Vec3};

use crate::{Exposure, Light, LightKind, Lights, Settings};

/// A light as shaders see it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ShadingLight {
    /// Where it is in the world. A directional light has no position.
    pub position: Option<DVec3>,
    /// The unit direction against its rays, or against a spot's axis.
    pub toward: Vec3,
    /// Linear colour × intensity.
    pub intensity: Vec3,
    /// 1 / range², or 0.
    pub inverse_range_squared: f32,
    /// The scale and offset that take the cosine from the axis to a spot's fade.
    pub cone: [f32; 2],
    /// Added to the square of GGX's alpha. A light that has some stands for a bright part of the
    /// environment, so occlusion maps dim it.
    pub softness: f32,
}

/// The key, fill and rim of the studio, with +y up: direction toward, intensity and softness.
const STUDIO: [([f32; 3], [f32; 3], f32); 3] = [
    ([-0.45, 0.72, 0.53], [2.10, 1.98, 1.80], 0.004),
    ([0.85, 0.25, 0.45], [0.50, 0.55, 0.64], 0.02),
    ([0.15, 0.45, -0.88], [0.90, 0.90, 0.92], 0.01),
];

/// The lights of a frame, with its exposure in their intensity. `own` are the scene's, and
/// `auto_stops` is what [`auto_stops`](super::auto_stops) gave for it.
pub fn lights(own: &[Light], settings: &Settings, auto_stops: f64) -> Vec<ShadingLight> {
    let (mut lights, auto_stops) = match settings.lights {
        Lights::Auto if own.is_empty() && settings.environment.is_none() => (studio(settings), 0.0),
        Lights::Auto | Lights::File => (own.iter().map(ShadingLight::new).collect(), auto_stops),
        Lights::Studio => (studio(settings), 0.0),
        Lights::None => (Vec::new(), 0.0),
    };
    let factor = match settings.exposure {
        Exposure::Auto => auto_stops.exp2(),
        Exposure::Stops(_) => settings.exposure.factor().into(),
    };
    for light in &mut lights {
        light.intensity = (light.intensity.as_dvec3() * factor).as_vec3();
    }
    lights
}

/// The most lights that a frame can have, given the scene's `own`.
pub fn max_light_count(own: &[Light]) -> usize {
    own.len().max(STUDIO.len())
}

fn studio(settings: &Settings) -> Vec<ShadingLight> {
    let upright = DQuat::from_rotation_arc(DVec3::Y, settings.up.normalize());
    let soft = |(toward, intensity, softness)| {
        let direction = upright * -Vec3::from_array(toward).as_dvec3();
        let light = Light::new(LightKind::Directional { direction }, intensity);
        ShadingLight { softness, ..ShadingLight::new(&light) }
    };
    STUDIO.map(soft).to_vec()
}

impl ShadingLight {
    /// A far disc of `radius`, in radians, that lies in the unit direction `toward`.
    pub fn disc(toward: Vec3, intensity: Vec3, radius: f32) -> Self {
        let kind = LightKind::Directional { direction: -toward.as_dvec3() };
        // A half vector turns half as far as the light's direction does.
        Self { softness: (radius / 2.0).powi(2), ..Self::new(&Light::new(kind, intensity.into())) }
    }

    /// That of the disc which it stands for.
    pub fn radius(&self) -> f32 {
        2.0 * self.softness.sqrt()
    }

    pub(super) fn new(light: &Light) -> Self {
        const NO_CONE: [f32; 2] = [0.0, 1.0];
        let (position, direction, cone) = match light.kind {
            LightKind::Directional { direction } => (None, direction, NO_CONE),
            LightKind::Point { position } => (Some(position), DVec3::ZERO, NO_CONE),
            LightKind::Spot { position, direction, inner_radians, outer_radians } => {
                let scale = 1.0 / (inner_radians.cos() - outer_radians.cos()).max(0.001);
                (Some(position), direction, [scale, -outer_radians.cos() * scale])
            }
        };
        Self {
            position,
            toward: -direction.normalize_or_zero().as_vec3(),
            intensity: light.intensity.into(),
            inverse_range_squared: if light.range > 0.0 { light.range.powi(-2) } else { 0.0 },
            cone,
            softness: 0.0,
        }
    }

    /// The lux of its strongest channel on either side of a surface at `point`. Without a
    /// `normal`, the surface faces the light.
    pub(super) fn lux(&self, point: DVec3, normal: Option<DVec3>) -> f64 {
        let (toward, fade) = self.position.map_or((self.toward.as_dvec3(), 1.0), |position| {
            let (toward, squared) =
                ((position - point).normalize(), position.distance_squared(point));
            let range = 1.0 - (squared * f64::from(self.inverse_range_squared)).powi(2);
            let [scale, offset] = self.cone.map(f64::from);
            let cone = scale * toward.dot(self.toward.as_dvec3()) + offset;
            (toward, range.max(0.0) * cone.clamp(0.0, 1.0).powi(2) / squared)
        });
        let cosine = normal.map_or(1.0, |normal| normal.dot(toward).abs());
        f64::from(self.intensity.max_element()) * fade * cosine
    }
}
