//! Environments, shadows and bounced light give what geometry says that they should.

mod bounce;
mod environment;
mod shadows;
mod sharing;

use std::f64::consts::{PI, TAU};
use std::sync::Arc;

use glam::{DAffine3, DVec3, Vec3, Vec4};
use rastrum_core::{
    Backend, Camera, Environment, Exposure, Instance, Lighting, Lights, Material, Output,
    Primitive, Projection, Scene, Settings, Size,
};
use rastrum_tests::{Outcome, Suite, Target, ensure};

pub use sharing::every_kernel;

pub fn register(suite: &mut Suite) {
    environment::register(suite);
    shadows::register(suite);
    bounce::register(suite);
    sharing::register(suite);
}

const TARGETS: [Target; 3] = [Target::CPU, Target::EMULATED[1], Target::GPU[1]];

/// A back end, and settings for one linear pixel under the scene's own lights and a black sky.
struct Studio {
    backend: Box<dyn Backend>,
    settings: Settings,
    /// Where the test's own coordinates are in the world.
    place: DAffine3,
}

impl Studio {
    fn new(target: Target, lighting: Lighting) -> Outcome<Self> {
        let mut settings = target.settings(Size::new(1, 1));
        (settings.outputs, settings.lighting) = (vec![Output::Color], lighting);
        (settings.lights, settings.exposure) = (Lights::File, Exposure::Stops(0.0));
        (settings.light_quality, settings.environment_strength) = (2, 0.0);
        Ok(Self { backend: target.open(0)?, settings, place: DAffine3::IDENTITY })
    }

    fn shine(&mut self, radiance: impl Fn(DVec3) -> DVec3) -> Outcome {
        let size = Size::new(128, 64);
        let texel = |index: usize| {
            let (u, v) =
                (((index % 128) as f64 + 0.5) / 128.0, ((index / 128) as f64 + 0.5) / 64.0);
            let (turn, (radius, y)) = (TAU * (u - 0.5), (PI * v).sin_cos());
            radiance(DVec3::new(radius * turn.cos(), y, radius * turn.sin())).as_vec3().into()
        };
        let texels = (0..size.pixel_count()).map(texel).collect();
        self.settings.environment = Some(Environment::new(size, texels)?);
        self.settings.environment_strength = 1.0;
        Ok(())
    }

    fn set(&mut self, mut scene: Scene) -> Outcome {
        scene.instances.iter_mut().for_each(|instance| instance.world_from_model = self.place);
        Ok(self.backend.set_scene(Arc::new(scene))?)
    }

    /// What is seen along each ray, from its start.
    fn see(&mut self, rays: &[(DVec3, DVec3)]) -> Outcome<Vec<Vec4>> {
        let scale = self.place.x_axis.length();
        let camera = |&(start, along): &(DVec3, DVec3)| {
            let [eye, target] = [start, start + along].map(|at| self.place.transform_point3(at));
            let lens = Projection::Orthographic { height: 0.01 * scale };
            Camera::look_at(eye, target, DVec3::Y, lens, 0.0, 10.0 * scale)
        };
        let cameras: Vec<_> = rays.iter().map(camera).collect::<Result<_, _>>()?;
        self.backend.draw(&cameras, &self.settings)?;
        let pixel = |view| {
            let image = self.backend.read(Output::Color, view)?;
            Ok(Vec4::from_slice(image.as_f32().ok_or("colour is not of floats")?))
        };
        (0..rays.len()).map(pixel).collect()
    }

    /// The green of the floor at each x along z = 0.
    fn floor_at<const N: usize>(&mut self, xs: [f64; N]) -> Outcome<[f64; N]> {
        let seen = self.see(&xs.map(|x| (DVec3::new(x, 0.05, 0.0), DVec3::NEG_Y)))?;
        Ok(std::array::from_fn(|index| seen[index].y.into()))
    }

    /// The share of the floor's unshadowed light that is left there.
    fn lit_share<const N: usize>(&mut self, xs: [f64; N]) -> Outcome<[f64; N]> {
        let shadowed = self.floor_at(xs)?;
        let lighting = std::mem::replace(&mut self.settings.lighting, Lighting::Direct);
        let direct = self.floor_at(xs)?;
        self.settings.lighting = lighting;
        Ok(std::array::from_fn(|index| shadowed[index] / direct[index]))
    }
}

/// A level square about the y axis, which faces up.
fn square(half: f32, height: f32) -> Primitive {
    let corners = [(-half, -half), (-half, half), (half, half), (half, -half)];
    Primitive::triangles(
        corners.map(|(x, z)| Vec3::new(x, height, z)).into(),
        vec![0, 1, 2, 0, 2, 3],
    )
}

/// Lambert's material.
fn matt(albedo: f32) -> Material {
    let mut material = Material::default();
    (material.base_color, material.specular) = ([albedo, albedo, albedo, 1.0], 0.0);
    material
}

fn scene_of(parts: impl IntoIterator<Item = (Primitive, Material)>) -> Scene {
    let mut scene = Scene::default();
    for ((mut primitive, material), index) in parts.into_iter().zip(0..) {
        primitive.material = index;
        scene.primitives.push(primitive);
        scene.materials.push(material);
        scene.instances.push(Instance::new(index..index + 1, DAffine3::IDENTITY));
    }
    scene
}

/// A floor of 6 × 6, and a square of 1 × 1 at a height of 1.
fn roofed(floor: Material, roof: Material) -> Scene {
    scene_of([(square(3.0, 0.0), floor), (square(0.5, 1.0), roof)])
}

/// The share of the cosine-weighted sky that the roof takes at `x`, by Lambert's formula.
fn roof_share(x: f64) -> f64 {
    let corners = square(0.5, 1.0).positions.clone();
    let toward = |index: usize| (corners[index % 4].as_dvec3() - DVec3::X * x).normalize();
    let edge = |index| {
        let (a, b) = (toward(index), toward(index + 1));
        a.angle_between(b) * a.cross(b).normalize().y
    };
    (0..4).map(edge).sum::<f64>().abs() / TAU
}

fn must_be<const N: usize>(found: [f64; N], expected: [f64; N], tolerance: f64) -> Outcome {
    let is_near = found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance);
    ensure!(is_near, "found {found:?}, which should be within {tolerance} of {expected:?}");
    Ok(())
}
