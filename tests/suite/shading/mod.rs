//! Shading gives what `docs/shading.md` says, and the same on every back end.

mod agreement;
mod known_values;
pub mod random_scene;

use std::sync::Arc;

use rastrum_core::{Backend, Camera, Output, Scene, Settings};
use rastrum_tests::{Outcome, Suite, Target};

pub fn register(suite: &mut Suite) {
    known_values::register(suite);
    agreement::register(suite);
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
