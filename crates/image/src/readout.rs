//! One output of one view, in whichever form a back end handed it over.

use rastrum_core::{Error, Image, Output, Result, Size};

use crate::color::straight_srgb8;
use crate::file::{self, Format, SaveOptions};

/// Filtering may round a colour that is all background by this much.
const BACKGROUND_TOLERANCE: f32 = 1e-5;

/// An image on its way to a file. Both forms give the same file.
pub enum Readout {
    /// The values themselves.
    Image(Image),
    /// Colour as a PNG holds it, with red in the lowest byte. It makes no EXR or NPY.
    Srgb8(Size, Vec<u32>),
}

impl Readout {
    /// The content of the file that [`write`](crate::write) would make.
    pub fn encode(&self, format: Format, output: Output, options: &SaveOptions) -> Result<Vec<u8>> {
        match self {
            Self::Image(image) => file::encode(format, image, output, options),
            Self::Srgb8(size, pixels) => {
                assert!(format.is_srgb8());
                let rgba = bytemuck::cast_slice(pixels);
                match format {
                    Format::Png => file::png::encode_rgba8(*size, rgba, output),
                    _ => file::photo::encode(format, *size, rgba, options),
                }
                .map_err(Error::Invalid)
            }
        }
    }

    /// Like [`encode`](Self::encode), but a PNG of colour has no alpha, and is black behind.
    pub fn encode_opaque(
        &self,
        format: Format,
        output: Output,
        options: &SaveOptions,
    ) -> Result<Vec<u8>> {
        match (self, format) {
            (Self::Srgb8(size, pixels), Format::Png) => {
                let rgba = bytemuck::cast_slice(pixels);
                file::png::encode_opaque(*size, rgba, output).map_err(Error::Invalid)
            }
            _ => self.encode(format, output, options),
        }
    }

    /// Whether it shows nothing but `background`, which is premultiplied linear RGBA.
    pub fn is_blank(&self, output: Output, background: [f32; 4]) -> bool {
        let blank = if output.is_color() { background } else { [0.0; 4] };
        let tolerance = if output.is_color() { BACKGROUND_TOLERANCE } else { 0.0 };
        let is_near = |(value, blank): (&f32, &f32)| (value - blank).abs() <= tolerance;
        match self {
            Self::Image(image) => match image.as_f32() {
                Some(values) => from_middle(values)
                    .all(|part| part.iter().zip(blank.iter().cycle()).all(is_near)),
                None => from_middle(image.words()).flatten().all(|&word| word == 0),
            },
            Self::Srgb8(_, pixels) => {
                let code: u32 = bytemuck::pod_read_unaligned(&straight_srgb8(&blank));
                from_middle(pixels).flatten().all(|&pixel| pixel == code)
            }
        }
    }
}

/// The second half of `values` and then the first, as a subject is most often in the middle. A pixel
/// of four values stays whole.
fn from_middle<T>(values: &[T]) -> impl Iterator<Item = &[T]> {
    let (top, bottom) = values.split_at(values.len() / 8 * 4);
    [bottom, top].into_iter()
}
