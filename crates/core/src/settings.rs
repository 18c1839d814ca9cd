//! How a frame is drawn.

use std::fmt;
use std::str::FromStr;

use glam::DVec3;

use crate::rules::{MAX_IMAGE_SIDE, MAX_LINE_WIDTH, sample_positions};
use crate::shading::CasterCutoff;
use crate::{Environment, Error, Experiment, Exposure, Lighting, Lights, Output, Result, Shader};

/// The most that `Settings::ssaa` can be.
const MAX_SSAA: u32 = 16;

/// Declares an enum whose variants have the names that users type, with `ALL`, `name`,
/// `Display` and `FromStr`.
macro_rules! named_enum {
    ($(#[$meta:meta])* $type:ident, $noun:literal {
        $($(#[$variant_meta:meta])* $variant:ident = $name:literal,)+
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[non_exhaustive]
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
        pub enum $type {
            $($(#[$variant_meta])* $variant,)+
        }

        impl $type {
            /// Every variant.
            pub const ALL: &'static [Self] = &[$(Self::$variant),+];

            /// The name on the command line and in files.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)+
                }
            }
        }

        impl std::fmt::Display for $type {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.pad(self.name())
            }
        }

        impl std::str::FromStr for $type {
            type Err = $crate::Error;

            fn from_str(text: &str) -> $crate::Result<Self> {
                Self::ALL.iter().copied().find(|value| value.name() == text).ok_or_else(|| {
                    let names = [$($name),+].join(", ");
                    $crate::Error::Invalid(format!("unknown {} {text:?}: use one of {names}", $noun))
                })
            }
        }
    };
}
pub(crate) use named_enum;

named_enum! {
    /// Which triangles are dropped for the way they face.
    Cull, "cull mode" {
        /// Back faces, unless the material is double-sided.
        Auto = "auto",
        /// Back faces.
        Back = "back",
        /// Front faces.
        Front = "front",
        /// None.
        None = "none",
    }
}

named_enum! {
    /// How the CUDA back end draws. Both give the same image.
    Pipeline, "pipeline" {
        /// Takes short cuts wherever draw order cannot matter.
        Hybrid = "hybrid",
        /// Sorts every triangle into tiles and draws them in order.
        Tiled = "tiled",
    }
}

named_enum! {
    /// How surfaces get their colour.
    Shading, "shading" {
        /// glTF's metallic-roughness model.
        Pbr = "pbr",
        /// The base colour as it is.
        Unlit = "unlit",
    }
}

named_enum! {
    /// How lit colour is brought into the range of a display.
    Tonemap, "tone map" {
        /// Khronos PBR Neutral, which keeps base colours and compresses highlights.
        Neutral = "neutral",
        /// A fit to the ACES film look, with strong contrast.
        Aces = "aces",
        /// AgX, which fades bright colours to white over a wide range.
        Agx = "agx",
        /// It is left linear, and may exceed 1.
        None = "none",
    }
}

named_enum! {
    /// How the CUDA back end filters textures.
    Sampler, "sampler" {
        /// With the GPU's texture units.
        Hardware = "hardware",
        /// In software, as the CPU back end does.
        Exact = "exact",
    }
}

named_enum! {
    /// The axes of the `normal` output.
    NormalSpace, "normal space" {
        /// The scene's.
        World = "world",
        /// The camera's: x to the right, y up and z toward the viewer.
        Camera = "camera",
    }
}

named_enum! {
    /// The order in which blended materials are blended.
    Transparency, "transparency" {
        /// From far to near at each sample, and equal depths in draw order.
        Exact = "exact",
        /// In draw order, as hardware does.
        Ordered = "ordered",
    }
}

named_enum! {
    /// How a supersampled image is brought down to size.
    PixelFilter, "filter" {
        /// The mean over the pixel.
        Box = "box",
        /// A Gaussian with a standard deviation of half a pixel.
        Gaussian = "gaussian",
    }
}

named_enum! {
    /// How the CUDA back end orders a warp's writes to one pixel. All give the same image.
    WriteOrder, "write order" {
        /// Each lane owns its pixels and walks the triangles, so nothing conflicts.
        Owner = "owner",
        /// Lanes that hit one pixel find each other and write in rank order.
        Ranked = "ranked",
        /// All lanes store and the losers retry. It needs a GPU on which one lane always wins.
        LaneRace = "lane-race",
    }
}

/// An image's width and height in pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Size {
    /// Pixels in a row.
    pub width: u32,
    /// Rows.
    pub height: u32,
}

impl Size {
    /// A size of `width` × `height`.
    pub const fn new(width: u32, height: u32) -> Self {
        Self { width, height }
    }

    /// Width × height.
    pub fn pixel_count(self) -> usize {
        self.width as usize * self.height as usize
    }

    /// Fails unless an image of this size can be rendered.
    pub fn validate(self) -> Result<()> {
        if [self.width, self.height].iter().all(|side| (1..=MAX_IMAGE_SIDE).contains(side)) {
            return Ok(());
        }
        Err(Error::Invalid(format!(
            "the size {self} is out of range: each side must be from 1 to {MAX_IMAGE_SIDE}"
        )))
    }
}

impl fmt::Display for Size {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}x{}", self.width, self.height)
    }
}

