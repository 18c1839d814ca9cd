//! Environments, and the lighting that a scene's file asks for.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use rastrum::Size;
use rastrum::unstable::each_setting;

use crate::process::work;
use crate::scene::Scene;

#[pyclass(frozen, module = "rastrum._native")]
pub struct Environment(pub rastrum::Environment);

#[pymethods]
impl Environment {
    /// `texels` are RGB as f32.
    #[new]
    fn new(py: Python, size: [u32; 2], texels: &[u8]) -> PyResult<Self> {
        let size = Size::new(size[0], size[1]);
        work(py, || rastrum::Environment::new(size, bytemuck::pod_collect_to_vec(texels)).map(Self))
    }

    #[staticmethod]
    fn load(py: Python, path: PathBuf) -> PyResult<Self> {
        work(py, || rastrum::load_environment(path).map(Self))
    }

    fn size(&self) -> (u32, u32) {
        (self.0.width(), self.0.height())
    }

    fn texels(&self) -> &[u8] {
        bytemuck::cast_slice(self.0.texels())
    }
}

/// What `scene` asks for, by the names of the settings. The rest are None.
#[pyfunction]
pub fn scene_lighting<'py>(py: Python<'py>, scene: &Scene) -> PyResult<Bound<'py, PyDict>> {
    let (asked, keywords) = (&scene.0.lighting, PyDict::new(py));
    keywords.set_item("environment", asked.environment.clone().map(Environment))?;
    macro_rules! give {
        (of_scene $name:ident $option:ident word $neutral:tt) => {
            keywords.set_item(stringify!($name), asked.$name.map(|word| word.to_string()))?
        };
        (of_scene $name:ident $($rest:tt)*) => {
            keywords.set_item(stringify!($name), asked.$name)?
        };
        ($($other:tt)*) => {};
    }
    each_setting!(give);
    Ok(keywords)
}
