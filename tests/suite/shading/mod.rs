//! Shading gives what `docs/reference/shading.md` says, and the same on every back end.

mod agreement;
mod blending;
mod exposure;
mod extensions;
mod float_textures;
mod formulas;
mod furnace;
mod glass;
mod huge_triangles;
mod known_values;
mod mipmaps;
mod planes;
pub mod random_scene;
mod surface_outputs;

use std::sync::Arc;

use glam::{DVec4, Vec4};
use rastrum_core::{Backend, Camera, Output, Sampler, Scene, Settings, Size};
use rastrum_tests::{Outcome, Suite, Target, ensure};

pub fn register(suite: &mut Suite) {
    known_values::register(suite);
    formulas::register(suite);
    extensions::register(suite);
    furnace::register(suite);
    glass::register(suite);
    blending::register(suite);
    exposure::register(suite);
    huge_triangles::register(suite);
    agreement::register(suite);
    planes::register(suite);
    mipmaps::register(suite);
    surface_outputs::register(suite);
    float_textures::register(suite);
}

/// Adds a test for each software target and for wgpu. It is given [`color_settings`].
fn test_everywhere(suite: &mut Suite, name: &str, body: fn(&mut dyn Backend, Settings) -> Outcome) {
    suite.test_on(Target::all(), name, move |it| body(&mut *it.open(0)?, color_settings(it)));
    suite.test(&format!("{name}::wgpu"), move || {
        body(&mut *crate::hardware::hardware()?, color_settings(Target::CPU))
    });
}

/// Settings that ask for colour, with textures filtered in software where there is a choice.
fn color_settings(target: Target) -> Settings {
    let mut settings = target.settings(Size::new(16, 16));
    (settings.outputs, settings.sampler) = (vec![Output::Color], Sampler::Exact);
    settings
}

/// The pixels of the first output, which must be a colour.
fn colors(
    backend: &mut dyn Backend,
    scene: Scene,
    camera: Camera,
    settings: &Settings,
) -> Outcome<Vec<DVec4>> {
    backend.set_scene(Arc::new(scene))?;
    backend.draw(&[camera], settings)?;
    read_colors(backend, settings.outputs[0])
}

fn read_colors(backend: &mut dyn Backend, output: Output) -> Outcome<Vec<DVec4>> {
    let image = backend.read(output, 0)?;
    let values = image.as_f32().ok_or("the output is not of floats")?;
    Ok(values.chunks(4).map(|pixel| Vec4::from_slice(pixel).as_dvec4()).collect())
}

/// Fails if a channel is off by more than `tolerance` of its value, or of 0.05 in the dark.
fn must_be_near(found: &[DVec4], expected: &[DVec4], tolerance: f64) -> Outcome {
    ensure!(found.len() == expected.len(), "there are {} pixels", found.len());
    for (index, (found, expected)) in found.iter().zip(expected).enumerate() {
        let allowed = tolerance * expected.max(DVec4::splat(0.05));
        let is_near = (found - expected).abs().cmple(allowed).all();
        ensure!(is_near, "pixel {index} is {found}, but should be {expected}");
    }
    Ok(())
}

/// A back end that has drawn a frame.
struct Drawn(Box<dyn Backend>);

impl Drawn {
    fn new(
        target: Target,
        scene: &Scene,
        cameras: &[Camera],
        settings: &Settings,
    ) -> Outcome<Self> {
        let mut backend = target.open(scene.triangle_count())?;
        backend.set_scene(Arc::new(scene.clone()))?;
        backend.draw(cameras, settings)?;
        Ok(Self(backend))
    }

    fn floats(&mut self, output: Output, view: usize) -> Outcome<Vec<f32>> {
        Ok(self.0.read(output, view)?.as_f32().ok_or("the output is not of floats")?.to_vec())
    }
}
