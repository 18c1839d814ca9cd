//! JPEG and WebP, which hold colour as 8-bit sRGB.

use std::io::Cursor;

use image::codecs::jpeg::JpegEncoder;
use image::codecs::webp::{WebPDecoder, WebPEncoder};
use image::{DynamicImage, ExtendedColorType, ImageDecoder, ImageError, ImageReader};
use rastrum_core::Size;

use super::{Fault, Format, SaveOptions, check_claim, checked_size};
use crate::color::over_black;
use crate::picture::Picture;

const DEFAULT_QUALITY: u8 = 95;

/// `rgba` has straight alpha.
pub(crate) fn encode(
    format: Format,
    Size { width, height }: Size,
    rgba: &[u8],
    options: &SaveOptions,
) -> Result<Vec<u8>, Fault> {
    let mut bytes = Vec::new();
    let outcome = match (format, options.jpeg_quality.unwrap_or(DEFAULT_QUALITY)) {
        (Format::WebP, _) => {
            let encoder = WebPEncoder::new_lossless(&mut bytes);
            encoder.encode(rgba, width, height, ExtendedColorType::Rgba8)
        }
        (_, quality @ 1..=100) => {
            let mut encoder = JpegEncoder::new_with_quality(&mut bytes, quality);
            encoder.encode(&over_black(rgba), width, height, ExtendedColorType::Rgb8)
        }
        (_, quality) => return Err(format!("the quality is {quality}, but must be from 1 to 100")),
    };
    outcome.map(|()| bytes).map_err(|error| format!("cannot encode the picture: {error}"))
}

pub(super) fn decode(bytes: &[u8]) -> Result<Picture, Fault> {
    let damaged = |error: ImageError| format!("the picture cannot be decoded: {error}");
    if WebPDecoder::new(Cursor::new(bytes)).is_ok_and(|decoder| decoder.has_animation()) {
        return Err("the WebP is animated, and only still pictures can be read".into());
    }
    let format = image::guess_format(bytes).map_err(damaged)?;
    let decoder = ImageReader::with_format(Cursor::new(bytes), format).into_decoder();
    let decoder = decoder.map_err(damaged)?;
    let (width, height) = decoder.dimensions();
    let size = checked_size(width.into(), height.into())?;
    check_claim(format, bytes.len(), size, 4)?;
    let rgba = DynamicImage::from_decoder(decoder).map_err(damaged)?.into_rgba8();
    Ok(Picture::from_codes(size, rgba.iter().map(|&code| code.into()), u8::MAX.into()))
}
