//! Cameras, lights and materials in the form that `kernels/lighting` reads.

use bytemuck::Zeroable;
use glam::{DVec3, Vec2};
use rastrum_core::shading::{ShadingLight, ViewFrame};
use rastrum_core::{Camera, Material, Settings};

use crate::layouts::*;
use crate::{Float4, Span};

impl ShadeView {
    /// That of `camera` under `settings`.
    pub fn new(camera: &Camera, settings: &Settings) -> Self {
        let frame = ViewFrame::new(camera, settings);
        Self {
            eye_from_clip: [0, 1, 2].map(|row| Float4(frame.eye_from_clip.row(row).into())),
            output_from_world: Float4::rows(frame.output_from_world),
            toward_camera: Float4::rows(frame.toward_camera_from_pixel(settings.size)),
            orthographic: camera.is_orthographic().into(),
            eye: frame.eye.into(),
            first_light: 0,
        }
    }
}

impl Illumination {
    /// `first` are up to `CONSTANT_LIGHTS` of a frame's lights, and `more_lights` the rest.
    pub fn new(first: &[ShadeLight], more_lights: Span<ShadeLight>, settings: &Settings) -> Self {
        let mut lights = [ShadeLight::zeroed(); _];
        lights[..first.len()].copy_from_slice(first);
        let exposure = settings.exposure.factor();
        let few_directional = more_lights.count() == 0
            && first.len() <= FEW_LIGHTS as usize
            && first.iter().all(|it| it.positioned == 0);
        Self {
            lights,
            more_lights,
            cache: LightCache::zeroed(),
            up: settings.up.normalize().as_vec3().into(),
            exposure,
            sky_strength: exposure * settings.environment_strength,
            light_count: first.len() as u32,
            few_directional: few_directional.into(),
            padding: 0,
        }
    }
}

impl From<&ShadingLight> for ShadeLight {
    fn from(light: &ShadingLight) -> Self {
        Self {
            toward: light.toward.into(),
            positioned: light.position.is_some().into(),
            intensity: light.intensity.into(),
            softness: light.softness,
            position: light.position.unwrap_or_default().into(),
            cone: light.cone,
            inverse_range_squared: light.inverse_range_squared,
            padding: [0; _],
        }
    }
}

impl From<DVec3> for WorldPoint {
    fn from(point: DVec3) -> Self {
        let coarse = point.as_vec3();
        Self { coarse: coarse.into(), fine: (point - coarse.as_dvec3()).as_vec3().into() }
    }
}

impl From<&Material> for ExtensionFactors {
    fn from(material: &Material) -> Self {
        // It stays finite, so that a thickness of 0 absorbs nothing.
        let rate = |left: f32| {
            (-left.max(f32::MIN_POSITIVE).ln() / material.attenuation_distance).min(f32::MAX)
        };
        Self {
            specular_color: material.specular_color,
            specular: material.specular,
            sheen_color: material.sheen_color,
            sheen_roughness: material.sheen_roughness,
            absorption: material.attenuation_color.map(rate),
            thickness: material.thickness,
            ior: material.ior,
            transmission: material.transmission,
            clearcoat: material.clearcoat,
            clearcoat_roughness: material.clearcoat_roughness,
            iridescence: material.iridescence,
            iridescence_ior: material.iridescence_ior,
            iridescence_thickness: material.iridescence_thickness,
            anisotropy: material.anisotropy,
            anisotropy_turn: Vec2::from_angle(material.anisotropy_rotation).into(),
            clearcoat_normal_scale: material.clearcoat_normal_scale,
        }
    }
}
