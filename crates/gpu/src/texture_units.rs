//! What a frame needs of a GPU's texture units.

use rastrum_core::shading::Encoding;
use rastrum_core::{Result, Size, TextureFilter, Wrap};

/// The first level of an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ArrayShape {
    /// Its width and height.
    pub size: Size,
    /// Whether each of a texel's four channels is an f32, and not a byte.
    pub has_floats: bool,
}

impl ArrayShape {
    /// The size of one texel.
    pub fn texel_bytes(self) -> usize {
        if self.has_floats { 16 } else { 4 }
    }
}

/// How the texture units read a picture. Unlike glTF they have one filter for all texel sizes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct UnitSampler {
    /// What the picture's bytes mean. Floats must be read as linear.
    pub encoding: Encoding,
    /// Along u and v.
    pub wrap: [Wrap; 2],
    /// Between texels.
    pub filter: TextureFilter,
    /// Between mip levels. With `None`, only the first is read.
    pub mipmap: Option<TextureFilter>,
    /// The most probes along a footprint, from 1 to 16.
    pub max_anisotropy: u32,
}

/// Mipmapped arrays and the texture objects that read them. No handle is 0.
pub trait TextureUnits {
    /// An array of undefined content, with every level from `shape` down to 1×1.
    fn create_array(&self, shape: ArrayShape) -> Result<u64>;

    /// Queues a copy to all the levels of an array of `shape` that no texture object reads. They lie
    /// end to end from `address`, in the device's or in mapped memory, with no gaps between rows.
    fn fill_array(&self, array: u64, shape: ArrayShape, address: u64) -> Result<()>;

    /// Gives back an array that no texture object reads any more.
    fn destroy_array(&self, array: u64);

    /// A texture object, which kernels pass to `tex2DGrad`.
    fn create_texture(&self, array: u64, sampler: UnitSampler) -> Result<u64>;

    /// Gives back what `create_texture` returned.
    fn destroy_texture(&self, texture: u64);
}
