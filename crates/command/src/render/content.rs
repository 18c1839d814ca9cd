//! What a saved file holds.

use std::fmt;
use std::str::FromStr;

use rastrum::{DerivedOutput, Error, Output, Result};

/// The NAME of `--save NAME=PATH`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Content {
    Drawn(Output),
    Derived(DerivedOutput),
}

impl Content {
    pub fn drawn(&self) -> Option<Output> {
        if let Self::Drawn(output) = self { Some(*output) } else { None }
    }

    pub fn derived(&self) -> Option<&DerivedOutput> {
        if let Self::Derived(output) = self { Some(output) } else { None }
    }

    /// The output that it is made from, and so needs the same files and settings as.
    pub fn source(&self) -> Output {
        self.drawn().unwrap_or(Output::Barycentric)
    }
}

impl FromStr for Content {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match DerivedOutput::named(name)? {
            Some(derived) => Ok(Self::Derived(derived)),
            None => name.parse().map(Self::Drawn),
        }
    }
}

impl fmt::Display for Content {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Drawn(output) => output.fmt(formatter),
            Self::Derived(output) => output.fmt(formatter),
        }
    }
}
