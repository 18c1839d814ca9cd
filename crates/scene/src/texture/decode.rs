//! Decodes one picture, whose format is told from its bytes.

use std::io::Cursor;
use std::path::Path;

use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader};
use rastrum_core::{Size, Texture};

use crate::{Parsed, limits};

/// A JPEG spends at least a bit on each block of 64 pixels, which may be subsampled. Its decoder
/// makes up whatever is missing, so a false size has to be caught beforehand.
const MOST_JPEG_PIXELS_PER_BYTE: u64 = 1024;

/// The size of the picture at `path`, if there is one.
pub fn size_of_file(path: &Path) -> Option<Size> {
    let reader = ImageReader::open(Some(path).filter(|path| path.is_file())?).ok()?;
    let (width, height) = reader.with_guessed_format().ok()?.into_dimensions().ok()?;
    Some(Size::new(width, height))
}

fn open(bytes: &[u8]) -> Parsed<impl ImageDecoder> {
    let format = match (image::guess_format(bytes), bytes) {
        (Ok(format), _) => format,
        // TGA has no signature: these are the colour map flags and image types that it allows.
        (_, [_, 0 | 1, 1..=3 | 9..=11, ..]) => ImageFormat::Tga,
        (_, [0xab, b'K', b'T', b'X', ..]) => return Err("KTX textures are not read".into()),
        _ => return Err("it is not PNG, JPEG, WebP, TGA, BMP, GIF or TIFF".into()),
    };
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    let mut allowed = image::Limits::no_limits();
    allowed.max_alloc = Some(16 * limits::TEXTURE_SIDE.most.pow(2));
    reader.limits(allowed);
    let decoder = reader.into_decoder().map_err(|error| error.to_string())?;
    let (width, height) = decoder.dimensions();
    limits::TEXTURE_SIDE.check(width.max(height).into())?;
    let pixels = u64::from(width) * u64::from(height);
    if pixels == 0
        || (format == ImageFormat::Jpeg && pixels > MOST_JPEG_PIXELS_PER_BYTE * bytes.len() as u64)
    {
        return Err(format!("it claims {width}x{height} pixels in {} bytes", bytes.len()));
    }
    Ok(decoder)
}

/// The number of texels, from the header alone.
pub fn texel_count(bytes: &[u8]) -> Parsed<u64> {
    let (width, height) = open(bytes)?.dimensions();
    Ok(u64::from(width) * u64::from(height))
}

pub fn decode(bytes: &[u8]) -> Parsed<Texture> {
    let picture = DynamicImage::from_decoder(open(bytes)?).map_err(|error| error.to_string())?;
    let size = Size::new(picture.width(), picture.height());
    let texels = match picture {
        // Most textures are of this kind, and the library's general conversion is slower.
        DynamicImage::ImageRgb8(rgb) => {
            rgb.as_chunks().0.iter().map(|&[r, g, b]| [r, g, b, 255]).collect()
        }
        other => other.into_rgba8().as_chunks().0.to_vec(),
    };
    Ok(Texture::new(size, texels))
}
