//! What a lit point sends to the camera, in f64: glTF's material with its extensions, layered as
//! `docs/reference/shading.md` says, under KHR_lights_punctual and the sky.

use std::f64::consts::{FRAC_1_SQRT_2, PI};

use glam::{DQuat, DVec3, Vec3};
use rastrum_core::{Light, LightKind, Material};

use super::lobes::{Ggx, Sheen, thin_film};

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
        self.extended(
            &Material::default(),
            self.normal.any_orthonormal_vector(),
            self.normal,
            lights,
        )
    }

    /// The same with the factors of the extensions of `more`, and with nothing behind it.
    pub fn extended(
        &self,
        more: &Material,
        tangent: DVec3,
        coat_normal: DVec3,
        lights: &[Light],
    ) -> DVec3 {
        let (n, v) = (self.normal, self.toward_camera);
        let along = DQuat::from_axis_angle(n, more.anisotropy_rotation.into()) * tangent;
        let base = Ggx::new(n, v, self.roughness).stretched(along, more.anisotropy.into());
        let [dielectric, metal] = self.fresnels(more);
        let entering =
            self.base_color * (1.0 - self.metallic) * (1.0 - base.albedo(dielectric).max_element());
        let diffuse = entering * (1.0 - f64::from(more.transmission));
        let path = f64::from(more.thickness / more.attenuation_distance);
        let passing = (entering - diffuse) * wide(more.attenuation_color).powf(path);
        let bending = f64::from(more.ior - 1.0).abs();
        let spread = if more.thickness > 0.0 { bending * FRAC_1_SQRT_2 } else { 2.0 * bending };
        let passing_alpha = self.roughness.powi(2) * spread.min(1.0);

        let (sheen, sheen_color) =
            (Sheen { n, v, roughness: more.sheen_roughness.into() }, wide(more.sheen_color));
        let (coat, glass) = (
            Ggx::new(coat_normal, v, more.clearcoat_roughness.into()),
            [DVec3::splat(0.04), DVec3::ONE],
        );
        let under_coat = 1.0 - f64::from(more.clearcoat) * coat.albedo(glass);
        let layered = |on_coat: DVec3, on_sheen: DVec3, on_base: DVec3| {
            let under_sheen = 1.0 - sheen_color.max_element() * sheen.albedo();
            on_coat * f64::from(more.clearcoat)
                + under_coat * (on_sheen * sheen_color + under_sheen * on_base)
        };

        let blurred = |toward: DVec3, alpha: f64| sky(toward.y, 0.02 + 2.0 * alpha);
        let glossy = base.albedo(dielectric).lerp(base.albedo(metal), self.metallic);
        let from_sky = layered(
            coat.albedo(glass) * blurred(coat.middle(), coat.alpha()),
            sheen.albedo() * sky((1.001 * n + v).normalize().y, 4.0),
            glossy * blurred(base.middle(), base.alpha())
                + diffuse * sky(n.y, 4.0)
                + passing * blurred(-v, passing_alpha),
        );
        let from_lights = lights.iter().map(|light| {
            let (l, illuminance) = arriving(light, self.position);
            let glossy =
                base.reflected(dielectric, l).lerp(base.reflected(metal, l), self.metallic);
            let through =
                Ggx::new(n, v, passing_alpha.sqrt()).reflected([DVec3::ONE; 2], l.reflect(n));
            let on_base = glossy + diffuse * n.dot(l).max(0.0) / PI + passing * through;
            illuminance
                * layered(coat.reflected(glass, l), DVec3::splat(sheen.reflected(l)), on_base)
        });
        self.emissive * under_coat + self.occlusion * from_sky + from_lights.sum::<DVec3>()
    }

    /// Schlick's `[f0, f90]` for the dielectric and for the metal.
    fn fresnels(&self, more: &Material) -> [[DVec3; 2]; 2] {
        let (ior, weight) = (f64::from(more.ior), f64::from(more.specular));
        let f0 = (wide(more.specular_color) * ((ior - 1.0) / (ior + 1.0)).powi(2)).min(DVec3::ONE);
        let [film_ior, nanometres] =
            [more.iridescence_ior, more.iridescence_thickness[1]].map(f64::from);
        [[f0 * weight, DVec3::splat(weight)], [self.base_color, DVec3::ONE]].map(|ends| {
            let film = thin_film(
                film_ior,
                nanometres,
                ends[0],
                self.normal.dot(self.toward_camera).abs().min(1.0),
            );
            ends.map(|end| end.lerp(film, more.iridescence.into()))
        })
    }
}

fn wide(color: [f32; 3]) -> DVec3 {
    Vec3::from(color).as_dvec3()
}

fn sky(y: f64, blur: f64) -> DVec3 {
    let above = DVec3::new(0.62, 0.61, 0.60).lerp(DVec3::new(0.34, 0.38, 0.45), y.clamp(0.0, 1.0));
    DVec3::new(0.21, 0.20, 0.19).lerp(above, 0.5 + 0.5 * y * (1.0 + blur) / (y.abs() + blur))
}

/// The direction toward `light`, and the lux on a surface at `point` that faces it.
fn arriving(light: &Light, point: DVec3) -> (DVec3, DVec3) {
    let intensity = wide(light.intensity);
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
