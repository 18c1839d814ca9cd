//! The keywords of `Renderer.render` as the library's settings.

use std::path::PathBuf;
use std::str::FromStr;

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use rastrum::Encoding;
use rastrum::unstable::each_setting;
use rastrum::{Error, Output, Size, Tonemap};

use self::value as number;
use crate::dlpack::DataType;
use crate::environment::Environment;
use crate::errors::OrRaise;

#[pyclass(frozen, module = "rastrum._native")]
pub struct Settings {
    pub settings: rastrum::Settings,
    pub encoding: Encoding,
    /// Of ids and counts. Both types have the same bits.
    id_type: DataType,
    /// Whether triangles take twice as many bits.
    pub wide_ids: bool,
}

#[pymethods]
impl Settings {
    #[new]
    fn new(
        size: [u32; 2],
        outputs: Vec<String>,
        keywords: &Bound<PyDict>,
        wide_ids: bool,
    ) -> PyResult<Self> {
        let (encoding, id_type) = (Encoding::Straight, DataType::U32);
        let mut made = Self { settings: Default::default(), encoding, id_type, wide_ids };
        made.settings.size = Size::new(size[0], size[1]);
        if let Some(derived) = crate::derived::parse(outputs.iter())?.first() {
            return Err(PyValueError::new_err(format!("only Renderer.render makes {derived}")));
        }
        let outputs = outputs.iter().map(|name| name.parse());
        made.settings.outputs = outputs.collect::<Result<_, _>>().or_raise()?;
        for (name, value) in keywords {
            let py = name.py();
            made.set(name.extract()?, &value).map_err(|error| {
                let fault = format!("{name}: {}", error.value(py));
                match error.is_instance_of::<PyTypeError>(py) {
                    true => PyTypeError::new_err(fault),
                    false => PyValueError::new_err(fault),
                }
            })?;
        }
        if made.encoding == Encoding::Srgb8 && !keywords.contains("tonemap")? {
            made.settings.tonemap = Tonemap::Neutral;
        }
        made.settings.validate().or_raise()?;
        Ok(made)
    }

    /// The names in the table of settings.
    #[staticmethod]
    fn names() -> Vec<&'static str> {
        let mut names = Vec::new();
        macro_rules! note {
            ($part:ident $name:ident $($rest:tt)*) => {
                names.extend([stringify!($name)])
            };
        }
        each_setting!(note);
        names
    }

    /// The channels and the name of the type of each output.
    fn layouts(&self) -> Vec<(u32, String)> {
        let layout = |&output: &Output| (output.channels(), self.data_type(output).name());
        self.settings.outputs.iter().map(layout).collect()
    }
}

impl Settings {
    pub fn data_type(&self, output: Output) -> DataType {
        match self.encoding {
            Encoding::Srgb8 if output.is_color() => DataType::U8,
            _ if output == Output::Triangle && self.wide_ids => {
                if self.id_type == DataType::I32 {
                    DataType::I64
                } else {
                    DataType::U64
                }
            }
            _ if output.is_integer() => self.id_type,
            _ => DataType::F32,
        }
    }

    fn set(&mut self, name: &str, given: &Bound<PyAny>) -> PyResult<()> {
        let settings = &mut self.settings;
        macro_rules! from_keyword {
            ($part:ident $name:ident $option:ident custom $neutral:tt) => {};
            ($part:ident $name:ident $option:ident $form:ident $neutral:tt) => {
                if name == stringify!($name) {
                    return $form(given).map(|read| settings.$name = read);
                }
            };
        }
        each_setting!(from_keyword);
        match name {
            "encoding" => self.encoding = encoding(given.extract()?)?,
            "id_type" => self.id_type = id_type(given.extract()?)?,
            "shader" => settings.shader = Some(given.cast::<Shader>()?.get().0.clone()),
            "environment" => {
                settings.environment = Some(given.cast::<Environment>()?.get().0.clone())
            }
            "up" => settings.up = given.extract::<[f64; 3]>()?.into(),
            _ => {
                return Err(PyTypeError::new_err("there is no such setting: see rastrum.Settings"));
            }
        }
        Ok(())
    }
}

/// Some words may be numbers, as an exposure is.
fn word<T: FromStr<Err = Error>>(given: &Bound<PyAny>) -> PyResult<T> {
    match given.extract::<f64>() {
        Ok(number) => number.to_string().parse().or_raise(),
        Err(_) => given.extract::<&str>()?.parse().or_raise(),
    }
}

fn value<'py, T: FromPyObjectOwned<'py>>(given: &Bound<'py, PyAny>) -> PyResult<T> {
    given.extract().map_err(Into::into)
}

fn encoding(name: &str) -> PyResult<Encoding> {
    match name {
        "linear" => Ok(Encoding::Straight),
        "premultiplied" => Ok(Encoding::Premultiplied),
        "srgb8" => Ok(Encoding::Srgb8),
        _ => Err(PyValueError::new_err(format!(
            "unknown encoding {name:?}: use one of linear, premultiplied, srgb8"
        ))),
    }
}

fn id_type(name: &str) -> PyResult<DataType> {
    let found = [DataType::U32, DataType::I32].into_iter().find(|known| known.name() == name);
    found
        .ok_or_else(|| PyValueError::new_err(format!("unknown type {name:?}: use uint32 or int32")))
}

#[pyclass(frozen, module = "rastrum._native")]
pub struct Shader(rastrum::Shader);

#[pymethods]
impl Shader {
    #[new]
    fn new(name: &str, code: &str) -> PyResult<Self> {
        rastrum::Shader::new(name, code).map(Self).or_raise()
    }

    #[staticmethod]
    fn load(path: PathBuf) -> PyResult<Self> {
        rastrum::Shader::load(path).map(Self).or_raise()
    }

    fn with_uniforms(&self, uniforms: Vec<(String, Vec<f64>)>) -> PyResult<Self> {
        let mut shader = self.0.clone();
        uniforms
            .iter()
            .try_for_each(|(name, values)| shader.set_uniform(name, values))
            .or_raise()?;
        Ok(Self(shader))
    }

    fn uniforms(&self) -> Vec<(&str, Vec<f64>)> {
        self.0.uniforms().map(|(name, values)| (name, values.to_vec())).collect()
    }
}
