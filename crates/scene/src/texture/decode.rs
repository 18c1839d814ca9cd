//! Decodes one picture, whose format is told from its bytes.

use std::io::Cursor;
use std::path::Path;

use image::{ColorType, DynamicImage, ImageDecoder, ImageFormat, ImageReader};
use rastrum_core::{Size, Texture};
use rastrum_image::can_hold;
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::{float, ktx2};
use crate::{Parsed, limits};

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
        (_, [0xab, b'K', b'T', b'X', ..]) => return Err("of KTX, only version 2 is read".into()),
        _ => return Err("it is not PNG, JPEG, WebP, TGA, BMP, GIF, TIFF, KTX2, EXR or HDR".into()),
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

/// Texels are decoded straight into their place where that can be done. A second buffer would cost
/// about as much as the decoding.
pub fn decode(bytes: &[u8]) -> Parsed<Texture> {
    if ktx2::is_ktx2(bytes) {
        return ktx2::decode(bytes);
    }
    if float::is_float(bytes) {
        return float::decode(bytes)?.into_texture();
    }
    let decoder = open(bytes)?;
    let (width, height) = decoder.dimensions();
    let size = Size::new(width, height);
    if let Some(texels) = decode_ycbcr_jpeg(bytes, size) {
        return Ok(Texture::new(size, texels?));
    }
    if decoder.color_type() == ColorType::Rgba8 {
        let mut texels = vec![[0; 4]; size.pixel_count()];
        decoder.read_image(texels.as_flattened_mut()).map_err(|error| error.to_string())?;
        return Ok(Texture::new(size, texels));
    }
    let texels = match DynamicImage::from_decoder(decoder).map_err(|error| error.to_string())? {
        // The library's general conversion is slower.
        DynamicImage::ImageRgb8(rgb) => {
            rgb.as_chunks().0.iter().map(|&[r, g, b]| [r, g, b, 255]).collect()
        }
        other => other.into_rgba8().as_chunks().0.to_vec(),
    };
    Ok(Texture::new(size, texels))
}

/// None for any other kind of picture. This is the decoder within `image`, which never asks it for
/// RGBA.
fn decode_ycbcr_jpeg(bytes: &[u8], size: Size) -> Option<Parsed<Vec<[u8; 4]>>> {
    let options = (DecoderOptions::default().set_strict_mode(false))
        .set_max_width(size.width as usize)
        .set_max_height(size.height as usize)
        .jpeg_set_out_colorspace(ColorSpace::RGBA);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), options);
    decoder.decode_headers().ok()?;
    (decoder.input_colorspace()? == ColorSpace::YCbCr).then(|| {
        let mut texels = vec![[0; 4]; size.pixel_count()];
        decoder.decode_into(texels.as_flattened_mut()).map_err(|error| error.to_string())?;
        // The end that a file lacks is filled with 128, even its alpha.
        texels.iter_mut().rev().take_while(|it| it[3] != 255).for_each(|it| it[3] = 255);
        Ok(texels)
    })
}

#[test]
fn every_way_gives_the_texels_of_the_general_one() {
    let mut rng = fastrand::Rng::with_seed(1);
    for (width, height) in [(1, 1), (7, 3), (16, 16), (17, 9), (50, 33)] {
        let noise =
            image::RgbaImage::from_fn(width, height, |_, _| rng.u32(..).to_le_bytes().into());
        let rgba = DynamicImage::from(noise);
        let (rgb, grey) = (rgba.to_rgb8().into(), rgba.to_luma8().into());
        let (jpeg, png) = (ImageFormat::Jpeg, ImageFormat::Png);
        for (picture, format) in [(&rgb, jpeg), (&grey, jpeg), (&rgba, png), (&rgb, png)] {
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
