//! JPEG and WebP, which hold colour as 8-bit sRGB.

use std::io::Cursor;

use image::codecs::webp::{WebPDecoder, WebPEncoder};
use image::{ExtendedColorType, ImageDecoder, ImageReader};
use jpeg_encoder::{ColorType, Encoder, SamplingFactor};
use rastrum_core::Size;

use super::decoders::{FileBytes, into_decoder, read_rgba8};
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
            encoder
                .encode(rgba, width, height, ExtendedColorType::Rgba8)
                .map_err(|it| it.to_string())
        }
        (_, quality @ 1..=100) => {
            let (Ok(width), Ok(height)) = (width.try_into(), height.try_into()) else {
                return Err(format!("a JPEG cannot be {width}x{height}"));
            };
            let mut encoder = Encoder::new(&mut bytes, quality);
            encoder.set_sampling_factor(SamplingFactor::R_4_4_4);
            let rgb = over_black(rgba);
            encoder.encode(&rgb, width, height, ColorType::Rgb).map_err(|it| it.to_string())
        }
        (_, quality) => return Err(format!("the quality is {quality}, but must be from 1 to 100")),
    };
    outcome.map(|()| bytes).map_err(|error| format!("cannot encode the picture: {error}"))
}

pub(super) fn decode(bytes: &[u8]) -> Result<Picture, Fault> {
    let damaged = |error: String| format!("the picture cannot be decoded: {error}");
    if WebPDecoder::new(Cursor::new(FileBytes(bytes))).is_ok_and(|decoder| decoder.has_animation())
    {
        return Err("the WebP is animated, and only still pictures can be read".into());
    }
    let format = image::guess_format(bytes).map_err(|error| damaged(error.to_string()))?;
    let decoder = into_decoder(ImageReader::with_format(Cursor::new(FileBytes(bytes)), format));
    let decoder = decoder.map_err(|error| damaged(error.to_string()))?;
    let (width, height) = decoder.dimensions();
    let size = checked_size(width.into(), height.into())?;
    check_claim(format, bytes.len(), size, 4)?;
    let codes = read_rgba8(decoder, bytes).map_err(damaged)?.into_flattened();
    Ok(Picture::from_codes(size, codes.iter().map(|&code| code.into()), u8::MAX.into()))
}
