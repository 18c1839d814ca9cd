//! The white furnace: under an even light of 1, a surface that absorbs nothing sends out 1.
//!
//! The light here is thousands of directional lights, so the shader's own lobes are integrated, and
//! a fit of their albedo that is wrong shows.

use std::f64::consts::{PI, TAU};

use glam::{DVec3, Vec3};
use rastrum_core::{
    Backend, Camera, Exposure, Light, LightKind, Material, Primitive, Projection, Scene, Size,
};
use rastrum_tests::{Outcome, Suite, Target, ensure};

use super::{color_settings, colors};

const COSINES: [f64; 7] = [0.02, 0.06, 0.15, 0.3, 0.5, 0.75, 1.0];
const ROUGHNESSES: [f32; 9] = [0.0, 0.1, 0.17, 0.25, 0.35, 0.5, 0.65, 0.8, 1.0];

pub fn register(suite: &mut Suite) {
    let mut add = |name: &str, finish: fn(&mut Material, f32)| {
        suite.test(&format!("a_furnace_hides_{name}"), move || furnace(finish));
    };
    add("metal", |it, roughness| (it.metallic, it.roughness) = (1.0, roughness));
    add("half_metal", |it, roughness| (it.metallic, it.roughness) = (0.5, roughness));
    add("a_dielectric", |it, roughness| it.roughness = roughness);
    add("diamond", |it, roughness| (it.ior, it.roughness) = (2.4, roughness));
    add("thin_glass", |it, roughness| (it.transmission, it.roughness) = (1.0, roughness));
    add("sheen", |it, roughness| (it.sheen_color, it.sheen_roughness) = ([1.0; 3], roughness));
    add("a_clear_coat", |it, roughness| (it.clearcoat, it.clearcoat_roughness) = (1.0, roughness));
}

fn furnace(finish: fn(&mut Material, f32)) -> Outcome {
    let mut backend = Target::CPU.open(0)?;
    for (cosine, roughness) in COSINES.into_iter().flat_map(|it| ROUGHNESSES.map(|r| (it, r))) {
        let mut material = Material::default();
        material.base_color = [1.0; 4];
        finish(&mut material, roughness);
        let found =
            radiance(&mut *backend, material, cosine, f64::from(roughness).max(0.06).powi(2))?;
        let is_hidden = found.abs_diff_eq(DVec3::ONE, 0.01);
        ensure!(
            is_hidden,
            "it sends {found} at a roughness of {roughness} and a cosine of {cosine}"
        );
    }
    Ok(())
}

/// Of a floor in the plane z = 0, seen at `cosine` from its normal.
fn radiance(
    backend: &mut dyn Backend,
    material: Material,
    cosine: f64,
    alpha: f64,
) -> Outcome<DVec3> {
    let toward_camera = DVec3::new((1.0 - cosine * cosine).sqrt(), 0.0, cosine);
    let corners = [Vec3::new(-9.0, -9.0, 0.0), Vec3::new(9.0, -9.0, 0.0), Vec3::new(0.0, 9.0, 0.0)];
    let mut scene = Scene::from_primitive(Primitive::triangles(corners.into(), vec![0, 1, 2]));
    let sides: &[f64] = if material.transmission > 0.0 { &[1.0, -1.0] } else { &[1.0] };
    scene.materials[0] = material;
    for (toward, solid_angle) in directions(toward_camera, alpha) {
        scene.lights.extend(sides.iter().map(|&side| {
            let direction = -toward * DVec3::new(1.0, 1.0, side);
            Light::new(LightKind::Directional { direction }, [solid_angle as f32; 3])
        }));
    }
    let lens = Projection::Orthographic { height: 0.01 };
    let camera = Camera::look_at(toward_camera, DVec3::ZERO, DVec3::Y, lens, 0.1, 10.0)?;
    let mut settings = color_settings(Target::CPU);
    (settings.size, settings.exposure) = (Size::new(1, 1), Exposure::Stops(0.0));
    settings.environment_strength = 0.0;
    Ok(colors(backend, scene, camera, &settings)?[0].truncate())
}

/// Directions that cover the upper hemisphere, each with its solid angle. Half are spread over all of
/// it and half crowd into the highlight, weighted by Veach's balance heuristic.
fn directions(v: DVec3, alpha: f64) -> impl Iterator<Item = (DVec3, f64)> {
    const COUNT: u32 = 4096;
    let even = (0..COUNT).map(|index| {
        let turn = TAU * f64::from(index) * (5.0_f64.sqrt() - 1.0) / 2.0;
        ((f64::from(index) + 0.5) / f64::from(COUNT), turn)
    });
    let spherical = |z: f64, turn: f64| {
        let radius = (1.0 - z * z).sqrt();
        DVec3::new(radius * turn.cos(), radius * turn.sin(), z)
    };
    let stretch = DVec3::new(alpha, alpha, 1.0);
    let stretched = (v * stretch).normalize();
    let pairs = even.flat_map(move |(share, turn)| {
        // The visible normals of GGX, after Dupuy and Benyoub (2023).
        let cap = spherical(share * (1.0 + stretched.z) - stretched.z, turn);
        [spherical(share * share, turn), (-v).reflect(((cap + stretched) * stretch).normalize())]
    });
    pairs.filter(|l| l.z > 0.0).map(move |l| {
        let d = 1.0 / (PI * alpha * alpha * ((l + v).normalize() / stretch).length().powi(4));
        let density = 1.0 / (2.0 * TAU * l.z.sqrt()) + d / (2.0 * (v.z + (v * stretch).length()));
        (l, 1.0 / (density * f64::from(COUNT)))
    })
}
