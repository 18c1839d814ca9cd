//! OpenEXR: every output with its values as they are.

use std::io::Cursor;

use exr::meta::MetaData;
use exr::prelude::{
    AnyChannel, AnyChannels, AttributeValue, Encoding, FlatSamples, Layer, LayerAttributes,
    ReadChannels, ReadLayers, Text, WritableImage,
};
use rastrum_core::{Image, Output, Pixels, Size};

use super::{Fault, OUTPUT_TAG, checked_size};
use crate::picture::{Content, Picture, widen_to_rgba};

/// A file may hold further channels, which are decoded and dropped.
const MAX_SAMPLES: u64 = 4 * super::MAX_PIXELS;

type Channel = AnyChannel<FlatSamples>;

pub(super) fn encode(image: &Image, output: Output) -> Result<Vec<u8>, Fault> {
    let count = image.channels() as usize;
    let names = match count {
        1 if output.is_integer() => &["id"],
        1 => &["Z"],
        _ => &["R", "G", "B", "A"][..count],
    };
    let mut channels = Vec::new();
    for (index, &name) in names.iter().enumerate() {
        let samples = match image.pixels() {
            Pixels::F32(values) => FlatSamples::F32(plane(values, index, count)),
            Pixels::U32(values) => FlatSamples::U32(plane(values, index, count)),
            _ => return Err(format!("an EXR cannot hold the {output} output")),
        };
        channels.push(AnyChannel::new(name, samples));
    }
    let mut attributes = LayerAttributes::default();
    attributes.other.insert(OUTPUT_TAG.into(), AttributeValue::Text(output.name().into()));
    let size = (image.size().width as usize, image.size().height as usize);
    let channels = AnyChannels::sort(channels.into());
    let layer = Layer::new(size, attributes, Encoding::SMALL_LOSSLESS, channels);
    let mut bytes = Cursor::new(Vec::new());
    let written = exr::image::Image::from_layer(layer).write().to_buffered(&mut bytes);
    written.map_err(|error| format!("cannot encode an EXR: {error}"))?;
    Ok(bytes.into_inner())
}

fn plane<T: Copy>(values: &[T], index: usize, channels: usize) -> Vec<T> {
    values.iter().copied().skip(index).step_by(channels).collect()
}

pub(super) fn decode(bytes: &[u8]) -> Result<Picture, Fault> {
    for header in MetaData::read_from_buffered(bytes, false).map_err(describe)?.headers {
        let size = checked_size(header.layer_size.0 as u64, header.layer_size.1 as u64)?;
        let samples = size.pixel_count() as u64 * header.channels.list.len() as u64;
        if samples > MAX_SAMPLES {
            return Err(format!("the EXR holds {samples} values, over the limit of {MAX_SAMPLES}"));
        }
    }
    let reader = exr::prelude::read().no_deep_data().largest_resolution_level().all_channels();
    let reader = reader.first_valid_layer().all_attributes();
    let layer = reader.from_buffered(Cursor::new(bytes)).map_err(describe)?.layer_data;
    let size = Size::new(layer.size.0 as u32, layer.size.1 as u32);
    let output = match layer.attributes.other.get(&Text::from(OUTPUT_TAG)) {
        Some(AttributeValue::Text(name)) => name.to_string().parse::<Output>().ok(),
        _ => None,
    };
    let (channels, is_color) = choose_channels(&layer.channel_data.list)?;
    if channels.iter().any(|channel| channel.sample_data.len() != size.pixel_count()) {
        return Err("the EXR has subsampled channels, which are not supported".into());
    }
    if channels.iter().all(|channel| matches!(channel.sample_data, FlatSamples::U32(_))) {
        return Ok(Picture::from_ids(size, interleave(&channels, size, |sample| sample.to_u32())));
    }
    let values = interleave(&channels, size, |sample| sample.to_f32());
    Ok(if is_color && output.is_none_or(|output| Content::of(output).is_color()) {
        Picture::from_floats(size, widen_to_rgba(values, channels.len()), Content::Linear)
    } else {
        Picture::from_floats(size, values, Content::Data)
    })
}

/// The channels that make the picture, in order, and whether they are named as colours.
fn choose_channels(all: &[Channel]) -> Result<(Vec<&Channel>, bool), Fault> {
    let names: Vec<String> = all.iter().map(|channel| channel.name.to_string()).collect();
    let find = |prefix: &str, letters: &str| -> Option<Vec<&Channel>> {
        let position = |letter| names.iter().position(|name| *name == format!("{prefix}{letter}"));
        letters.chars().map(|letter| Some(&all[position(letter)?])).collect()
    };
    // Compositors put a layer's name in front, as in "ViewLayer.Combined.R".
    let layer = names.iter().find_map(|name| name.strip_suffix('R').filter(|p| p.ends_with('.')));
    for prefix in [Some(""), layer].into_iter().flatten() {
        for (letters, is_color) in [("RGBA", true), ("RGB", true), ("RG", false), ("YA", true)] {
            if let Some(channels) = find(prefix, letters) {
                return Ok((channels, is_color));
            }
        }
    }
    match all.len() {
        1..=4 => Ok((all.iter().collect(), false)),
        count => Err(format!("the EXR has {count} channels, and no R, G and B among them")),
    }
}

fn interleave<T>(
    channels: &[&Channel],
    size: Size,
    convert: impl Fn(exr::prelude::Sample) -> T,
) -> Vec<T> {
    let mut values = Vec::with_capacity(size.pixel_count() * channels.len());
    for pixel in 0..size.pixel_count() {
        let samples = channels.iter().map(|channel| channel.sample_data.value_by_flat_index(pixel));
        values.extend(samples.map(&convert));
    }
    values
}

fn describe(error: exr::error::Error) -> Fault {
    match error {
        exr::error::Error::NotSupported(what) => format!("the EXR is not supported: {what}"),
        other => format!("the EXR is damaged or cut off: {other}"),
    }
}
