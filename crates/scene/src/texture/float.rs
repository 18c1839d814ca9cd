//! Decodes the pictures that hold floats: Radiance HDR and EXR.

use image::ImageDecoder;
use image::codecs::hdr::HdrDecoder;
use rastrum_core::Size;

use crate::{Parsed, limits};

const EXR_SIGNATURE: &[u8] = b"\x76\x2f\x31\x01";

/// Linear values, with 1 to 4 channels in a pixel: grey or RGB, and perhaps alpha after it.
pub struct Floats {
    pub size: Size,
    pub values: Vec<f32>,
}

impl Floats {
    /// Each pixel as RGBA.
    pub fn pixels(&self) -> impl Iterator<Item = [f32; 4]> {
        self.values.chunks(self.values.len() / self.size.pixel_count()).map(|pixel| match *pixel {
            [red, green, blue, alpha, ..] => [red, green, blue, alpha],
            [red, green, blue] => [red, green, blue, 1.0],
            [grey, alpha] => [grey, grey, grey, alpha],
            _ => [pixel[0], pixel[0], pixel[0], 1.0],
        })
    }
}

/// Whether `bytes` begin as one of the two formats does.
pub fn is_float(bytes: &[u8]) -> bool {
    bytes.starts_with(EXR_SIGNATURE) || bytes.starts_with(b"#?")
}

/// `bytes` must be of a picture that [`is_float`].
pub fn decode(bytes: &[u8]) -> Parsed<Floats> {
    if bytes.starts_with(EXR_SIGNATURE) { decode_exr(bytes) } else { decode_radiance(bytes) }
}

fn decode_exr(bytes: &[u8]) -> Parsed<Floats> {
    let picture = rastrum_image::decode(bytes).map_err(|error| error.to_string())?;
    let values = picture.image().as_f32().ok_or("the EXR holds integers")?.to_vec();
    Ok(Floats { size: picture.size(), values })
}

fn decode_radiance(bytes: &[u8]) -> Parsed<Floats> {
    let describe = |error| format!("the Radiance HDR file is damaged or cut off: {error}");
    // A strict decoder would refuse the signature "#?RGBE".
    let decoder = HdrDecoder::new_nonstrict(bytes).map_err(describe)?;
    let (width, height) = decoder.dimensions();
    limits::TEXTURE_SIDE.check(width.max(height).into())?;
    let size = Size::new(width, height);
    // Two bytes hold a run of at most 127 in one of a pixel's four bytes.
    if !(1..=16 * bytes.len()).contains(&size.pixel_count()) {
        return Err(format!("it claims {size} pixels in {} bytes", bytes.len()));
    }
    limits::check_memory("the picture", 2 * decoder.total_bytes())?;
    let mut values = vec![0.0f32; 3 * size.pixel_count()];
    decoder.read_image(bytemuck::cast_slice_mut(&mut values)).map_err(describe)?;
    // A byte stands for the middle of its step, as Radiance defines it. The decoder gives the bottom.
    for pixel in values.as_chunks_mut::<3>().0 {
        let leading_bit = pixel[0].max(pixel[1]).max(pixel[2]).to_bits() & 0xff80_0000;
        *pixel = pixel.map(|value| value + f32::from_bits(leading_bit) / 256.0);
    }
    Ok(Floats { size, values })
}
