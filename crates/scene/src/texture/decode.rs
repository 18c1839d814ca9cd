//! Decodes one picture, whose format is told from its bytes.

use std::fs::File;
use std::io::{Cursor, Read};
use std::path::Path;

use image::{ImageDecoder, ImageFormat, ImageReader};
use rastrum_core::{Size, Texture};
use rastrum_image::{FileBytes, can_hold, into_decoder, read_rgba8};

use super::{float, ktx2};
use crate::{Parsed, limits};

/// No more of a file than this is read to learn its picture's size.
const MOST_FILE_BYTES: u64 = 1 << 30;

/// The size of the picture at `path`, if there is one.
pub fn size_of_file(path: &Path) -> Option<Size> {
    let file = File::open(Some(path).filter(|path| path.is_file())?).ok()?;
    let mut bytes = Vec::new();
    // Most headers come first, but a TIFF's may be anywhere.
    [1 << 16, MOST_FILE_BYTES].into_iter().find_map(|more| {
        (&file).take(more).read_to_end(&mut bytes).ok()?;
        let mut reader = ImageReader::new(Cursor::new(FileBytes(&bytes)));
        ImageFormat::from_path(path).into_iter().for_each(|format| reader.set_format(format));
        let (width, height) = into_decoder(reader.with_guessed_format().ok()?).ok()?.dimensions();
        Some(Size::new(width, height))
    })
}

fn open(bytes: &[u8]) -> Parsed<Box<dyn ImageDecoder + '_>> {
    let format = match (image::guess_format(bytes), bytes) {
        (Ok(format), _) => format,
        // TGA has no signature: these are the colour map flags and image types that it allows.
        (_, [_, 0 | 1, 1..=3 | 9..=11, ..]) => ImageFormat::Tga,
        (_, [0xab, b'K', b'T', b'X', ..]) => return Err("of KTX, only version 2 is read".into()),
        _ => return Err("it is not PNG, JPEG, WebP, TGA, BMP, GIF, TIFF, KTX2, EXR or HDR".into()),
    };
    let mut reader = ImageReader::with_format(Cursor::new(FileBytes(bytes)), format);
    let mut allowed = image::Limits::no_limits();
    allowed.max_alloc = Some(16 * limits::TEXTURE_SIDE.most.pow(2));
    reader.limits(allowed);
    let decoder = into_decoder(reader).map_err(|error| error.to_string())?;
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
    /// One of floats counts as four, as it takes that much memory.
    pub texels: u64,
    /// Beside the texture itself, and only for a while.
    pub scratch_bytes: u64,
}

/// From the header alone.
pub fn cost(bytes: &[u8]) -> Parsed<Cost> {
    if ktx2::is_ktx2(bytes) {
        let texels = ktx2::size(bytes)?.pixel_count() as u64;
        return Ok(Cost { texels, scratch_bytes: 4 * texels });
    }
    if float::is_float(bytes) {
        let pixels = float::size(bytes)?.pixel_count() as u64;
        return Ok(Cost { texels: 4 * pixels, scratch_bytes: 32 * pixels });
    }
    let decoder = open(bytes)?;
    let (width, height) = decoder.dimensions();
    Ok(Cost { texels: u64::from(width) * u64::from(height), scratch_bytes: decoder.total_bytes() })
}

pub fn decode(bytes: &[u8]) -> Parsed<Texture> {
    if ktx2::is_ktx2(bytes) {
        return ktx2::decode(bytes);
    }
    if float::is_float(bytes) {
        return float::decode(bytes)?.into_texture();
    }
    let decoder = open(bytes)?;
    let (width, height) = decoder.dimensions();
    Ok(Texture::new(Size::new(width, height), read_rgba8(decoder, bytes)?))
}

#[test]
fn every_way_gives_the_texels_of_the_general_one() {
    let mut rng = fastrand::Rng::with_seed(1);
    for (width, height) in [(1, 1), (7, 3), (16, 16), (17, 9), (50, 33)] {
        let noise =
            image::RgbaImage::from_fn(width, height, |_, _| rng.u32(..).to_le_bytes().into());
        let rgba = image::DynamicImage::from(noise);
        let (rgb, grey) = (rgba.to_rgb8().into(), rgba.to_luma8().into());
        let (jpeg, png) = (ImageFormat::Jpeg, ImageFormat::Png);
        let deep = image::ImageBuffer::from_fn(width, height, |_, _| {
            image::Rgba([(); 4].map(|()| rng.u16(..)))
        });
        let deep = image::DynamicImage::from(deep);
        let (tiff, floats) = (ImageFormat::Tiff, deep.to_rgba32f().into());
        for (picture, format) in [
            (&rgb, jpeg),
            (&grey, jpeg),
            (&rgba, png),
            (&rgb, png),
            (&grey, png),
            (&rgba.to_luma_alpha8().into(), png),
            (&deep, png),
            (&deep.to_rgb16().into(), png),
            (&deep.to_luma16().into(), png),
            (&deep.to_luma_alpha16().into(), png),
            (&floats, tiff),
            (&deep.to_rgb32f().into(), tiff),
        ] {
            let mut file = Cursor::new(Vec::new());
            picture.write_to(&mut file, format).unwrap();
            let expected = image::load_from_memory(file.get_ref()).unwrap().into_rgba8();
            let texture = decode(file.get_ref()).unwrap();
            assert_eq!(
                texture.texels.as_flattened(),
                expected.as_raw(),
                "{width}x{height} {format:?}"
            );
        }
    }
}

#[test]
fn a_jpeg_that_is_cut_off_stays_opaque() {
    let stripes = image::RgbImage::from_fn(64, 64, |x, y| [(x * y) as u8; 3].into());
    let mut file = Cursor::new(Vec::new());
    stripes.write_to(&mut file, ImageFormat::Jpeg).unwrap();
    for end in (file.get_ref().len() * 2 / 3..file.get_ref().len()).step_by(37) {
        let texture = decode(&file.get_ref()[..end]).unwrap();
        assert!(texture.texels.iter().all(|texel| texel[3] == 255), "{end}");
    }
}
