//! Changes to a scene, which a renderer or a copy of the scene takes.

use pyo3::prelude::*;
use pyo3::types::PyDict;
use rastrum::{Light, Material, Renderer, Result, Scene, Texture};
use rastrum_core::Edit;

use crate::dlpack::Borrowed;
use crate::lights::LightRecord;
use crate::materials::{Picture, material_of, texture_of};

/// From Python it is a kind, an index and a value.
pub enum Change {
    Visible(usize, Vec<bool>),
    Tints(usize, Vec<[f32; 3]>),
    Material(usize, Box<Material>),
    Texture(usize, Texture),
    Lights(Vec<Light>),
}

impl<'py> FromPyObject<'_, 'py> for Change {
    type Error = PyErr;

    fn extract(change: pyo3::Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let (kind, index, value): (String, usize, Bound<PyAny>) = change.extract()?;
        let array = || value.extract::<Borrowed>();
        Ok(match kind.as_str() {
            "visible" => {
                Self::Visible(index, array()?.elements::<u8>()?.iter().map(|&it| it != 0).collect())
            }
            "tints" => Self::Tints(index, array()?.elements()?.to_vec()),
            "material" => Self::Material(index, material_of(value.cast::<PyDict>()?)?.into()),
            "texture" => Self::Texture(index, texture_of(&value.extract::<Picture>()?)?),
            _ => Self::Lights(
                value.extract::<Vec<LightRecord>>()?.iter().map(LightRecord::light).collect(),
            ),
        })
    }
}

impl Change {
    pub fn make_in_renderer(&self, renderer: &mut Renderer) -> Result<()> {
        match self {
            Self::Visible(first, visible) => renderer.set_visible(*first, visible),
            Self::Tints(first, tints) => renderer.set_tints(*first, tints),
            Self::Material(index, material) => renderer.set_material(*index, material),
            Self::Texture(index, texture) => renderer.set_texture(*index, texture),
            Self::Lights(lights) => renderer.set_lights(lights),
        }
    }

    /// Its index must be in range.
    pub fn make_in_scene(&self, scene: &mut Scene) {
        let edit = match self {
            Self::Visible(first, visible) => Edit::Visibility { first: *first, visible },
            Self::Tints(first, tints) => Edit::Tints { first: *first, tints },
            Self::Material(index, material) => Edit::Material(*index, material),
            Self::Texture(index, texture) => Edit::Texture(*index, texture),
            Self::Lights(lights) => {
                scene.rigs.iter_mut().for_each(|rig| rig.lights.clear());
                Edit::Lights(lights)
            }
        };
        edit.apply(scene);
    }
}
