//! The user's shader and replaced stages, and the values given to their uniforms.

use std::collections::BTreeMap;

use rastrum::Shader;
use rastrum::experimental::{SourceFile, Stage};
use rastrum_core::{Result, Settings};

/// Values that the user has chosen. The other uniforms have the defaults in their file.
pub type Uniforms = BTreeMap<String, Vec<f64>>;

/// CUDA code as its files had it at one moment.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Code {
    pub shader: Option<Shader>,
    pub stages: BTreeMap<Stage, SourceFile>,
}

impl Code {
    /// Takes the code out of `settings`, and tells the uniforms that were set from the defaults.
    pub fn take_from(settings: &mut Settings) -> (Self, Uniforms) {
        let stages = std::mem::take(&mut settings.experiment.stages);
        let given = Self { shader: settings.shader.take(), stages };
        let code = given.read_again().unwrap_or_else(|_| given.clone());
        let defaults: Vec<_> = code.shader.iter().flat_map(Shader::uniforms).collect();
        let uniforms = (given.shader.iter().flat_map(Shader::uniforms))
            .filter(|uniform| !defaults.contains(uniform))
            .map(|(name, values)| (name.into(), values.into()))
            .collect();
        (code, uniforms)
    }

    pub fn is_empty(&self) -> bool {
        self.shader.is_none() && self.stages.is_empty()
    }

    /// What the same files hold now. Code that came from no file stays.
    pub fn read_again(&self) -> Result<Self> {
        let mut fresh = self.clone();
        if let Some(path) = self.shader.as_ref().and_then(|shader| shader.files().first()) {
            fresh.shader = Some(Shader::load(path)?);
        }
        for source in fresh.stages.values_mut() {
            if let Some(path) = source.files().first() {
                *source = SourceFile::load(path)?;
            }
        }
        Ok(fresh)
    }

    /// The shader with those of `uniforms` that it has. An edit may have removed or resized one.
    pub fn shader_with(&self, uniforms: &Uniforms) -> Option<Shader> {
        let mut shader = self.shader.clone()?;
        uniforms.iter().for_each(|(name, values)| drop(shader.set_uniform(name, values)));
        Some(shader)
    }
}
