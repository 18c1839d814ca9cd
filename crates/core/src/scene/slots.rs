//! The table of a material's texture slots.

use std::ops::Range;

use super::{Material, TextureUse};

/// What a texture's red, green and blue bytes mean. Alpha is always linear.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Encoding {
    /// Colour, under the sRGB curve.
    Srgb,
    /// Data: the byte / 255.
    Linear,
}

macro_rules! slots {
    ($($slot:ident: $field:ident, $encoding:ident, $channels:expr;)+) => {
        /// A place for a texture in a material. As a number, it indexes `Material::textures`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Slot {
            $(#[doc = concat!("`Material::", stringify!($field), "`.")] $slot,)+
        }

        impl Slot {
            /// The number of slots.
            pub const COUNT: usize = [$(Self::$slot),+].len();

            /// Every slot, in order.
            pub const ALL: [Self; Self::COUNT] = [$(Self::$slot),+];

            /// The name of its field in `Material`.
            pub fn name(self) -> &'static str {
                match self { $(Self::$slot => stringify!($field),)+ }
            }

            /// What its bytes mean.
            pub fn encoding(self) -> Encoding {
                match self { $(Self::$slot => Encoding::$encoding,)+ }
            }

            /// Which of red, green, blue and alpha are read.
            pub fn channels(self) -> Range<usize> {
                match self { $(Self::$slot => $channels,)+ }
            }
        }

        impl Material {
            /// The texture in each of `Slot::ALL`.
            #[doc(hidden)]
            pub fn textures(&self) -> [Option<TextureUse>; Slot::COUNT] {
                [$(self.$field),+]
            }

            /// The same, to be changed.
            #[doc(hidden)]
            pub fn textures_mut(&mut self) -> [&mut Option<TextureUse>; Slot::COUNT] {
                [$(&mut self.$field),+]
            }
        }
    };
}

slots! {
    BaseColor: base_color_texture, Srgb, 0..4;
    MetallicRoughness: metallic_roughness_texture, Linear, 1..3;
    Normal: normal_texture, Linear, 0..3;
    Occlusion: occlusion_texture, Linear, 0..1;
    Emissive: emissive_texture, Srgb, 0..3;
    Specular: specular_texture, Linear, 3..4;
    SpecularColor: specular_color_texture, Srgb, 0..3;
    SheenColor: sheen_color_texture, Srgb, 0..3;
    SheenRoughness: sheen_roughness_texture, Linear, 3..4;
    Clearcoat: clearcoat_texture, Linear, 0..1;
    ClearcoatRoughness: clearcoat_roughness_texture, Linear, 1..2;
    ClearcoatNormal: clearcoat_normal_texture, Linear, 0..3;
    Transmission: transmission_texture, Linear, 0..1;
    Thickness: thickness_texture, Linear, 1..2;
    Iridescence: iridescence_texture, Linear, 0..1;
    IridescenceThickness: iridescence_thickness_texture, Linear, 1..2;
    Anisotropy: anisotropy_texture, Linear, 0..3;
}

impl Slot {
    /// The number of slots, from the first on, that glTF has without extensions.
    pub const CORE_COUNT: usize = Self::Emissive as usize + 1;
}
