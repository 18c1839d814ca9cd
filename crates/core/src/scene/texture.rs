//! Pictures and how they are sampled.

use crate::Size;

/// An 8-bit RGBA picture with straight alpha. Its use in a material says whether it is sRGB.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Texture {
    /// The width and height in texels.
    pub size: Size,
    /// Rows from the top.
    pub texels: Vec<[u8; 4]>,
}

impl Texture {
    /// A picture of `size` made of `texels`.
    pub fn new(size: Size, texels: Vec<[u8; 4]>) -> Self {
        Self { size, texels }
    }
}

/// What lies outside the coordinates 0 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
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
