//! glTF's metallic-roughness model under punctual lights and a sky, and the tone map.

use std::f32::consts::FRAC_1_PI;

use glam::Vec3A;
use rastrum_core::shading::{MIN_ROUGHNESS, SKY_FLOOR, SKY_HORIZON, SKY_ZENITH, ShadingLight};

use super::saturate;

const DIELECTRIC_REFLECTANCE: f32 = 0.04;

/// A point of a surface, in eye space.
pub struct LitPoint {
    pub position: Vec3A,
    pub normal: Vec3A,
    pub toward_camera: Vec3A,
    pub base_color: Vec3A,
    pub metallic: f32,
    pub roughness: f32,
    pub occlusion: f32,
    pub emissive: Vec3A,
}

/// The terms that all lights share.
struct Brdf {
    normal: Vec3A,
    toward_camera: Vec3A,
    view_cosine: f32,
    diffuse: Vec3A,
    reflectance: Vec3A,
    roughness: f32,
    alpha: f32,
}

impl LitPoint {
    /// What leaves toward the camera. Each light comes with its position in eye space.
    pub fn radiance(&self, lights: &[(ShadingLight, Option<Vec3A>)]) -> Vec3A {
        let brdf = self.brdf();
        let mut sum = self.emissive + brdf.environment() * self.occlusion;
        for (light, position) in lights {
            let (toward, fade) = match position {
                Some(position) => falloff(light, position - self.position),
                None => (light.toward.into(), 1.0),
            };
            let fade = if light.softness > 0.0 { fade * self.occlusion } else { fade };
            let cosine = self.normal.dot(toward);
            if cosine > 0.0 && fade > 0.0 {
                let irradiance = Vec3A::from(light.intensity) * (fade * cosine * FRAC_1_PI);
                sum += irradiance * brdf.reflect(toward, cosine, light.softness);
            }
        }
        sum
    }

    fn brdf(&self) -> Brdf {
        let metallic = saturate(self.metallic);
        let roughness = saturate(self.roughness).max(MIN_ROUGHNESS);
        Brdf {
            normal: self.normal,
            toward_camera: self.toward_camera,
            view_cosine: self.normal.dot(self.toward_camera).abs().max(1e-4),
            diffuse: self.base_color * (1.0 - metallic),
            reflectance: Vec3A::splat(DIELECTRIC_REFLECTANCE).lerp(self.base_color, metallic),
            roughness,
            alpha: roughness * roughness,
        }
    }
}

impl Brdf {
    /// Pi times the BRDF for light from `toward`, whose cosine with the normal is `cosine`.
    fn reflect(&self, toward: Vec3A, cosine: f32, softness: f32) -> Vec3A {
        let half = toward + self.toward_camera;
        let half = half * (1.0 / half.length_squared().max(1e-12).sqrt());
        let alpha2 = (self.alpha * self.alpha + softness).min(1.0);
        // The cross product keeps the precision that 1 - cosine² would lose in a highlight.
        let spread =
            self.normal.cross(half).length_squared() + self.normal.dot(half).powi(2) * alpha2;
        let shadowing = |cosine: f32| (cosine * cosine * (1.0 - alpha2) + alpha2).sqrt();
        let masking = cosine * shadowing(self.view_cosine) + self.view_cosine * shadowing(cosine);
        let specular = 0.5 * alpha2 / (spread * spread * masking).max(1e-20);
        let fresnel = schlick(self.toward_camera.dot(half));
        self.diffuse * ((1.0 - DIELECTRIC_REFLECTANCE) * (1.0 - fresnel))
            + self.reflectance.lerp(Vec3A::ONE, fresnel) * specular
    }

    fn environment(&self) -> Vec3A {
        let Self { normal, toward_camera, reflectance, alpha, .. } = *self;
        let mirrored = 2.0 * normal.dot(toward_camera) * normal.y - toward_camera.y;
        let reflected = mirrored + (normal.y - mirrored) * (alpha * alpha);
        let grazing = reflectance.max(Vec3A::splat(1.0 - self.roughness));
        let fresnel = reflectance.lerp(grazing, schlick(self.view_cosine)) * (1.0 - 0.25 * alpha);
        self.diffuse * (1.0 - fresnel) * sky(normal.y, 4.0)
            + fresnel * sky(reflected, 0.02 + 2.0 * alpha)
    }
}

/// The direction toward a light at `offset`, and the share of its intensity that arrives.
fn falloff(light: &ShadingLight, offset: Vec3A) -> (Vec3A, f32) {
    let squared_distance = offset.length_squared().max(1e-20);
    let toward = offset * (1.0 / squared_distance.sqrt());
    let range = saturate(1.0 - (squared_distance * light.inverse_range_squared).powi(2));
    let cone = saturate(light.cone[0] * toward.dot(light.toward.into()) + light.cone[1]);
    (toward, range * cone * cone / squared_distance)
}

fn schlick(cosine: f32) -> f32 {
    saturate(1.0 - cosine).powi(5)
}

fn sky(height: f32, blur: f32) -> Vec3A {
    let above = Vec3A::from(SKY_HORIZON).lerp(SKY_ZENITH.into(), saturate(height));
    Vec3A::from(SKY_FLOOR).lerp(above, 0.5 + 0.5 * height * (1.0 + blur) / (height.abs() + blur))
}

/// Khronos PBR Neutral.
pub fn neutral_tonemap(color: Vec3A) -> Vec3A {
    let low = color.min_element();
    let color = color - if low < 0.08 { low - 6.25 * low * low } else { 0.04 };
    let peak = color.max_element();
    if peak <= 0.76 {
        return color;
    }
    let top = 1.0 - 0.24 * 0.24 / (peak - 0.52);
    Vec3A::splat(top).lerp(color * (top / peak), 1.0 / (0.15 * (peak - top) + 1.0))
}
