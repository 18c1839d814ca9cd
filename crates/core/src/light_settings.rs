//! Which lights shine, and how bright the picture is.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use crate::settings::named_enum;
use crate::{Error, Result, Settings};

named_enum! {
    /// Which lights shine beside the sky, which is always there.
    Lights, "choice of lights" {
        /// The scene's own, or the studio's if it has none and no environment is given.
        Auto = "auto",
        /// The scene's own, even if it has none.
        File = "file",
        /// A key, a fill and a rim light, in place of the scene's.
        Studio = "studio",
        /// None.
        None = "none",
    }
}

named_enum! {
    /// How far light is followed.
    Lighting, "lighting" {
        /// Every light and the whole environment reach every surface.
        Direct = "direct",
        /// Surfaces cast shadows.
        Shadowed = "shadowed",
        /// They also light each other.
        Bounced = "bounced",
    }
}

/// How bright lit surfaces are drawn. Unlit surfaces and the background never change.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Exposure {
    /// Dims the scene's own lights if they would turn it white, by one amount for all views.
    Auto,
    /// Multiplies lit colour by 2 to this power, from -64 to 64. At 0, lights are as given.
    Stops(f32),
}

impl Exposure {
    /// The stops that may be given. Any scene in physical units lies well within them.
    #[doc(hidden)]
    pub const STOPS: RangeInclusive<f32> = -64.0..=64.0;

    /// What the sky, emission and every light are multiplied by.
    #[doc(hidden)]
    pub fn factor(self) -> f32 {
        match self {
            Self::Auto => 1.0,
            Self::Stops(stops) => stops.exp2(),
        }
    }

    pub(crate) fn validate(self) -> Result<()> {
        let (least, most) = Self::STOPS.into_inner();
        match self {
            Self::Stops(stops) if !Self::STOPS.contains(&stops) => Err(Error::Invalid(format!(
                "the exposure is {stops} stops, but must be from {least} to {most}"
            ))),
            _ => Ok(()),
        }
    }
}

impl fmt::Display for Exposure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Auto => formatter.pad("auto"),
            Self::Stops(stops) => stops.fmt(formatter),
        }
    }
}

impl FromStr for Exposure {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if text == "auto" {
            return Ok(Self::Auto);
        }
        let exposure = text.parse().map(Self::Stops).map_err(|_| {
            Error::Invalid(format!("{text:?} is no exposure: write auto, or stops such as -1.5"))
        })?;
        exposure.validate()?;
        Ok(exposure)
    }
}

impl Settings {
    /// Whether the light from far away is the built-in sky, with nothing in its way.
    #[doc(hidden)]
    pub fn has_plain_sky(&self) -> bool {
        self.environment.is_none() && self.lighting == Lighting::Direct
    }
}
