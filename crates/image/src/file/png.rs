//! PNG: colour as 8-bit sRGB, ids as four bytes, a mask as black and white, and measurements in 16 bits.
//!
//! A text chunk names the output, so that ids and measurements are not read back as colours.

use std::io::Cursor;

use png::{BitDepth, ColorType};
use rastrum_core::{Image, Output, Pixels, Size};

use super::{Fault, OUTPUT_TAG, SaveOptions, checked_size};
use crate::color::{over_black, straight_srgb8};
use crate::picture::{Content, Picture};

const SCALE_TAG: &str = "rastrum:depth-scale";
const FULL: f64 = u16::MAX as f64;

/// Deflate cannot shrink data by more than this.
const MAX_DEFLATE_RATIO: usize = 1032;

/// How a measurement maps to 16 bits: `code = value * scale + offset`.
#[derive(Clone, Copy)]
struct Mapping {
    scale: f64,
    offset: f64,
}

impl Mapping {
    fn of(output: Output, depth_scale: f64) -> Self {
        match output {
            Output::Depth => Self { scale: depth_scale, offset: 0.0 },
            // Zero, the background, has a code of its own.
            _ if output.is_signed() => Self { scale: 32767.0, offset: 32768.0 },
            _ => Self { scale: FULL, offset: 0.0 },
        }
    }

    /// The code of each value of `output`. Fails rather than wrap or clamp one.
    fn codes(self, values: &[f32], output: Output) -> Result<Vec<u16>, Fault> {
        // The code is the whole part of this. `round` would be a call for each value.
        let code = |value: f32| f64::from(value) * self.scale + self.offset + 0.5;
        // In a depth, the code 0 says that no surface is there.
        let lowest = if matches!(output, Output::Depth | Output::RawDepth) { 1.0 } else { 0.0 };
        // Without branches or an early end, both loops are vectorised.
        let fits =
            |value: f32| (value == 0.0) | (code(value) >= lowest) & (code(value) < FULL + 1.0);
        if !values.iter().fold(true, |all, &value| all & fits(value)) {
            let value = values.iter().copied().find(|&value| !fits(value)).unwrap_or_default();
            return Err(self.refusal(value, code(value).floor(), output));
        }
        // SAFETY: each code is within 16 bits, as is that of 0 under a finite scale.
        let whole = |&value: &f32| unsafe { code(value).to_int_unchecked::<i32>() as u16 };
        Ok(values.iter().map(whole).collect())
    }

    fn refusal(self, value: f32, code: f64, output: Output) -> Fault {
        let Self { scale, offset } = self;
        let fault = match output {
            Output::Depth if code > FULL => format!(
                "a depth of {value} times the scale {scale} is over the 65535 that a PNG holds: \
                 lower --depth-scale, or"
            ),
            Output::Depth if value > 0.0 => format!(
                "a depth of {value} times the scale {scale} rounds to the background's 0 in a PNG: \
                 raise --depth-scale, or"
            ),
            Output::Depth => "a PNG cannot hold a depth behind the camera:".into(),
            Output::RawDepth if code == 0.0 => {
                format!("a raw depth of {value} rounds to the background's 0 in a PNG:")
            }
            _ => {
                let low = if offset > 0.0 { -1 } else { 0 };
                format!("the {output} output holds {value}, and a PNG only {low} to 1:")
            }
        };
        fault + " save it as .exr or .npy"
    }
}

pub(super) fn depth_scale(options: &SaveOptions) -> Result<f64, Fault> {
    match options.depth_scale {
        Some(scale) if scale > 0.0 && scale.is_finite() => Ok(scale),
        Some(scale) => Err(format!("the depth scale is {scale}, but must be positive")),
        None => Err("depth in a PNG needs a scale: give --depth-scale (1000 turns metres into \
                     millimetres), or save it as .exr or .npy"
            .into()),
    }
}

pub(super) fn encode(
    image: &Image,
    output: Output,
    options: &SaveOptions,
) -> Result<Vec<u8>, Fault> {
    let size = image.size();
    let mut tags = vec![(OUTPUT_TAG, output.name().to_owned())];
    let values = match image.pixels() {
        Pixels::U32(mask) if output == Output::Mask => {
            let greys: Vec<u8> = mask.iter().map(|&on| if on == 0 { 0 } else { u8::MAX }).collect();
            return compress(size, ColorType::Grayscale, BitDepth::Eight, &greys, tags);
        }
        Pixels::U32(ids) if image.channels() == 1 => {
            let bytes: Vec<_> = ids.iter().map(|id| id.to_le_bytes()).collect();
            return encode_rgba8(size, bytes.as_flattened(), output);
        }
        Pixels::F32(values) if image.channels() == 4 => {
            return encode_rgba8(size, &straight_srgb8(values), output);
        }
        Pixels::F32(values) => values,
        _ => return Err(format!("a PNG cannot hold the {output} output: save it as .exr or .npy")),
    };
    let mut scale = 1.0;
    if output == Output::Depth {
        scale = depth_scale(options)?;
        tags.push((SCALE_TAG, scale.to_string()));
    }
    let mut codes = Mapping::of(output, scale).codes(values, output)?;
    if image.channels() == 2 {
        // Grey with alpha would not show, so a third channel is left empty.
        codes = codes.as_chunks().0.iter().flat_map(|&[u, v]| [u, v, 0]).collect();
    }
    let color = if image.channels() == 1 { ColorType::Grayscale } else { ColorType::Rgb };
    let bytes: Vec<_> = codes.into_iter().map(u16::to_be_bytes).collect();
    compress(size, color, BitDepth::Sixteen, bytes.as_flattened(), tags)
}

