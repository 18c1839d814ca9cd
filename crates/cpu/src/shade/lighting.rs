//! glTF's metallic-roughness model under punctual lights and a sky, and the tone map.

use std::f32::consts::FRAC_1_PI;

use glam::Vec3;
use pulp::Simd;
use rastrum_core::shading::{MIN_ROUGHNESS, SKY_FLOOR, SKY_HORIZON, SKY_ZENITH, ShadingLight};

use crate::simd::Floats;

const DIELECTRIC_REFLECTANCE: f32 = 0.04;

/// A point of a surface, in eye space.
pub struct LitPoint<S: Simd> {
    pub position: Floats<S, 3>,
    pub normal: Floats<S, 3>,
    pub toward_camera: Floats<S, 3>,
    pub base_color: Floats<S, 3>,
    pub metallic: Floats<S>,
    pub roughness: Floats<S>,
    pub occlusion: Floats<S>,
    pub emissive: Floats<S, 3>,
}

/// The terms that all lights share.
struct Brdf<S: Simd> {
    normal: Floats<S, 3>,
    toward_camera: Floats<S, 3>,
    view_cosine: Floats<S>,
    diffuse: Floats<S, 3>,
    reflectance: Floats<S, 3>,
    roughness: Floats<S>,
    alpha: Floats<S>,
}

impl<S: Simd> LitPoint<S> {
    /// What leaves toward the camera. Each light comes with its position in eye space.
    #[inline(always)]
    pub fn radiance(
        &self,
        lights: &[(ShadingLight, Option<Vec3>)],
        up: Vec3,
        exposure: f32,
    ) -> Floats<S, 3> {
        let (brdf, simd) = (self.brdf(), self.normal.simd());
        let mut sum = (self.emissive + brdf.environment(up.into()) * self.occlusion) * exposure;
        for (light, position) in lights {
            let (toward, fade) = match position {
                Some(position) => falloff(light, -(self.position - position.to_array())),
                None => (Floats::splat(simd, light.toward.to_array()), Floats::splat(simd, 1.0)),
            };
            let fade = if light.softness > 0.0 { fade * self.occlusion } else { fade };
            let cosine = self.normal.dot(toward);
            let reached = cosine.greater(0.0) & fade.greater(0.0);
            if reached.any() {
                let reflected = brdf.reflect(toward, cosine, light.softness) * (fade * cosine);
                sum =
                    reached.select(sum + reflected * (light.intensity * FRAC_1_PI).to_array(), sum);
            }
        }
        sum
    }

    #[inline(always)]
    fn brdf(&self) -> Brdf<S> {
        let metallic = self.metallic.saturate();
        let roughness = self.roughness.at_least(MIN_ROUGHNESS).at_most(1.0);
        Brdf {
            normal: self.normal,
            toward_camera: self.toward_camera,
            view_cosine: self.normal.dot(self.toward_camera).abs().at_least(1e-4),
            diffuse: self.base_color * (1.0 - metallic),
            reflectance: self.base_color * metallic + DIELECTRIC_REFLECTANCE * (1.0 - metallic),
            roughness,
            alpha: roughness.squared(),
        }
    }
}

impl<S: Simd> Brdf<S> {
    /// Pi times the BRDF for light from `toward`, whose cosine with the normal is `cosine`.
    #[inline(always)]
    fn reflect(&self, toward: Floats<S, 3>, cosine: Floats<S>, softness: f32) -> Floats<S, 3> {
        // Left at its length, which is twice its cosine with either of the two.
        let half = toward + self.toward_camera;
        let squared_length = half.dot(half).at_least(1e-12);
        let fresnel = schlick(0.5 * squared_length.sqrt());
        let alpha2 = (self.alpha.squared() + softness).at_most(1.0);
        // The cross product keeps the precision that 1 - cosine² would lose in a highlight.
        let spread =
            self.normal.cross(half).squared().sum() + self.normal.dot(half).squared() * alpha2;
        let cosines = Floats::from_components([cosine, self.view_cosine]);
        let shadowing = (cosines.squared() * (1.0 - alpha2) + alpha2).sqrt();
        let masking = shadowing.dot([self.view_cosine, cosine]);
        let scale = squared_length.squared();
        let specular = 0.5 * alpha2 * scale / (spread.squared() * masking).at_least(1e-20 * scale);
        self.diffuse * ((1.0 - DIELECTRIC_REFLECTANCE) * (1.0 - fresnel))
            + self.reflectance.mix(1.0, fresnel) * specular
    }

    #[inline(always)]
    fn environment(&self, up: [f32; 3]) -> Floats<S, 3> {
        let Self { normal, toward_camera, reflectance, alpha, .. } = *self;
        let height = normal.dot(up);
        let mirrored = 2.0 * normal.dot(toward_camera) * height - toward_camera.dot(up);
        let reflected = mirrored.mix(height, alpha.squared());
        let grazing = reflectance.at_least(1.0 - self.roughness);
        let fresnel = reflectance.mix(grazing, schlick(self.view_cosine)) * (1.0 - 0.25 * alpha);
        self.diffuse * (1.0 - fresnel) * sky(height, Floats::splat(normal.simd(), 4.0))
            + fresnel * sky(reflected, 0.02 + 2.0 * alpha)
    }
}

/// The direction toward a light at `offset`, and the share of its intensity that arrives.
#[inline(always)]
fn falloff<S: Simd>(light: &ShadingLight, offset: Floats<S, 3>) -> (Floats<S, 3>, Floats<S>) {
    let squared_distance = offset.dot(offset).at_least(1e-20);
    let nearness = 1.0 / squared_distance.sqrt();
    let toward = offset * nearness;
    let range = (1.0 - (squared_distance * light.inverse_range_squared).squared()).saturate();
    let cone = (light.cone[0] * toward.dot(light.toward.to_array()) + light.cone[1]).saturate();
    (toward, range * (cone * nearness).squared())
}

#[inline(always)]
fn schlick<S: Simd>(cosine: Floats<S>) -> Floats<S> {
    let away = (1.0 - cosine).saturate();
    away.squared().squared() * away
}

#[inline(always)]
fn sky<S: Simd>(height: Floats<S>, blur: Floats<S>) -> Floats<S, 3> {
    let above =
        Floats::<S, 3>::splat(height.simd(), SKY_HORIZON).mix(SKY_ZENITH, height.saturate());
    above.mix(SKY_FLOOR, 0.5 - 0.5 * height * (1.0 + blur) / (height.abs() + blur))
}

/// Khronos PBR Neutral.
#[inline(always)]
pub fn neutral_tonemap<S: Simd>(color: Floats<S, 3>) -> Floats<S, 3> {
    let low = color.least().at_most(0.08);
    let color = color - (low - 6.25 * low * low);
    let peak = color.greatest();
    let bright = peak.greater(0.76);
    if !bright.any() {
        return color;
    }
    let top = 1.0 - 0.24 * 0.24 / (peak - 0.52);
    bright.select((color * (top / peak) - top) * (1.0 / (0.15 * (peak - top) + 1.0)) + top, color)
}
