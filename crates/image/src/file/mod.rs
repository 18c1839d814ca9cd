//! PNG, JPEG, WebP, EXR and NPY files.

pub(crate) mod decoders;
mod exr;
mod npy;
pub(crate) mod photo;
pub(crate) mod png;

use std::fs::File;
use std::io::{self, Read};
use std::mem::discriminant;
use std::path::Path;

use image::ImageFormat;
use rastrum_core::rules::MAX_IMAGE_SIDE;
use rastrum_core::{DerivedOutput, Error, Image, Output, Result, Size};

use crate::atomic::{check_path, stream_atomically, write_atomically};
use crate::claims::{can_hold, check_memory};
use crate::color::straight_srgb8;
use crate::layers::Layers;
use crate::picture::Picture;

/// The PNG keyword and EXR attribute that name the output in a file.
const OUTPUT_TAG: &str = "rastrum:output";

/// The most pixels that are read from one file.
const MAX_PIXELS: u64 = MAX_IMAGE_SIDE as u64 * MAX_IMAGE_SIDE as u64;

/// An EXR's windows may be far larger than its data, but only damage makes them longer than this.
const MAX_CLAIMED_SIDE: u32 = 1 << 16;

const EXACT: &str = ".png, .exr or .npy";
const PHOTO: &str = ".jpg or .webp for colour";

/// What is wrong with a file's content, without its path.
type Fault = String;

/// A kind of image file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Portable Network Graphics.
    Png,
    /// OpenEXR.
    Exr,
    /// A NumPy array.
    Npy,
    /// JPEG, for colour without alpha.
    Jpeg,
    /// Lossless WebP, for colour.
    WebP,
}

impl Format {
    /// The format that the extension of `path` names, in any case.
    pub fn of(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("png") => Ok(Self::Png),
            Some("exr") => Ok(Self::Exr),
            Some("npy") => Ok(Self::Npy),
            Some("jpg" | "jpeg") => Ok(Self::Jpeg),
            Some("webp") => Ok(Self::WebP),
            _ => Err(file_error(path, format!("the name must end in {EXACT}, or in {PHOTO}"))),
        }
    }

    /// Whether it holds colour as 8-bit sRGB, and not as linear light.
    pub fn is_srgb8(self) -> bool {
        matches!(self, Self::Png | Self::Jpeg | Self::WebP)
    }

    /// Fails unless it can hold the `triangle` output of a scene that has more than 2^32 − 1.
    #[doc(hidden)]
    pub fn check_wide_ids(self) -> Result<()> {
        if self == Self::Npy { Ok(()) } else { Err(wide_ids()) }
    }

    fn check(self, output: Output) -> Result<(), Fault> {
        match self {
            Self::Jpeg | Self::WebP if !output.is_color() => {
                Err(format!("JPEG and WebP hold only colour: save the {output} output as {EXACT}"))
            }
            _ => Ok(()),
        }
    }
}

/// Fails unless the file at `path` can hold `output`, which has no range that a PNG could take.
pub fn check_derived_format(path: impl AsRef<Path>, output: &DerivedOutput) -> Result<()> {
    if matches!(Format::of(&path), Ok(Format::Exr | Format::Npy)) {
        return Ok(());
    }
    let fault = format!("the {output} output holds floats of any size: save it as .exr or .npy");
    Err(file_error(path.as_ref(), fault))
}

/// Stores the values of `image` as they are, as EXR or NPY, whole or not at all.
pub fn write_derived(path: impl AsRef<Path>, image: &Image, output: &DerivedOutput) -> Result<()> {
    write_atomically(&path, encode_derived(path.as_ref(), image, output)?)
}

/// The content of the file that [`write_derived`] would make.
pub fn encode_derived(path: &Path, image: &Image, output: &DerivedOutput) -> Result<Vec<u8>> {
    check_derived_format(path, output)?;
    image.size().validate()?;
    let is_flow = *output == DerivedOutput::Flow;
    if image.as_f32().is_none() || image.channels() == 0 || (is_flow && image.channels() != 2) {
        return Err(Error::Invalid(format!("the image does not hold the {output} output")));
    }
    match Format::of(path)? {
        Format::Npy => Ok([&npy::header(image, None), npy::raw_values(image)].concat()),
        // A channel's own name may have letters that an EXR cannot hold.
        _ => exr::encode(image, if is_flow { "flow" } else { "channel" }, None)
            .map_err(|fault| file_error(path, fault)),
    }
}

/// How an image is stored.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct SaveOptions {
    /// A PNG holds depth × this in 16 bits: 1000 gives millimetres for a scene in metres.
    pub depth_scale: Option<f64>,
    /// That of a JPEG, from 1 to 100. The default is 95.
    pub jpeg_quality: Option<u8>,
}

/// Stores a back end's `image` of `output`, whole or not at all. The extension picks the format.
pub fn write(
    path: impl AsRef<Path>,
    image: &Image,
    output: Output,
    options: &SaveOptions,
) -> Result<()> {
    let path = path.as_ref();
    let bytes = encode(Format::of(path)?, image, output, options);
    write_atomically(path, bytes.map_err(|error| file_error(path, error.to_string()))?)
}

/// The content of the file that [`write`] would make.
pub fn encode(
    format: Format,
    image: &Image,
    output: Output,
    options: &SaveOptions,
) -> Result<Vec<u8>> {
    check_shape(image, output)?;
    format.check(output).map_err(Error::Invalid)?;
    image.as_u64().map_or(Ok(()), |_| format.check_wide_ids())?;
    match format {
        Format::Jpeg | Format::WebP => {
            let rgba = straight_srgb8(image.as_f32().unwrap_or_default());
            photo::encode(format, image.size(), &rgba, options)
        }
        Format::Png => png::encode(image, output, options),
        Format::Exr => exr::encode(image, output.name(), exr::lone_name(output)),
        Format::Npy => Ok(npy::encode(image, output)),
    }
    .map_err(Error::Invalid)
}

