//! Materials cross to and from Python as dicts.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use rastrum::glam::Affine2;
use rastrum::{AlphaMode, Material, Size, Texture, TextureFilter, TextureUse, Wrap};
use rastrum_core::Slot;

use crate::dlpack::Borrowed;
use crate::scene::Scene;

const WRAPS: [(&str, Wrap); 3] =
    [("repeat", Wrap::Repeat), ("mirror", Wrap::Mirror), ("clamp", Wrap::Clamp)];
const FILTERS: [(&str, TextureFilter); 2] =
    [("nearest", TextureFilter::Nearest), ("linear", TextureFilter::Linear)];

/// Calls `$each!` with the fields that are the same in both languages.
macro_rules! plain_fields {
    ($each:ident) => {
        $each!(name base_color metallic roughness normal_scale occlusion_strength emissive
            double_sided unlit ior specular specular_color sheen_color sheen_roughness clearcoat
            clearcoat_roughness clearcoat_normal_scale transmission thickness attenuation_distance
            attenuation_color iridescence iridescence_ior iridescence_thickness anisotropy
            anisotropy_rotation)
    };
}

/// The fields of `rastrum.Texture`, with its picture as an index.
#[derive(FromPyObject, IntoPyObject)]
#[pyo3(from_item_all)]
struct TextureRecord {
    picture: u32,
    wrap: [String; 2],
    magnify: String,
    minify: String,
    mipmap: Option<String>,
    uv_set: u32,
    /// By columns.
    transform: [[f32; 2]; 3],
}

fn choose<T: Copy>(noun: &str, name: &str, table: &[(&str, T)]) -> PyResult<T> {
    table.iter().find(|entry| entry.0 == name).map(|entry| entry.1).ok_or_else(|| {
        let names = Vec::from_iter(table.iter().map(|entry| entry.0)).join(", ");
        PyValueError::new_err(format!("unknown {noun} {name:?}: use one of {names}"))
    })
}

fn name_in<T: PartialEq>(table: &[(&str, T)], value: T) -> String {
    table.iter().find(|entry| entry.1 == value).map_or("", |entry| entry.0).into()
}

impl TextureRecord {
    fn new(TextureUse { texture, sampler, uv_set, transform, .. }: TextureUse) -> Self {
        Self {
            picture: texture,
            wrap: sampler.wrap.map(|wrap| name_in(&WRAPS, wrap)),
            magnify: name_in(&FILTERS, sampler.magnify),
            minify: name_in(&FILTERS, sampler.minify),
            mipmap: sampler.mipmap.map(|filter| name_in(&FILTERS, filter)),
            uv_set,
            transform: transform.to_cols_array_2d(),
        }
    }

    fn texture_use(self) -> PyResult<TextureUse> {
        let (mut used, [u, v]) = (TextureUse::new(self.picture), &self.wrap);
        let filter = |name: &str| choose("filter", name, &FILTERS);
        used.sampler.wrap = [choose("wrap", u, &WRAPS)?, choose("wrap", v, &WRAPS)?];
        (used.sampler.magnify, used.sampler.minify) =
            (filter(&self.magnify)?, filter(&self.minify)?);
        used.sampler.mipmap = self.mipmap.as_deref().map(filter).transpose()?;
        (used.uv_set, used.transform) = (self.uv_set, Affine2::from_cols_array_2d(&self.transform));
        Ok(used)
    }
}

/// What `fields` lacks keeps its default.
pub fn material_of(fields: &Bound<PyDict>) -> PyResult<Material> {
    let (mut material, mut cutoff, mut mode) = (Material::default(), 0.5, None);
    for (key, value) in fields {
        macro_rules! read {
            ($($name:ident)+) => {
                match key.extract()? {
                    $(stringify!($name) => material.$name = value.extract()?,)+
                    "alpha_cutoff" => cutoff = value.extract()?,
                    "alpha_mode" => mode = Some(value.extract::<String>()?),
                    name => {
                        let slot = choose("field", name, &Slot::ALL.map(|it| (it.name(), it)))?;
                        let used = value.extract::<TextureRecord>()?.texture_use()?;
                        *material.textures_mut()[slot as usize] = Some(used);
                    }
                }
            };
        }
        plain_fields!(read);
    }
    if let Some(mode) = mode {
        material.alpha_mode = choose("alpha mode", &mode, &alpha_modes(cutoff))?;
    }
    Ok(material)
}

fn alpha_modes(cutoff: f32) -> [(&'static str, AlphaMode); 3] {
    [
        ("opaque", AlphaMode::Opaque),
        ("mask", AlphaMode::Mask { cutoff }),
        ("blend", AlphaMode::Blend),
    ]
}

/// An empty slot is `None`.
pub fn fields_of<'py>(py: Python<'py>, material: &Material) -> PyResult<Bound<'py, PyDict>> {
    let fields = PyDict::new(py);
    macro_rules! write {
        ($($name:ident)+) => { $(fields.set_item(stringify!($name), &material.$name)?;)+ };
    }
    plain_fields!(write);
    let cutoff = if let AlphaMode::Mask { cutoff } = material.alpha_mode { cutoff } else { 0.5 };
    fields.set_item("alpha_cutoff", cutoff)?;
    fields.set_item("alpha_mode", name_in(&alpha_modes(cutoff), material.alpha_mode))?;
    for (slot, used) in Slot::ALL.into_iter().zip(material.textures()) {
        fields.set_item(slot.name(), used.map(TextureRecord::new))?;
    }
    Ok(fields)
}

/// All the fields of a material that has `fields`. Fails if one is out of its range.
#[pyfunction]
pub fn complete_material<'py>(fields: &Bound<'py, PyDict>) -> PyResult<Bound<'py, PyDict>> {
    let material = material_of(fields)?;
    (material.check(usize::MAX))
        .map_err(|fault| PyValueError::new_err(format!("the material {fault}")))?;
    fields_of(fields.py(), &material)
}

/// One of a scene's textures, or dense uint8 of [height, width, 4].
#[derive(FromPyObject)]
pub enum Picture {
    InScene(Py<Scene>, usize),
    Texels(Borrowed),
}

pub fn texture_of(picture: &Picture) -> PyResult<Texture> {
    Ok(match picture {
        Picture::InScene(scene, index) => scene.get().0.textures[*index].clone(),
        Picture::Texels(texels) => {
            let size = Size::new(texels.shape()[1] as u32, texels.shape()[0] as u32);
            Texture::new(size, texels.elements()?.to_vec())
        }
    })
}
