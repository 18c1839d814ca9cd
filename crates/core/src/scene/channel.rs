//! A user's own values at the vertices.

use std::collections::BTreeSet;

use super::Scene;
use crate::{Error, Result};

/// The same number of floats for each vertex of a primitive.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Channel {
    /// The number of values that a vertex has: 1 or more.
    pub width: u32,
    /// Those of the first vertex, then those of the second, and so on.
    pub values: Vec<f32>,
}

impl Channel {
    /// `width` of `values` for each vertex.
    pub fn new(width: u32, values: Vec<f32>) -> Self {
        Self { width, values }
    }

    /// The values of one vertex.
    ///
    /// # Panics
    /// Unless it has that vertex.
    pub fn at(&self, vertex: u32) -> &[f32] {
        &self.values[vertex as usize * self.width as usize..][..self.width as usize]
    }

    pub(super) fn check(&self, name: &str, vertices: usize) -> Result<(), String> {
        let (width, count) = (self.width as usize, self.values.len());
        if width == 0 {
            Err(format!("has the channel {name:?} with a width of 0"))
        } else if width.checked_mul(vertices) != Some(count) {
            Err(format!("has {count} values in the channel {name:?}, for {vertices} × {width}"))
        } else {
            Ok(())
        }
    }
}

impl Scene {
    /// The width of the channel `name`. Fails unless a primitive has it, and all that do agree.
    pub fn channel_width(&self, name: &str) -> Result<u32> {
        let all = || self.primitives.iter().map(|primitive| &primitive.channels);
        let mut widths = all().filter_map(|channels| Some(channels.get(name)?.width));
        let Some(width) = widths.next() else {
            let names = BTreeSet::from_iter(all().flat_map(|channels| channels.keys()));
            let names = Vec::from_iter(names.into_iter().map(|name| format!("{name:?}")));
            let known = if names.is_empty() { "none".into() } else { names.join(", ") };
            return Err(Error::Invalid(format!(
                "there is no channel {name:?}: the scene has {known}. \
                 A file's are read only if `channels` names them when it is loaded"
            )));
        };
        match widths.find(|&other| other != width) {
            None => Ok(width),
            Some(other) => Err(Error::Invalid(format!(
                "the channel {name:?} has a width of {width} in one mesh and of {other} in another"
            ))),
        }
    }
}
