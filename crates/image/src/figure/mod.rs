//! Outputs and pipeline maps as pictures for people, which the viewer shows and `render` saves.

mod legend;
mod page;
mod palette;

use std::str::FromStr;

use rastrum_core::inspect::Aspect;
use rastrum_core::{Error, Output, Result};

pub use legend::{Legend, heat_marks};
pub use page::Figure;
pub use palette::{Painted, ROUTES, Rgba, aspect, output};

/// What a figure or the viewport shows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layer {
    /// One of a frame's outputs.
    Output(Output),
    /// Something about how the frame was made.
    Pipeline(Aspect),
}

impl Layer {
    /// Linear colour is left out, as it is colour without a tone map.
    pub fn all() -> Vec<Self> {
        let aspects = [Aspect::TileLoad, Aspect::Cluster, Aspect::Route].map(Self::Pipeline);
        let outputs = Output::ALL.iter().copied().filter(|&output| output != Output::LinearColor);
        outputs.map(Self::Output).chain(aspects).collect()
    }

    /// For people.
    pub fn name(self) -> &'static str {
        match self {
            Self::Output(output) => output.name(),
            Self::Pipeline(Aspect::TileLoad) => "triangles per tile",
            Self::Pipeline(Aspect::Cluster) => "clusters",
            Self::Pipeline(Aspect::Route) => "path taken",
        }
    }

    /// Its name on a command line.
    pub fn word(self) -> String {
        self.name().replace(' ', "-")
    }

    /// The output that is drawn for it.
    pub fn output(self) -> Output {
        if let Self::Output(output) = self { output } else { Output::Color }
    }
}

impl FromStr for Layer {
    type Err = Error;

    fn from_str(word: &str) -> Result<Self> {
        Self::all().into_iter().find(|layer| layer.word() == word).ok_or_else(|| {
            let words: Vec<String> = Self::all().into_iter().map(Self::word).collect();
            Error::Invalid(format!("unknown figure {word:?}: use one of {}", words.join(", ")))
        })
    }
}
