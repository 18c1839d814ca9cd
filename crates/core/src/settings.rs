//! How a frame is drawn.

use std::fmt;
use std::str::FromStr;

use crate::rules::MAX_IMAGE_SIDE;
use crate::{Error, Result};

/// Declares an enum whose variants have the names that users type, with `ALL`, `name`,
/// `Display` and `FromStr`.
macro_rules! named_enum {
    ($(#[$meta:meta])* $type:ident, $noun:literal {
        $($(#[$variant_meta:meta])* $variant:ident = $name:literal,)+
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[non_exhaustive]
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
    /// An image that a frame can produce.
    Output, "output" {
        /// Linear RGBA as f32, premultiplied by alpha.
        Color = "color",
        /// The distance along the view axis in scene units, as f32. The background is 0.
        Depth = "depth",
        /// What the depth test compares, as f32: 1 at the near plane and 0 at the far plane.
        RawDepth = "raw-depth",
        /// 1 + the triangle's place in the scene, as u32. The background is 0.
        Triangle = "triangle",
        /// 1 + the instance's place in the scene, as u32. The background is 0.
        Instance = "instance",
        /// 1 + the material's place in the scene, as u32. The background is 0.
        Material = "material",
        /// The base colour without lighting, in the form of `Color`.
        Albedo = "albedo",
        /// The unit normal that lighting uses, as three f32. The background is 0.
        Normal = "normal",
        /// The first texture coordinates, as two f32. The background is 0.
        Uv = "uv",
        /// The perspective-correct weights of the three corners, as f32. The background is 0.
        Barycentric = "barycentric",
    }
}

impl Output {
    /// The number of values in a pixel.
    pub fn channels(self) -> u32 {
        match self {
            Self::Color | Self::Albedo => 4,
            Self::Normal | Self::Barycentric => 3,
            Self::Uv => 2,
            Self::Depth | Self::RawDepth | Self::Triangle | Self::Instance | Self::Material => 1,
        }
    }

    /// Whether the values are u32 rather than f32.
    pub fn is_integer(self) -> bool {
        matches!(self, Self::Triangle | Self::Instance | Self::Material)
    }

    /// Whether the values are linear RGBA, premultiplied by alpha.
    pub fn is_color(self) -> bool {
        matches!(self, Self::Color | Self::Albedo)
    }

    /// Whether the values are interpolated over a surface, rather than read from its id and depth.
    pub fn is_shaded(self) -> bool {
        self.is_color() || matches!(self, Self::Normal | Self::Uv | Self::Barycentric)
    }
}

/// An image's width and height in pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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

/// How a frame is drawn. Start from `Settings::default()` and set what differs.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// The size of every view.
    pub size: Size,
    /// The images to produce.
    pub outputs: Vec<Output>,
    /// Which faces are dropped.
    pub cull: Cull,
    /// How the CUDA back end draws. Other back ends ignore it.
    pub pipeline: Pipeline,
    /// When false, everything is drawn opaque in one plain material.
    pub materials: bool,
    /// The colour where nothing is drawn: linear RGBA, premultiplied by alpha.
    pub background: [f32; 4],
    /// How surfaces get their colour.
    pub shading: Shading,
    /// Applied to lit colour, before blending. Unlit surfaces and the background never get it.
    pub tonemap: Tonemap,
    /// How the CUDA back end filters textures. Other back ends ignore it.
    pub sampler: Sampler,
    /// The axes of the `normal` output.
    pub normal_space: NormalSpace,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            size: Size::new(1280, 720),
            outputs: vec![Output::Color],
            cull: Cull::Auto,
            pipeline: Pipeline::Hybrid,
            materials: true,
            background: [0.0; 4],
            shading: Shading::Pbr,
            tonemap: Tonemap::None,
            sampler: Sampler::Hardware,
            normal_space: NormalSpace::World,
        }
    }
}

impl Settings {
    /// Fails, naming the setting, unless a frame can be drawn with these.
    pub fn validate(&self) -> Result<()> {
        self.size.validate()?;
        if !self.background.iter().all(|value| value.is_finite()) {
            return Err(Error::Invalid("the background colour is not finite".into()));
        }
        Ok(())
    }
}
