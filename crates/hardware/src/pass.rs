//! The render passes that a frame's outputs need. Each draws the whole scene, once for each view.

use rastrum_core::{Output, OutputSource, Settings};
use wgpu::TextureFormat;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pass {
    /// Ids and depth.
    Ids,
    /// Depth alone, when no output needs ids.
    Depth,
    /// Any other output, by the fragment shader of its name.
    Shaded(Output),
}

impl Pass {
    /// The passes of a frame, each once.
    pub fn all(settings: &Settings) -> Vec<Self> {
        let mut passes = Vec::new();
        for &output in &settings.outputs {
            let pass = Self::of(output, settings);
            if !passes.contains(&pass) {
                passes.push(pass);
            }
        }
        passes
    }

    /// The pass that draws `output`.
    pub fn of(output: Output, settings: &Settings) -> Self {
        let needs_ids = |output: &Output| {
            matches!(output.source(), OutputSource::Key(_)) && output.is_integer()
        };
        match output.source() {
            OutputSource::Key(_) if settings.outputs.iter().any(needs_ids) => Self::Ids,
            OutputSource::Key(_) => Self::Depth,
            OutputSource::Color(_) | OutputSource::Surface(_) | OutputSource::Count(_) => {
                Self::Shaded(output)
            }
        }
    }

    /// Its name as a stage.
    pub fn name(self) -> &'static str {
        match self {
            Self::Ids => "ids",
            Self::Depth => "depth",
            Self::Shaded(output) => output.name(),
        }
    }

    /// Whether its depth is an output. Only these passes can do with positions alone.
    pub fn keeps_depth(self) -> bool {
        matches!(self, Self::Ids | Self::Depth)
    }

    /// Whether every fragment, hidden or not, goes to a buffer.
    pub fn is_count(self) -> bool {
        matches!(self, Self::Shaded(output) if output.is_count())
    }

    /// Whether it blends over the background.
    pub fn is_color(self) -> bool {
        matches!(self, Self::Shaded(output) if output.is_color())
    }

    pub fn format(self) -> Option<TextureFormat> {
        match self {
            Self::Ids => Some(TextureFormat::R32Uint),
            Self::Depth => None,
            Self::Shaded(output) => (!output.is_count()).then_some(TextureFormat::Rgba32Float),
        }
    }
}
