//! PNG: colour as 8-bit sRGB, ids as four bytes, and measurements in 16 bits.
//!
//! A text chunk names the output, so that ids and measurements are not read back as colours.

use std::io::Cursor;

use png::{BitDepth, ColorType};
use rastrum_core::{Image, Output, Pixels, Size};

use super::{Fault, OUTPUT_TAG, SaveOptions, checked_size};
use crate::color::straight_srgb8;
use crate::picture::{Content, Picture, widen_to_rgba};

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
        match output.name() {
            "depth" => Self { scale: depth_scale, offset: 0.0 },
            // Zero, the background, has a code of its own.
            "normal" => Self { scale: 32767.0, offset: 32768.0 },
            _ => Self { scale: FULL, offset: 0.0 },
        }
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
    let codes = if output == Output::Depth {
        let scale = depth_scale(options)?;
        tags.push((SCALE_TAG, scale.to_string()));
        depth_codes(values, scale)?
    } else {
        unit_codes(values, output)
    };
    let color = if image.channels() == 1 { ColorType::Grayscale } else { ColorType::Rgb };
    let bytes: Vec<_> = codes.into_iter().map(u16::to_be_bytes).collect();
    compress(size, color, BitDepth::Sixteen, bytes.as_flattened(), tags)
}

pub(crate) fn encode_rgba8(size: Size, rgba: &[u8], output: Output) -> Result<Vec<u8>, Fault> {
    let tags = vec![(OUTPUT_TAG, output.name().to_owned())];
    compress(size, ColorType::Rgba, BitDepth::Eight, rgba, tags)
}

fn depth_codes(depths: &[f32], scale: f64) -> Result<Vec<u16>, Fault> {
    if depths.iter().any(|depth| depth.is_nan() || *depth < 0.0) {
        return Err("a PNG cannot hold a depth behind the camera: save it as .exr or .npy".into());
    }
    let farthest = f64::from(depths.iter().copied().fold(0.0, f32::max));
    if (farthest * scale).round() > FULL {
        return Err(format!(
            "a depth of {} times the scale {scale} is over the 65535 that a PNG holds: lower \
             --depth-scale, or save it as .exr or .npy",
            farthest as f32
        ));
    }
    // A surface must not round to the background's 0.
    let code = |depth: f32| ((f64::from(depth) * scale).round() as u16).max((depth > 0.0).into());
    Ok(depths.iter().copied().map(code).collect())
}

/// Two channels get an empty third, since grey with alpha would not show.
fn unit_codes(values: &[f32], output: Output) -> Vec<u16> {
    let Mapping { scale, offset } = Mapping::of(output, 1.0);
    let repeats = output.name() == "uv";
    let code = |value: f32| {
        let wrap = repeats && !(0.0..=1.0).contains(&value);
        let value = if wrap { value.rem_euclid(1.0) } else { value };
        (f64::from(value) * scale + offset).round() as u16
    };
    match output.channels() {
        2 => values.as_chunks().0.iter().flat_map(|&[u, v]| [code(u), code(v), 0]).collect(),
        _ => values.iter().copied().map(code).collect(),
    }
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
    Ok(match output.map(|output| (output, Content::of(output), output.channels() as usize)) {
        Some((_, Content::Ids, _)) if channels == 4 && !wide => {
            let ids = samples.as_chunks().0.iter().map(|&id| u32::from_le_bytes(id));
            Picture::from_ids(size, ids.collect())
        }
        Some((output, Content::Data, kept)) if wide && kept <= channels => {
            let Mapping { scale, offset } = Mapping::of(output, depth_scale);
            let codes = wide_codes().enumerate().filter(|(index, _)| index % channels < kept);
            let values = codes.map(|(_, code)| ((f64::from(code) - offset) / scale) as f32);
            Picture::from_floats(size, values.collect(), Content::Data)
        }
        _ => {
            let values = if wide {
                wide_codes().map(|code| f32::from(code) / 65535.0).collect()
            } else {
                samples.iter().map(|&code| f32::from(code) / 255.0).collect()
            };
            Picture::from_floats(size, widen_to_rgba(values, channels), Content::Srgb)
        }
    })
}

fn describe(error: png::DecodingError) -> Fault {
    match error {
        png::DecodingError::IoError(_) => "the PNG is cut off".into(),
        other => format!("the PNG is damaged: {other}"),
    }
}
