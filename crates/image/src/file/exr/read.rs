//! Reads every part and channel of an EXR, each at the place that its data window gives it.

use std::collections::HashMap;
use std::io::Cursor;

use exr::meta::MetaData;
use exr::meta::header::Header;
use exr::prelude::{
    AnyChannels, AttributeValue, FlatSamples, IntegerBounds, ReadChannels, ReadLayers, Sample, Text,
};
use image::ImageFormat;
use rastrum_core::{Output, Size};

use super::layers::{Group, group};
use crate::file::{Fault, MAX_PIXELS, OUTPUT_TAG, check_claim, checked_size};
use crate::layers::{Layer, Layers, Window};
use crate::picture::{Content, Picture, widen_to_rgba};

const MAX_SAMPLES: u64 = 4 * MAX_PIXELS;

type Part = exr::prelude::Layer<AnyChannels<FlatSamples>>;

pub fn decode(bytes: &[u8]) -> Result<Layers, Fault> {
    let headers = MetaData::read_from_buffered(bytes, false).map_err(describe)?.headers;
    let (canvas, display) = windows(&headers, bytes.len())?;
    let reader = exr::prelude::read().no_deep_data().largest_resolution_level().all_channels();
    let reader = reader.all_layers().all_attributes();
    let parts = reader.from_buffered(Cursor::new(bytes)).map_err(describe)?.layer_data;
    let (mut list, mut uses) = (Vec::new(), HashMap::<String, u32>::new());
    for part in &parts {
        let channels = &part.channel_data.list;
        if channels.iter().any(|channel| channel.sample_data.len() != part.size.area()) {
            return Err("the EXR has subsampled channels, which are not supported".into());
        }
        let part_name = part.attributes.layer_name.as_ref().filter(|_| parts.len() > 1);
        for group in group(channels) {
            let mut name = match part_name.map(Text::to_string) {
                Some(part) if !group.name.starts_with(&part) => format!("{part}.{}", group.name),
                _ => group.name.clone(),
            };
            let earlier = uses.entry(name.clone()).and_modify(|count| *count += 1).or_default();
            if *earlier > 0 {
                name += &format!(" ({})", *earlier + 1);
            }
            list.push(Layer { name, picture: picture(part, &group, canvas) });
        }
    }
    Layers::new(list, [canvas, display]).ok_or_else(|| "the EXR has no channels".into())
}

/// The least window that holds the display window and all data, and the display window, of a file
/// of that many `bytes`.
fn windows(headers: &[Header], bytes: usize) -> Result<(Window, Window), Fault> {
    let around = |all: &[IntegerBounds]| {
        let span = |axis: fn(&IntegerBounds) -> (i32, usize)| {
            let start = all.iter().map(|bounds| axis(bounds).0).min().unwrap_or_default();
            let ends = all.iter().map(axis).map(|(from, length)| i64::from(from) + length as i64);
            (start, ends.max().unwrap_or_default().abs_diff(start.into()))
        };
        let (x, width) = span(|bounds| (bounds.position.0, bounds.size.0));
        let (y, height) = span(|bounds| (bounds.position.1, bounds.size.1));
        checked_size(width, height).map(|size| Window { x, y, size })
    };
    let displays = headers.iter().map(|header| header.shared_attributes.display_window);
    let mut all: Vec<_> = displays.collect();
    let display = around(&all)?;
    all.extend(headers.iter().map(Header::data_window));
    let canvas = around(&all)?;
    let channels: usize = headers.iter().map(|header| header.channels.list.len()).sum();
    match (canvas.size.pixel_count() as u64).saturating_mul(channels as u64) {
        ..=MAX_SAMPLES => check_claim(ImageFormat::OpenExr, bytes, canvas.size, channels)
            .map(|()| (canvas, display)),
        count => Err(format!("the EXR holds {count} values, over the limit of {MAX_SAMPLES}")),
    }
}

fn picture(part: &Part, group: &Group, canvas: Window) -> Picture {
    if group.holds_integers() {
        return Picture::from_ids(canvas.size, place(part, group, canvas, Sample::to_u32));
    }
    let may_be_color = match part.attributes.other.get(&Text::from(OUTPUT_TAG)) {
        Some(AttributeValue::Text(name)) => name.to_string().parse().is_ok_and(Output::is_color),
        _ => true,
    };
    let values = place(part, group, canvas, Sample::to_f32);
    if group.is_color && may_be_color {
        let values = widen_to_rgba(values, group.channels.len());
        return Picture::from_floats(canvas.size, values, Content::Linear);
    }
    Picture::from_floats(canvas.size, values, Content::Data)
}

/// The group's channels, interleaved. What the part leaves out of `canvas` is zero.
fn place<T: Clone + Default>(
    part: &Part,
    Group { channels, .. }: &Group,
    Window { x, y, size: size @ Size { width, .. } }: Window,
    convert: impl Fn(Sample) -> T,
) -> Vec<T> {
    let mut values = vec![T::default(); size.pixel_count() * channels.len()];
    let corner = part.attributes.layer_position;
    let (left, top) = (corner.0.abs_diff(x) as usize, corner.1.abs_diff(y) as usize);
    let rows = values.chunks_mut(width as usize * channels.len()).skip(top).take(part.size.1);
    for (row, pixels) in rows.enumerate() {
        let pixels = pixels.chunks_mut(channels.len()).skip(left).take(part.size.0);
        for (index, pixel) in (row * part.size.0..).zip(pixels) {
            for (value, channel) in pixel.iter_mut().zip(channels) {
                *value = convert(channel.sample_data.value_by_flat_index(index));
            }
        }
    }
    values
}

fn describe(error: exr::error::Error) -> Fault {
    match error {
        exr::error::Error::NotSupported(what) => format!("the EXR is not supported: {what}"),
        other => format!("the EXR is damaged or cut off: {other}"),
    }
}
