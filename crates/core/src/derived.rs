//! The outputs that no back end draws, as they follow from two that it does.

use std::fmt;

use crate::{Error, Output, Result};

const CHANNEL_PREFIX: &str = "channel:";

/// An image of f32 that is worked out from a frame's triangles and barycentric weights. The
/// background is 0.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum DerivedOutput {
    /// How many pixels the surface's point moves to the right and down, on its way to a second
    /// state. Both are NaN if the second camera cannot image it, as when it is behind.
    Flow,
    /// The like-named one of `Primitive::channels`, interpolated with correct perspective. It is 0
    /// on a primitive that lacks it.
    Channel(String),
}

impl DerivedOutput {
    /// What a frame draws for them.
    #[doc(hidden)]
    pub const SOURCES: [Output; 2] = [Output::Triangle, Output::Barycentric];

    /// The names of all outputs of both kinds, for people to read.
    #[doc(hidden)]
    pub fn all_names() -> String {
        let drawn = Vec::from_iter(Output::ALL.iter().map(|output| output.name())).join(", ");
        format!("{drawn}, {}, {CHANNEL_PREFIX}NAME", Self::Flow)
    }

    /// The one that is called `name`, or `None` for the name of an [`Output`].
    #[doc(hidden)]
    pub fn named(name: &str) -> Result<Option<Self>> {
        match name.strip_prefix(CHANNEL_PREFIX) {
            Some(channel) => Ok(Some(Self::Channel(channel.into()))),
            None if name == Self::Flow.to_string() => Ok(Some(Self::Flow)),
            None => name.parse::<Output>().map(|_| None).map_err(|_| {
                Error::Invalid(format!("unknown output {name:?}: use one of {}", Self::all_names()))
            }),
        }
    }
}

impl fmt::Display for DerivedOutput {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Flow => formatter.write_str("flow"),
            Self::Channel(name) => write!(formatter, "{CHANNEL_PREFIX}{name}"),
        }
    }
}