/// Fails as [`write`] would for a bad name, folder or option, before anything is rendered.
pub fn check_writable(path: impl AsRef<Path>, output: Output, options: &SaveOptions) -> Result<()> {
    check_format(&path, output, options)?;
    check_path(path)
}

/// The part of [`check_writable`] that does not look at the disk.
pub fn check_format(path: impl AsRef<Path>, output: Output, options: &SaveOptions) -> Result<()> {
    let path = path.as_ref();
    Format::of(path)?.check(output).map_err(|fault| file_error(path, fault))?;
    if Format::of(path)? == Format::Png && output == Output::Depth {
        png::depth_scale(options).map_err(|fault| file_error(path, fault))?;
    }
    Ok(())
}

/// Stores images of one shape, with their values as they are, as `[views, height, width]` or
/// `[views, height, width, channels]`.
pub fn write_npy_stack(path: impl AsRef<Path>, images: &[Image]) -> Result<()> {
    let path = path.as_ref();
    let shape = |image: &Image| (image.size(), image.channels(), discriminant(image.pixels()));
    let Some(first) = images.first() else {
        return Err(file_error(path, "there are no images to stack".into()));
    };
    if images.iter().any(|image| shape(image) != shape(first)) {
        return Err(file_error(path, "the images to stack differ in size or type".into()));
    }
    stream_atomically(path, |file| {
        file.write_all(&npy::header(first, Some(images.len())))?;
        images.iter().try_for_each(|image| file.write_all(npy::raw_values(image)))
    })
}

/// Reads the [main picture](Layers::into_main) of a file in any [`Format`].
pub fn read(path: impl AsRef<Path>) -> Result<Picture> {
    read_layers(path).map(Layers::into_main)
}

/// Reads all of a file in any [`Format`], known by its content.
pub fn read_layers(path: impl AsRef<Path>) -> Result<Layers> {
    let path = path.as_ref();
    let unreadable = |cause: io::Error| Error::Read { path: path.into(), cause };
    let mut file = File::open(path).map_err(unreadable)?;
    let mut bytes = Vec::new();
    file.by_ref().take(4).read_to_end(&mut bytes).map_err(unreadable)?;
    let decode = decoder_for(&bytes).map_err(|fault| file_error(path, fault))?;
    file.read_to_end(&mut bytes).map_err(unreadable)?;
    decode(&bytes).map_err(|fault| file_error(path, fault))
}

/// Decodes the main picture in the content of a file in any [`Format`].
pub fn decode(bytes: &[u8]) -> Result<Picture> {
    let layers = decoder_for(bytes).and_then(|decode| decode(bytes));
    layers.map(Layers::into_main).map_err(Error::Invalid)
}

type Decoder = fn(&[u8]) -> Result<Layers, Fault>;

fn decoder_for(start: &[u8]) -> Result<Decoder, Fault> {
    match start {
        [0x89, b'P', b'N', b'G', ..] => Ok(|bytes| png::decode(bytes).map(Layers::from)),
        [0x76, 0x2f, 0x31, 0x01, ..] => Ok(exr::decode),
        [0x93, b'N', b'U', b'M', ..] => Ok(|bytes| npy::decode(bytes).map(Layers::from)),
        [0xff, 0xd8, 0xff, ..] | [b'R', b'I', b'F', b'F', ..] => {
            Ok(|bytes| photo::decode(bytes).map(Layers::from))
        }
        [] => Err("the file is empty".into()),
        _ => Err("not a PNG, JPEG, WebP, EXR or NPY file".into()),
    }
}

pub(crate) fn check_shape(image: &Image, output: Output) -> Result<()> {
    let is_of_its_type = match image.as_u64() {
        Some(_) => output == Output::Triangle,
        None => image.as_u32().is_some() == output.is_integer(),
    };
    if image.channels() != output.channels() || !is_of_its_type {
        return Err(Error::Invalid(format!("the image does not hold the {output} output")));
    }
    image.size().validate()
}

/// The error for anything but an NPY file that is given ids of 64 bits.
pub(crate) fn wide_ids() -> Error {
    let fault = "the scene has over 2^32 - 1 triangles, so their ids take 64 bits, which only an \
                 .npy file can hold";
    Error::Invalid(fault.into())
}

/// The size that a file's header states, if it may be read.
fn checked_size(width: u64, height: u64) -> Result<Size, Fault> {
    match width.saturating_mul(height) {
        0 => Err(format!("the image is {width}x{height} and has no pixels")),
        1..=MAX_PIXELS => Ok(Size::new(width as u32, height as u32)),
        _ => Err(format!("the image is {width}x{height}, over the limit of {MAX_PIXELS} pixels")),
    }
}

/// Fails unless a file of that many `bytes` can hold a picture of `size`, and there is memory for it.
fn check_claim(
    format: ImageFormat,
    bytes: usize,
    size: Size,
    channels: usize,
) -> Result<(), Fault> {
    let pixels = size.pixel_count() as u64;
    if size.width.max(size.height) > MAX_CLAIMED_SIDE || !can_hold(format, bytes, pixels) {
        return Err(format!("the file is damaged: it claims {size} pixels in {bytes} bytes"));
    }
    // The values are held twice: as they were decoded, and as floats.
    check_memory("the picture", 8 * pixels * channels as u64)
}

fn file_error(path: &Path, reason: Fault) -> Error {
    // Some decoders' messages end in a line break.
    let reason = reason.trim_end().replace(['\r', '\n'], " ");
    Error::File { path: path.into(), reason }
}