impl FromStr for Size {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parse = || {
            let (width, height) = text.split_once(['x', 'X', '×'])?;
            Some(Self::new(width.trim().parse().ok()?, height.trim().parse().ok()?))
        };
        let size = parse().ok_or_else(|| {
            Error::Invalid(format!(
                "{text:?} is not a size: write WIDTHxHEIGHT, each from 1 to {MAX_IMAGE_SIDE}"
            ))
        })?;
        size.validate()?;
        Ok(size)
    }
}

macro_rules! declare {
    ($($part:ident {$(
        $(#[$doc:meta])* $name:ident: $type:ty = $default:expr,
        $option:ident $form:ident $role:ident $hashing:ident $(($neutral:expr))?
        $({$(key $key:tt,)? $(within($range:expr, $noun:literal, $rule:literal),)?})?;
    )+})+) => {
        /// How a frame is drawn. Start from `Settings::default()` and set what differs.
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub struct Settings {
            $($($(#[$doc])* pub $name: $type,)+)+
        }

        impl Default for Settings {
            fn default() -> Self {
                Self { $($($name: $default,)+)+ }
            }
        }

        impl Settings {
            /// These settings with the default of each `uniform` one. Two frames that agree in it
            /// can share their passes.
            #[doc(hidden)]
            pub fn without_uniforms(&self) -> Self {
                Self { $($($name: by_role!($role, self.$name, $default),)+)+ }
            }

            fn check_ranges(&self) -> Result<()> {
                $($($($(if !($range).contains(&self.$name) {
                    let fault = format!("{} is {}, but must be {}", $noun, self.$name, $rule);
                    return Err(Error::Invalid(fault));
                })?)?)+)+
                Ok(())
            }
        }
    };
}

macro_rules! by_role {
    (uniform, $own:expr, $default:expr) => {
        $default
    };
    (shape, $own:expr, $default:expr) => {
        Clone::clone(&$own)
    };
}

crate::settings_table!(declare);

impl Settings {
    /// Fails, naming the setting, unless a frame can be drawn with these.
    pub fn validate(&self) -> Result<()> {
        let Self { size, msaa, ssaa, point_size, line_width, .. } = *self;
        size.validate()?;
        self.experiment.validate()?;
        self.exposure.validate()?;
        self.check_ranges()?;
        let finite = |color: &[f32]| color.iter().all(|value| value.is_finite());
        let widest = MAX_LINE_WIDTH / ssaa as f32;
        let bad_width = [("point size", point_size), ("line width", line_width)]
            .into_iter()
            .find(|&(_, width)| !(width > 0.0 && width <= widest));
        let most_ssaa = (MAX_IMAGE_SIDE / size.width.max(size.height)).min(MAX_SSAA);
        let fault = if !finite(&self.background) {
            "the background colour is not finite".into()
        } else if self.wireframe.is_some_and(|color| !finite(&color)) {
            "the wireframe colour is not finite".into()
        } else if self.up.try_normalize().is_none() {
            format!("up, {}, is no direction", self.up)
        } else if sample_positions(msaa).is_empty() {
            format!("msaa is {msaa}, but must be 1, 2, 4, 8 or 16")
        } else if !(1..=most_ssaa).contains(&ssaa) {
            format!("ssaa is {ssaa}, but must be from 1 to {most_ssaa} for an image of {size}")
        } else if let Some(opacity) = self.opacity.filter(|alpha| !(0.0..=1.0).contains(alpha)) {
            format!("the opacity is {opacity}, but must be from 0 to 1")
        } else if self.ground && self.lighting == Lighting::Direct {
            "the ground shows only shadows, so it needs shadowed or bounced lighting".into()
        } else if let Some((name, width)) = bad_width {
            format!("the {name} is {width}, but must be over 0 and at most {widest} pixels")
        } else {
            return Ok(());
        };
        Err(Error::Invalid(fault))
    }
}
