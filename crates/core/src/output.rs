//! The table of outputs. A line has the name, the source, the type of a pixel, and the slots of the
//! textures that the output shows, if any. Lighting and alpha masks read theirs without being listed.
//!
//! Users must allow for new outputs, so `Output` cannot be matched exhaustively outside this crate.
//! Back ends match on [`Output::source`] instead, and do not compile until they handle a new line.

use crate::Slot;
use crate::settings::named_enum;

macro_rules! outputs {
    (
        sources {$($(#[$source_doc:meta])* $source:ident($group:ident);)+}
        table {$(
            $(#[$doc:meta])*
            $variant:ident = $name:literal, $from:ident, [$number:ident; $channels:literal]
                $(, $slot:ident)*;
        )+}
    ) => {
        named_enum! {
            /// An image that a frame can produce.
            Output, "output" { $($(#[$doc])* $variant = $name,)+ }
        }

        /// Where an output's values come from.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum OutputSource {
            $($(#[$source_doc])* $source($group),)+
        }

        impl Output {
            /// The number of values in a pixel.
            pub fn channels(self) -> u32 {
                match self {
                    $(Self::$variant => $channels,)+
                }
            }

            /// Whether the values are u32 rather than f32.
            pub fn is_integer(self) -> bool {
                match self {
                    $(Self::$variant => stringify!($number) == "u32",)+
                }
            }

            /// The textures that it shows even without lighting.
            #[doc(hidden)]
            pub fn slots(self) -> &'static [Slot] {
                match self {
                    $(Self::$variant => &[$(Slot::$slot),*],)+
                }
            }

            /// Where the values come from.
            #[doc(hidden)]
            pub fn source(self) -> OutputSource {
                match self {
                    $(Self::$variant => $from::$variant.into(),)+
                }
            }
        }
        $(impl From<$group> for OutputSource {
            fn from(output: $group) -> Self {
                Self::$source(output)
            }
        })+
    };
}

outputs! {
    sources {
        /// The nearest surface's id and depth.
        Key(KeyOutput);
        /// A shader, for each sample.
        Color(ColorOutput);
        /// The nearest surface's vertices, at the pixel's centre.
        Surface(SurfaceOutput);
        /// All fragments, hidden ones too.
        Count(CountOutput);
    }

    table {
        /// Linear RGBA as f32, premultiplied by alpha.
        Color = "color", ColorOutput, [f32; 4], BaseColor;
        /// The distance along the view axis in scene units, as f32. The background is 0.
        Depth = "depth", KeyOutput, [f32; 1];
        /// What the depth test compares, as f32: 1 at the near plane and 0 at the far plane.
        RawDepth = "raw-depth", KeyOutput, [f32; 1];
        /// 1 + the triangle's place in the scene, as u32, or as u64 in a scene of more than
        /// 2^32 − 1 triangles. The background is 0.
        Triangle = "triangle", KeyOutput, [u32; 1];
        /// 1 + the instance's place in the scene, as u32. The background is 0.
        Instance = "instance", KeyOutput, [u32; 1];
        /// 1 + the material's place in the scene, as u32. The background is 0.
        Material = "material", KeyOutput, [u32; 1];
        /// The base colour without lighting, in the form of `Color`.
        Albedo = "albedo", ColorOutput, [f32; 4], BaseColor;
        /// The unit normal that lighting uses, as three f32. The background is 0.
        Normal = "normal", SurfaceOutput, [f32; 3], Normal;
        /// The first texture coordinates, as two f32. The background is 0.
        Uv = "uv", SurfaceOutput, [f32; 2];
        /// The perspective-correct weights of the three corners, as f32. The background is 0.
        Barycentric = "barycentric", SurfaceOutput, [f32; 3];
        /// A bit for each of the pixel's samples that any surface covers, as u32.
        Coverage = "coverage", CountOutput, [u32; 1];
        /// The number of fragments, hidden ones included, as u32.
        Overdraw = "overdraw", CountOutput, [u32; 1];
        /// `Color` without the tone map, so that one frame can give both.
        LinearColor = "linear-color", ColorOutput, [f32; 4], BaseColor;
        /// The id of the object, however many instances that has, as u32. The background is 0.
        Object = "object", KeyOutput, [u32; 1];
        /// 1 where there is a surface and 0 elsewhere, as u32.
        Mask = "mask", KeyOutput, [u32; 1];
        /// The surface's place in the world, as three f32. The background is 0.
        Position = "position", SurfaceOutput, [f32; 3];
        /// Its place in its object's box, whose diagonal is 1 and whose middle is at 0.5, as three
        /// f32. The background is 0.
        ObjectPosition = "object-position", SurfaceOutput, [f32; 3];
        /// The material's metalness, as f32. The background is 0.
        Metallic = "metallic", SurfaceOutput, [f32; 1], MetallicRoughness;
        /// The material's roughness, as f32. The background is 0.
        Roughness = "roughness", SurfaceOutput, [f32; 1], MetallicRoughness;
        /// The light that the material emits, as linear RGB in f32. The background is 0.
        Emission = "emission", SurfaceOutput, [f32; 3], Emissive;
    }
}

macro_rules! groups {
    ($($group:ident { $($variant:ident),+ })+) => {$(
        /// The like-named values of [`Output`].
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[allow(missing_docs)]
        pub enum $group {
            $($variant),+
        }

        impl $group {
            /// Kernels assert this, as their matches are not checked.
            pub const COUNT: u32 = [$(Self::$variant),+].len() as u32;
        }
    )+};
}

groups! {
    KeyOutput { Depth, RawDepth, Triangle, Instance, Material, Object, Mask }
    ColorOutput { Color, Albedo, LinearColor }
    SurfaceOutput { Normal, Uv, Barycentric, Position, ObjectPosition, Metallic, Roughness, Emission }
    CountOutput { Coverage, Overdraw }
}

impl Output {
    /// The 32-bit words in a pixel, in a scene that has `wide_ids` or not.
    #[doc(hidden)]
    pub fn words(self, wide_ids: bool) -> usize {
        if wide_ids && self == Self::Triangle { 2 } else { self.channels() as usize }
    }

    /// Whether the values count all fragments, rather than describe some of them.
    #[doc(hidden)]
    pub fn is_count(self) -> bool {
        matches!(self.source(), OutputSource::Count(_))
    }

    /// Whether the values are linear RGBA, premultiplied by alpha.
    pub fn is_color(self) -> bool {
        matches!(self.source(), OutputSource::Color(_))
    }

    /// Whether lights, the wireframe and a user's shader make it.
    #[doc(hidden)]
    pub fn is_lit(self) -> bool {
        matches!(self, Self::Color | Self::LinearColor)
    }

    /// Whether a PNG holds its values from -1 to 1, rather than from 0.
    #[doc(hidden)]
    pub fn is_signed(self) -> bool {
        matches!(self, Self::Normal | Self::Position)
    }

    /// Whether the values are interpolated over a surface, rather than read from its id and depth.
    #[doc(hidden)]
    pub fn is_shaded(self) -> bool {
        matches!(self.source(), OutputSource::Color(_) | OutputSource::Surface(_))
    }
}