pub(crate) fn encode_rgba8(size: Size, rgba: &[u8], output: Output) -> Result<Vec<u8>, Fault> {
    let tags = vec![(OUTPUT_TAG, output.name().to_owned())];
    compress(size, ColorType::Rgba, BitDepth::Eight, rgba, tags)
}

/// Like [`encode_rgba8`] on black, for readers that expect three channels.
pub(crate) fn encode_opaque(size: Size, rgba: &[u8], output: Output) -> Result<Vec<u8>, Fault> {
    let tags = vec![(OUTPUT_TAG, output.name().to_owned())];
    compress(size, ColorType::Rgb, BitDepth::Eight, &over_black(rgba), tags)
}

pub(crate) fn compress(
    size: Size,
    color: ColorType,
    depth: BitDepth,
    samples: &[u8],
    tags: Vec<(&str, String)>,
) -> Result<Vec<u8>, Fault> {
    let mut bytes = Vec::with_capacity(samples.len() / 4);
    let mut encoder = png::Encoder::new(&mut bytes, size.width, size.height);
    encoder.set_color(color);
    encoder.set_depth(depth);
    encoder.set_compression(png::Compression::Fast);
    // Trying every filter on every row makes renders 3% smaller and takes three times as long.
    encoder.set_filter(png::Filter::Paeth);
    let finish = || {
        for (keyword, text) in tags {
            encoder.add_text_chunk(keyword.into(), text)?;
        }
        let mut writer = encoder.write_header()?;
        writer.write_image_data(samples)?;
        writer.finish()
    };
    finish().map_err(|error| format!("cannot encode a PNG: {error}"))?;
    Ok(bytes)
}

pub(super) fn decode(bytes: &[u8]) -> Result<Picture, Fault> {
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(png::Transformations::EXPAND);
    decoder.set_ignore_iccp_chunk(true);
    let header = decoder.read_header_info().map_err(describe)?;
    let size = checked_size(header.width.into(), header.height.into())?;
    if size.pixel_count() / 8 * header.bits_per_pixel() / MAX_DEFLATE_RATIO > bytes.len() {
        return Err(format!("the PNG is cut off: it is too short for {size} pixels"));
    }
    let mut reader = decoder.read_info().map_err(describe)?;
    if reader.info().animation_control.is_some_and(|animation| animation.num_frames > 1) {
        return Err("the PNG is animated, and only still pictures can be read".into());
    }
    let mut samples = vec![0; reader.output_buffer_size().ok_or("the PNG is too large")?];
    let frame = reader.next_frame(&mut samples).map_err(describe)?;
    if (frame.width, frame.height) != (size.width, size.height) {
        return Err("the PNG's first frame does not fill the image".into());
    }
    let tag = |keyword: &str| {
        let chunks = &reader.info().uncompressed_latin1_text;
        chunks.iter().find(|chunk| chunk.keyword == keyword).map(|chunk| chunk.text.as_str())
    };
    let output = tag(OUTPUT_TAG).and_then(|name| name.parse::<Output>().ok());
    let depth_scale = tag(SCALE_TAG).and_then(|text| text.parse().ok()).unwrap_or(1.0);
    let channels = frame.color_type.samples();
    let wide = frame.bit_depth == BitDepth::Sixteen;
    let wide_codes = || samples.as_chunks().0.iter().map(|&pair| u16::from_be_bytes(pair));
    let ids = || {
        let ids = samples.as_chunks().0.iter().map(|&id| u32::from_le_bytes(id));
        Picture::from_ids(size, ids.collect())
    };
    Ok(match output.map(|output| (output, Content::of(output), output.channels() as usize)) {
        Some((Output::Mask, ..)) if channels == 1 && !wide => {
            Picture::from_ids(size, samples.iter().map(|&grey| u32::from(grey > 0)).collect())
        }
        Some((_, Content::Ids, _)) if channels == 4 && !wide => ids(),
        None if channels == 4 && !wide && is_hidden_pattern(samples.as_chunks().0) => ids(),
        Some((output, Content::Data, kept)) if wide && kept <= channels => {
            let Mapping { scale, offset } = Mapping::of(output, depth_scale);
            let codes = wide_codes().enumerate().filter(|(index, _)| index % channels < kept);
            let values = codes.map(|(_, code)| ((f64::from(code) - offset) / scale) as f32);
            Picture::from_floats(size, values.collect(), Content::Data)
        }
        _ if wide => Picture::from_codes(size, wide_codes(), u16::MAX),
        _ => Picture::from_codes(size, samples.iter().map(|&code| code.into()), u8::MAX.into()),
    })
}

/// Ids below 2^24 have an alpha of 0. Taken for colour, any two such files would be equal.
fn is_hidden_pattern(pixels: &[[u8; 4]]) -> bool {
    pixels.iter().all(|pixel| pixel[3] == 0) && pixels.iter().any(|pixel| *pixel != pixels[0])
}

fn describe(error: png::DecodingError) -> Fault {
    match error {
        png::DecodingError::IoError(_) => "the PNG is cut off".into(),
        other => format!("the PNG is damaged: {other}"),
    }
}
