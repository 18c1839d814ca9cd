//! What a lit point sends to the camera, in f64 and in the form that its sources give: appendix B
//! of the glTF 2.0 specification, KHR_lights_punctual, and the Khronos PBR Neutral specification.
//! The sky is that of `docs/shading.md`.

use std::f64::consts::PI;

use glam::{DVec3, Vec3};
use rastrum_core::{Light, LightKind};

/// A point of a surface with its material's values there. Directions are unit vectors.
#[derive(Clone, Copy, Debug)]
pub struct LitPoint {
    /// Its place in the world.
    pub position: DVec3,
    /// The normal that lighting uses.
    pub normal: DVec3,
    /// The direction toward the camera.
    pub toward_camera: DVec3,
    /// Linear RGB.
    pub base_color: DVec3,
    /// From 0 to 1.
    pub metallic: f64,
    /// Perceptual roughness, from 0 to 1.
    pub roughness: f64,
    /// The share of the sky that reaches it.
    pub occlusion: f64,
    /// Linear RGB.
    pub emissive: DVec3,
}

impl LitPoint {
    /// Its radiance under `lights` and the sky, with +y up.
    pub fn radiance(&self, lights: &[Light]) -> DVec3 {
        let point = Self { roughness: self.roughness.max(0.06), ..*self };
        let reflected = lights.iter().map(|light| {
            let (toward, illuminance) = arriving(light, self.position);
            point.brdf(toward) * illuminance * self.normal.dot(toward).max(0.0)
        });
        self.emissive + self.occlusion * point.reflected_sky() + reflected.sum::<DVec3>()
    }

    fn brdf(&self, l: DVec3) -> DVec3 {
        let (n, v, a2) = (self.normal, self.toward_camera, self.roughness.powi(4));
        let h = (l + v).normalize();
        let (nl, nv) = (n.dot(l).abs(), n.dot(v).abs());
        let d = a2 / (PI * (n.dot(h).powi(2) * (a2 - 1.0) + 1.0).powi(2));
        let root = |cosine: f64| (a2 + (1.0 - a2) * cosine * cosine).sqrt();
        let g = 2.0 * nl * nv / (nv * root(nl) + nl * root(nv));
        let specular = DVec3::splat(g * d / (4.0 * nl * nv));
        let weight = (1.0 - v.dot(h).abs()).powi(5);
        let dielectric = (self.base_color / PI).lerp(specular, 0.04 + (1.0 - 0.04) * weight);
        let metal = specular * (self.base_color + (1.0 - self.base_color) * weight);
        dielectric.lerp(metal, self.metallic)
    }

    fn reflected_sky(&self) -> DVec3 {
        let (n, v, alpha) = (self.normal, self.toward_camera, self.roughness.powi(2));
        let f0 = DVec3::splat(0.04).lerp(self.base_color, self.metallic);
        let grazing = f0.max(DVec3::splat(1.0 - self.roughness));
        let f = f0.lerp(grazing, (1.0 - n.dot(v).abs()).powi(5)) * (1.0 - 0.25 * alpha);
        let r = (-v).reflect(n).lerp(n, alpha * alpha);
        self.base_color * (1.0 - self.metallic) * (1.0 - f) * sky(n.y, 4.0)
            + f * sky(r.y, 0.02 + 2.0 * alpha)
    }
}

fn sky(y: f64, blur: f64) -> DVec3 {
    let above = DVec3::new(0.62, 0.61, 0.60).lerp(DVec3::new(0.34, 0.38, 0.45), y.clamp(0.0, 1.0));
    DVec3::new(0.21, 0.20, 0.19).lerp(above, 0.5 + 0.5 * y * (1.0 + blur) / (y.abs() + blur))
}

/// The direction toward `light`, and the lux on a surface at `point` that faces it.
fn arriving(light: &Light, point: DVec3) -> (DVec3, DVec3) {
    let intensity = Vec3::from(light.intensity).as_dvec3();
    let from = |position: DVec3| {
        let distance = position.distance(point);
        let window = (1.0 - (distance / f64::from(light.range)).powi(4)).clamp(0.0, 1.0);
        ((position - point) / distance, intensity * window / distance.powi(2))
    };
    match light.kind {
        LightKind::Directional { direction } => (-direction.normalize(), intensity),
        LightKind::Point { position } => from(position),
        LightKind::Spot { position, direction, inner_radians, outer_radians } => {
            let (toward, lux) = from(position);
            let [inner, outer] = [inner_radians, outer_radians].map(|it| f64::from(it).cos());
            let within = (direction.normalize().dot(-toward) - outer) / (inner - outer);
            (toward, lux * within.clamp(0.0, 1.0).powi(2))
        }
        other => panic!("the oracle does not know {other:?}"),
    }
}

/// Khronos PBR Neutral, with the names of its specification.
pub fn pbr_neutral(color: DVec3) -> DVec3 {
    const F90: f64 = 0.04;
    const KS: f64 = 0.8 - F90;
    const KD: f64 = 0.15;
    let x = color.min_element();
    let f = if x <= 2.0 * F90 { x - x * x / (4.0 * F90) } else { F90 };
    let p = (color - f).max_element();
    if p <= KS {
        return color - f;
    }
    let pn = 1.0 - (1.0 - KS).powi(2) / (p + 1.0 - 2.0 * KS);
    let g = 1.0 / (KD * (p - pn) + 1.0);
    (color - f) * (pn / p) * g + pn * (1.0 - g)
}
