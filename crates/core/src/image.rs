//! One output of one view, in host memory.

use crate::{Error, Output, Result, Size};

/// The values of an [`Image`]: rows from the top, channels interleaved.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Pixels {
    /// Colours and measurements.
    F32(Vec<f32>),
    /// Ids, masks and counts.
    U32(Vec<u32>),
}

/// One output of one view.
#[derive(Clone, Debug, PartialEq)]
pub struct Image {
    size: Size,
    channels: u32,
    pixels: Pixels,
}

impl Image {
    /// Wraps `pixels`, which must hold width × height × `channels` values.
    pub fn new(size: Size, channels: u32, pixels: Pixels) -> Result<Self> {
        let count = match &pixels {
            Pixels::F32(values) => values.len(),
            Pixels::U32(values) => values.len(),
        };
        if Some(count) != size.pixel_count().checked_mul(channels as usize) {
            return Err(Error::Invalid(format!(
                "{count} values do not make an image of {size} with {channels} channels"
            )));
        }
        Ok(Self { size, channels, pixels })
    }

    /// Wraps the bits of the values of `output`.
    #[doc(hidden)]
    pub fn from_words(size: Size, output: Output, words: Vec<u32>) -> Result<Self> {
        let pixels = match output.is_integer() {
            true => Pixels::U32(words),
            false => Pixels::F32(bytemuck::cast_vec(words)),
        };
        Self::new(size, output.channels(), pixels)
    }

    /// The width and height.
    pub fn size(&self) -> Size {
        self.size
    }

    /// The number of values in a pixel.
    pub fn channels(&self) -> u32 {
        self.channels
    }

    /// The values.
    pub fn pixels(&self) -> &Pixels {
        &self.pixels
    }

    /// Takes the values out.
    pub fn into_pixels(self) -> Pixels {
        self.pixels
    }

    /// The values, if they are floats.
    pub fn as_f32(&self) -> Option<&[f32]> {
        match &self.pixels {
            Pixels::F32(values) => Some(values),
            Pixels::U32(_) => None,
        }
    }

    /// The values, if they are integers.
    pub fn as_u32(&self) -> Option<&[u32]> {
        match &self.pixels {
            Pixels::U32(values) => Some(values),
            Pixels::F32(_) => None,
        }
    }
}
