//! Pictures and how they are sampled.

use crate::Size;
use crate::srgb::Encoder;

/// An RGBA picture with straight alpha. Its use in a material says whether its bytes are sRGB.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Texture {
    /// The width and height in texels.
    pub size: Size,
    /// Rows from the top.
    pub texels: Vec<[u8; 4]>,
    /// Empty, or for each texel the linear red, green and blue that are read in place of its bytes.
    /// They must be finite, and may exceed 1.
    pub floats: Vec<[f32; 3]>,
}

impl Texture {
    /// A picture of `size` made of `texels`.
    pub fn new(size: Size, texels: Vec<[u8; 4]>) -> Self {
        Self { size, texels, floats: Vec::new() }
    }

    /// A picture of linear RGBA with straight alpha. Alpha is kept at 8 bits, and `texels` get the
    /// nearest sRGB colours.
    pub fn from_floats(size: Size, texels: &[[f32; 4]]) -> Self {
        let encoder = Encoder::get();
        let bytes = |texel: &[f32; 4]| encoder.bytes(texel.map(|value| value.clamp(0.0, 1.0)));
        let floats = texels.iter().map(|&[red, green, blue, _]| [red, green, blue]).collect();
        Self { size, texels: texels.iter().map(bytes).collect(), floats }
    }

    /// Its floats with its alpha. There are none in a picture of bytes.
    #[doc(hidden)]
    pub fn float_texels(&self) -> impl Iterator<Item = [f32; 4]> {
        let with_alpha = |(&[red, green, blue], texel): (&[f32; 3], &[u8; 4])| {
            [red, green, blue, f32::from(texel[3]) / 255.0]
        };
        self.floats.iter().zip(&self.texels).map(with_alpha)
    }
}

/// What lies outside the coordinates 0 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Wrap {
    /// The picture again.
    #[default]
    Repeat,
    /// The picture again, mirrored each time.
    Mirror,
    /// The nearest edge texel.
    Clamp,
}

/// How neighbouring texels or mip levels combine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum TextureFilter {
    /// The nearest one is taken.
    Nearest,
    /// They are interpolated.
    #[default]
    Linear,
}

/// Filtering and wrapping. The default is trilinear and repeats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct TextureSampler {
    /// Along u and v.
    pub wrap: [Wrap; 2],
    /// Where a texel is larger than a pixel.
    pub magnify: TextureFilter,
    /// Where a texel is smaller than a pixel.
    pub minify: TextureFilter,
    /// Between mip levels. With `None`, only the full picture is read.
    pub mipmap: Option<TextureFilter>,
}

impl Default for TextureSampler {
    fn default() -> Self {
        Self {
            wrap: [Wrap::Repeat; 2],
            magnify: TextureFilter::Linear,
            minify: TextureFilter::Linear,
            mipmap: Some(TextureFilter::Linear),
        }
    }
}

impl TextureSampler {
    /// Whether filtering is anisotropic, as it is where all three filters are linear.
    #[doc(hidden)]
    pub fn is_anisotropic(&self) -> bool {
        [Some(self.magnify), Some(self.minify), self.mipmap] == [Some(TextureFilter::Linear); 3]
    }
}
