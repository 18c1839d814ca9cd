//! The light that the views of a Ray job draw, which is that of `rastrum batch`.

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use rastrum::LightKind;
use rastrum::unstable::{self, Environments};

use crate::environment::Environment;
use crate::errors::OrRaise;
use crate::process::work;
use crate::renderer::Renderer;

/// An environment's name and picture, its turn, and each light's direction and intensity.
type Drawn = (Option<(String, Environment)>, Option<f32>, Vec<([f64; 3], [f32; 3])>);

#[pyclass(frozen, module = "rastrum._native")]
pub struct RandomLight(unstable::RandomLight);

#[pymethods]
impl RandomLight {
    #[new]
    fn new(lights: Option<[u32; 2]>, folder: Option<PathBuf>, turns: bool) -> PyResult<Self> {
        let found = folder.as_deref().map(Environments::find).transpose().or_raise()?;
        let light = unstable::RandomLight { lights, environments: found.map(Arc::new), turns };
        light.validate().map(|()| Self(light)).or_raise()
    }

    /// Draws the light of one view, and gives `renderer` its lights.
    fn draw(
        &self,
        py: Python,
        renderer: &Renderer,
        seed: u64,
        view: usize,
        up: [f64; 3],
    ) -> PyResult<Drawn> {
        let drawn = self.0.draw(seed, view, up.into());
        if let Some(lights) = &drawn.lights {
            renderer.with(py, |renderer| renderer.set_lights(lights))?;
        }
        let decode = |(all, index): (&Arc<Environments>, usize)| {
            work(py, || Ok((all.name(index), Environment(all.get(index)?))))
        };
        let environment = self.0.environments.as_ref().zip(drawn.environment).map(decode);
        let lights = drawn.lights.iter().flatten().filter_map(|light| match light.kind {
            LightKind::Directional { direction } => Some((direction.into(), light.intensity)),
            _ => None,
        });
        Ok((environment.transpose()?, drawn.environment_turn, lights.collect()))
    }
}

/// The seed of the asset of that name.
#[pyfunction]
pub fn asset_seed(seed: u64, name: &[u8]) -> u64 {
    seed ^ unstable::stable_hash(name)
}
