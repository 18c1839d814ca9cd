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
    /// The triangles of a scene that has more than 2^32 − 1.
    U64(Vec<u64>),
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
            Pixels::U64(values) => values.len(),
        };
        if Some(count) != size.pixel_count().checked_mul(channels as usize) {
            return Err(Error::Invalid(format!(
                "{count} values do not make an image of {size} with {channels} channels"
            )));
        }
        Ok(Self { size, channels, pixels })
    }

    /// Wraps the bits of the values of `output`. Triangles may have two words each.
    #[doc(hidden)]
    pub fn from_words(size: Size, output: Output, words: Vec<u32>) -> Result<Self> {
        let pixels = match output.is_integer() {
            true if output == Output::Triangle && words.len() == 2 * size.pixel_count() => {
                Pixels::U64(bytemuck::pod_collect_to_vec(&words))
            }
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
            Pixels::U32(_) | Pixels::U64(_) => None,
        }
    }

    /// The values, if they are integers of 32 bits.
    pub fn as_u32(&self) -> Option<&[u32]> {
        match &self.pixels {
            Pixels::U32(values) => Some(values),
            Pixels::F32(_) | Pixels::U64(_) => None,
        }
    }

    /// The values, if they are integers of 64 bits.
    pub fn as_u64(&self) -> Option<&[u64]> {
        match &self.pixels {
            Pixels::U64(values) => Some(values),
            Pixels::F32(_) | Pixels::U32(_) => None,
        }
    }

    /// The value at `index` of an image of ids, however many bits they have.
    #[doc(hidden)]
    pub fn id_at(&self, index: usize) -> u64 {
        self.as_u64().map_or_else(|| self.words()[index].into(), |ids| ids[index])
    }

    /// The bits of the values.
    #[doc(hidden)]
    pub fn words(&self) -> &[u32] {
        match &self.pixels {
            Pixels::F32(values) => bytemuck::cast_slice(values),
            Pixels::U32(values) => values,
            Pixels::U64(values) => bytemuck::cast_slice(values),
        }
    }
}
