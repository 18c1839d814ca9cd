//! Runs the decoders of the `image` crate.
//!
//! They are generic over their reader, so they are compiled here, and again in any other crate that
//! opens one. The rest of `image` is compiled without optimisation, so no pixel may pass through it.

use std::io::Cursor;

use image::{ImageDecoder, ImageReader, ImageResult};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::Fault;

/// A file in memory. Over a plain slice, the compiler would reuse the copies of the decoders' inner
/// loops that `image` holds, which are not optimised.
pub struct FileBytes<'a>(pub &'a [u8]);

impl AsRef<[u8]> for FileBytes<'_> {
    fn as_ref(&self) -> &[u8] {
        self.0
    }
}

/// Reads the header, and returns the decoder for the rest.
#[inline(never)]
pub fn into_decoder<'a>(
    reader: ImageReader<Cursor<FileBytes<'a>>>,
) -> ImageResult<Box<dyn ImageDecoder + 'a>> {
    Ok(Box::new(reader.into_decoder()?))
}

/// The pixels of `decoder`, which was opened on `file` and whose size the caller has checked. They are
/// decoded straight into their place where that can be done, as a second buffer would cost about as
/// much as the decoding.
pub fn read_rgba8(decoder: Box<dyn ImageDecoder + '_>, file: &[u8]) -> Result<Vec<[u8; 4]>, Fault> {
    let (width, height) = decoder.dimensions();
    if let Some(pixels) = decode_jpeg(file, width as usize, height as usize) {
        return pixels;
    }
    let kind = decoder.color_type();
    let mut bytes = vec![0; decoder.total_bytes() as usize];
    decoder.read_image_boxed(&mut bytes).map_err(|error| error.to_string())?;
    let channels = kind.channel_count();
    let codes = match kind.bytes_per_pixel() / channels {
        1 => bytes,
        2 => convert(&bytes, |&it| ((u32::from(u16::from_ne_bytes(it)) + 128) / 257) as u8),
        _ => convert(&bytes, |&it| (f32::from_ne_bytes(it).min(1.0) * 255.0).round() as u8),
    };
    Ok(match channels {
        1 => convert(&codes, opaque),
        2 => convert(&codes, |&[grey, alpha]| [grey, grey, grey, alpha]),
        3 => convert(&codes, |&[red, green, blue]| [red, green, blue, 255]),
        _ => bytemuck::try_cast_vec(codes).unwrap_or_else(|(_, it)| it.as_chunks().0.to_vec()),
    })
}

fn convert<const N: usize, T>(bytes: &[u8], each: impl Fn(&[u8; N]) -> T) -> Vec<T> {
    bytes.as_chunks().0.iter().map(each).collect()
}

/// None unless `file` is a JPEG in YCbCr or grey. This is the decoder within `image`, which never asks
/// it for RGBA, and always gives it a plain slice.
fn decode_jpeg(file: &[u8], width: usize, height: usize) -> Option<Result<Vec<[u8; 4]>, Fault>> {
    let options = (DecoderOptions::default().set_strict_mode(false))
        .set_max_width(width)
        .set_max_height(height);
    let open = |output| {
        let options = options.jpeg_set_out_colorspace(output);
        let mut decoder = JpegDecoder::new_with_options(ZCursor::new(FileBytes(file)), options);
        decoder.decode_headers().ok().map(|()| decoder)
    };
    let mut decoder = open(ColorSpace::RGBA)?;
    let pixels = match decoder.input_colorspace()? {
        ColorSpace::YCbCr => {
            let mut pixels = vec![[0; 4]; width * height];
            decoder.decode_into(pixels.as_flattened_mut()).map(|()| {
                // The end that a file lacks is filled with 128, even its alpha.
                pixels.iter_mut().rev().take_while(|it| it[3] != 255).for_each(|it| it[3] = 255);
                pixels
            })
        }
        ColorSpace::Luma => open(ColorSpace::Luma)?.decode().map(|greys| convert(&greys, opaque)),
        _ => return None,
    };
    Some(pixels.map_err(|error| error.to_string()))
}

fn opaque(&[grey]: &[u8; 1]) -> [u8; 4] {
    [grey, grey, grey, 255]
}
