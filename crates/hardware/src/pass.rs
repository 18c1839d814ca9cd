//! The render passes that a frame's outputs need. Each draws the whole scene, once for each view.

use rastrum_core::{Output, Result, Settings};
use wgpu::TextureFormat;

use crate::gpu::unsupported;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pass {
    /// Ids and depth.
    Ids,
    /// Depth alone, when no output needs ids.
    Depth,
    Color,
    Albedo,
    Normal,
    Uv,
    Barycentric,
    Coverage,
    Overdraw,
}

impl Pass {
    /// The passes of a frame, each once.
    pub fn all(settings: &Settings) -> Result<Vec<Self>> {
        let mut passes = Vec::new();
        for &output in &settings.outputs {
            let pass = Self::of(output, settings)?;
            if !passes.contains(&pass) {
                passes.push(pass);
            }
        }
        Ok(passes)
    }

    /// The pass that draws `output`.
    pub fn of(output: Output, settings: &Settings) -> Result<Self> {
        let needs_ids = |output: &Output| {
            matches!(output, Output::Triangle | Output::Instance | Output::Material)
        };
        Ok(match output {
            _ if needs_ids(&output) => Self::Ids,
            Output::Depth | Output::RawDepth if settings.outputs.iter().any(needs_ids) => Self::Ids,
            Output::Depth | Output::RawDepth => Self::Depth,
            Output::Color => Self::Color,
            Output::Albedo => Self::Albedo,
            Output::Normal => Self::Normal,
            Output::Uv => Self::Uv,
            Output::Barycentric => Self::Barycentric,
            Output::Coverage => Self::Coverage,
            Output::Overdraw => Self::Overdraw,
            _ => return Err(unsupported(format!("the {output} output"))),
        })
    }

    /// Its name as a stage, and that of its fragment shader unless it keeps depth.
    pub fn name(self) -> &'static str {
        match self {
            Self::Ids => "ids",
            Self::Depth => "depth",
            Self::Color => "color",
            Self::Albedo => "albedo",
            Self::Normal => "normal",
            Self::Uv => "uv",
            Self::Barycentric => "barycentric",
            Self::Coverage => "coverage",
            Self::Overdraw => "overdraw",
        }
    }

    /// Whether its depth is an output. Only these passes can do with positions alone.
    pub fn keeps_depth(self) -> bool {
        matches!(self, Self::Ids | Self::Depth)
    }

    /// Whether every fragment, hidden or not, goes to a buffer.
    pub fn is_count(self) -> bool {
        matches!(self, Self::Coverage | Self::Overdraw)
    }

    /// Whether it blends over the background.
    pub fn is_color(self) -> bool {
        matches!(self, Self::Color | Self::Albedo)
    }

    pub fn format(self) -> Option<TextureFormat> {
        match self {
            Self::Ids => Some(TextureFormat::R32Uint),
            Self::Depth | Self::Coverage | Self::Overdraw => None,
            _ => Some(TextureFormat::Rgba32Float),
        }
    }
}
