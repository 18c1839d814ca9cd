//! Decodes one picture, whose format is told from its bytes.

use std::io::Cursor;
use std::path::Path;

use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader};
use rastrum_core::{Size, Texture};

use crate::{Parsed, limits};

/// A picture of up to this many pixels costs too little to doubt its size.
const MODEST_PIXELS: u64 = 1 << 22;

/// Whether `bytes` of `format` can hold so many `pixels`. Decoders take memory for all that a header
/// claims, and some make up whatever is missing, so a false size has to be caught beforehand.
fn can_hold(format: ImageFormat, bytes: usize, pixels: u64) -> bool {
    let most_per_byte = match format {
        // At least a bit for each block of 64 pixels, which may be subsampled.
        ImageFormat::Jpeg => 1024,
        _ if pixels <= MODEST_PIXELS => return true,
        // At most 4096 pixels for a code of 12 bits.
        ImageFormat::Gif => 2731,
        // A run is shorter than 256 pixels.
        ImageFormat::Bmp | ImageFormat::Tga => 128,
        // Deflate makes at most 1032 bytes of one, and a pixel may be one bit.
        ImageFormat::Png => 8 * 1032,
        // A blank row of a fax takes one bit.
        ImageFormat::Tiff => 8 * limits::TEXTURE_SIDE.most,
        // WebP holds a picture of one colour and any size in a few bytes.
        _ => return true,
    };
    pixels <= most_per_byte * bytes as u64
}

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
    if pixels == 0 || !can_hold(format, bytes.len(), pixels) {
        return Err(format!("it claims {width}x{height} pixels in {} bytes", bytes.len()));
    }
    Ok(decoder)
}

/// What decoding a picture takes.
pub struct Cost {
    pub texels: u64,
    /// Beside the texture itself, and only for a while.
    pub scratch_bytes: u64,
}

/// From the header alone.
pub fn cost(bytes: &[u8]) -> Parsed<Cost> {
    let decoder = open(bytes)?;
    let (width, height) = decoder.dimensions();
    Ok(Cost { texels: u64::from(width) * u64::from(height), scratch_bytes: decoder.total_bytes() })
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
