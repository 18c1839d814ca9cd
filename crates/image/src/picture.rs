//! An image together with what its values mean.

use rastrum_core::{Image, Output, Pixels, Result, Size};

/// What the values of a [`Picture`] are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Content {
    /// RGBA from 0 to 1, sRGB-encoded with straight alpha, as a PNG holds it.
    Srgb,
    /// Linear RGBA, premultiplied by alpha.
    Linear,
    /// Measurements as f32, in one to four channels.
    Data,
    /// Ids, masks or counts as u32, in one to four channels.
    Ids,
}

impl Content {
    /// What a back end's image of `output` holds.
    pub fn of(output: Output) -> Self {
        match output.channels() {
            _ if output.is_integer() => Self::Ids,
            4 => Self::Linear,
            _ => Self::Data,
        }
    }

    /// Whether this is a colour, for which FLIP has a meaning.
    pub fn is_color(self) -> bool {
        matches!(self, Self::Srgb | Self::Linear)
    }
}

/// A file's own numbers, where a picture's f32 or u32 are not those.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Stored {
    /// They are.
    Same,
    /// Colour as whole numbers from 0 to this.
    Codes(u16),
    /// Colour with straight alpha.
    Straight(Vec<f32>),
    /// 64-bit floats. Colour has straight alpha.
    Doubles(Vec<f64>),
}

/// An image and what its values mean.
#[derive(Clone, Debug, PartialEq)]
pub struct Picture {
    image: Image,
    content: Content,
    pub(crate) stored: Stored,
}

impl Picture {
    /// Wraps a back end's `image` of `output`.
    pub fn from_output(image: Image, output: Output) -> Result<Self> {
        crate::file::check_shape(&image, output)?;
        if image.as_u64().is_some() {
            return Err(crate::file::wide_ids());
        }
        Ok(Self { image, content: Content::of(output), stored: Stored::Same })
    }

    /// The values.
    pub fn image(&self) -> &Image {
        &self.image
    }

    /// What the values mean.
    pub fn content(&self) -> Content {
        self.content
    }

    /// The width and height.
    pub fn size(&self) -> Size {
        self.image.size()
    }

    /// Its values as ids, if it has one integer in each pixel or the four bytes of a PNG.
    pub fn ids(&self) -> Option<Vec<u32>> {
        if self.content != Content::Srgb {
            return self.image.as_u32().filter(|_| self.image.channels() == 1).map(Vec::from);
        }
        Some(self.preview_srgb8().as_chunks().0.iter().map(|&id| u32::from_le_bytes(id)).collect())
    }

    /// A picture of whole pixels, at least one. Colours must have four channels.
    pub(crate) fn from_floats(size: Size, values: Vec<f32>, content: Content) -> Self {
        Self::wrap(size, values.len(), Pixels::F32(values), content)
    }

    /// sRGB colour in one to four channels, whose `codes` run from 0 to `full`.
    pub(crate) fn from_codes(size: Size, codes: impl Iterator<Item = u16>, full: u16) -> Self {
        let values: Vec<f32> = codes.map(|code| f32::from(code) / f32::from(full)).collect();
        let channels = values.len() / size.pixel_count();
        let picture = Self::from_floats(size, widen_to_rgba(values, channels), Content::Srgb);
        picture.stored_as(Stored::Codes(full))
    }

    pub(crate) fn stored_as(self, stored: Stored) -> Self {
        Self { stored, ..self }
    }

    pub(crate) fn from_ids(size: Size, values: Vec<u32>) -> Self {
        Self::wrap(size, values.len(), Pixels::U32(values), Content::Ids)
    }

    fn wrap(size: Size, count: usize, pixels: Pixels, content: Content) -> Self {
        let channels = (count / size.pixel_count().max(1)) as u32;
        let image = Image::new(size, channels, pixels).expect("whole pixels");
        Self { image, content, stored: Stored::Same }
    }
}

/// Widens grey, grey with alpha, or RGB to RGBA.
pub(crate) fn widen_to_rgba(values: Vec<f32>, channels: usize) -> Vec<f32> {
    if channels == 4 {
        return values;
    }
    let widen = |pixel: &[f32]| match *pixel {
        [grey] => [grey, grey, grey, 1.0],
        [grey, alpha] => [grey, grey, grey, alpha],
        _ => [pixel[0], pixel[1], pixel[2], 1.0],
    };
    values.chunks_exact(channels).map(widen).collect::<Vec<_>>().into_flattened()
}
