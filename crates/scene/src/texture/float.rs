//! Decodes the pictures that hold floats: Radiance HDR and EXR.

use exr::meta::MetaData;
use image::codecs::hdr::HdrDecoder;
use image::{ImageDecoder, ImageFormat};
use rastrum_core::{Size, Texture};
use rastrum_image::can_hold;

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

    /// An EXR's colour is premultiplied by its alpha, and a texture's is not.
    pub fn into_texture(self) -> Parsed<Texture> {
        let straight = |[red, green, blue, alpha]: [f32; 4]| {
            let scale = if alpha > 0.0 { 1.0 / alpha.min(1.0) } else { 1.0 };
            [red * scale, green * scale, blue * scale, alpha]
        };
        let mut texels: Vec<_> = self.pixels().map(straight).collect();
        for value in texels.as_flattened_mut() {
            if !value.is_finite() {
                return Err("it has a value that is not finite".into());
            }
            *value = value.max(0.0);
        }
        Ok(Texture::from_floats(self.size, &texels))
    }
}

/// Whether `bytes` begin as one of the two formats does.
pub fn is_float(bytes: &[u8]) -> bool {
    bytes.starts_with(EXR_SIGNATURE) || bytes.starts_with(b"#?")
}

/// The size of a picture that [`is_float`], from its header alone.
pub fn size(bytes: &[u8]) -> Parsed<Size> {
    let (size, format) = if bytes.starts_with(EXR_SIGNATURE) {
        let headers = MetaData::read_from_buffered(bytes, false)
            .map_err(|error| damaged("EXR", error))?
            .headers;
        let window = headers.first().ok_or("the EXR is empty")?.shared_attributes.display_window;
        (Size::new(window.size.0 as u32, window.size.1 as u32), ImageFormat::OpenExr)
    } else {
        let (width, height) = open_radiance(bytes)?.dimensions();
        (Size::new(width, height), ImageFormat::Hdr)
    };
    limits::TEXTURE_SIDE.check(size.width.max(size.height).into())?;
    let pixels = size.pixel_count() as u64;
    if pixels == 0 || !can_hold(format, bytes.len(), pixels) {
        return Err(format!("it claims {size} pixels in {} bytes", bytes.len()));
    }
    Ok(size)
}

/// `bytes` must be of a picture that [`is_float`].
pub fn decode(bytes: &[u8]) -> Parsed<Floats> {
    let size = size(bytes)?;
    limits::check_memory("the picture", 32 * size.pixel_count() as u64)?;
    if bytes.starts_with(EXR_SIGNATURE) {
        let picture = rastrum_image::decode(bytes).map_err(|error| error.to_string())?;
        if picture.size() != size {
            return Err("the EXR has pixels outside its display window".into());
        }
        let values = picture.image().as_f32().ok_or("the EXR holds integers")?.to_vec();
        return Ok(Floats { size, values });
    }
    let mut values = vec![0.0f32; 3 * size.pixel_count()];
    let read = open_radiance(bytes)?.read_image(bytemuck::cast_slice_mut(&mut values));
    read.map_err(|error| damaged("Radiance HDR", error))?;
    // A byte stands for the middle of its step, as Radiance defines it. The decoder gives the bottom.
    for pixel in values.as_chunks_mut::<3>().0 {
        let leading_bit = pixel[0].max(pixel[1]).max(pixel[2]).to_bits() & 0xff80_0000;
        *pixel = pixel.map(|value| value + f32::from_bits(leading_bit) / 256.0);
    }
    Ok(Floats { size, values })
}

/// A strict decoder would refuse the signature "#?RGBE".
fn open_radiance(bytes: &[u8]) -> Parsed<HdrDecoder<&[u8]>> {
    HdrDecoder::new_nonstrict(bytes).map_err(|error| damaged("Radiance HDR", error))
}

fn damaged(format: &str, error: impl std::fmt::Display) -> String {
    format!("the {format} file is damaged or cut off: {error}")
}
