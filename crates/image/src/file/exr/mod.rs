//! OpenEXR: every output with its values as they are.

mod layers;
mod read;
mod zip;

use exr::prelude::{AnyChannel, AnyChannels, AttributeValue, FlatSamples, LayerAttributes};
use rastrum_core::{Image, Output, Pixels};

use super::{Fault, OUTPUT_TAG};
pub(super) use read::decode;

/// The names of a lone channel of depths, and of integers.
const LONE_NAMES: [&str; 2] = ["Z", "id"];
/// OpenCV reads a lone channel only under this name, so those are stored a second time.
const COPY_NAME: &str = "Y";

/// What the one channel of `output` is called, unless that is only `COPY_NAME`.
pub(super) fn lone_name(output: Output) -> Option<&'static str> {
    let has_own = output.is_integer() || matches!(output, Output::Depth | Output::RawDepth);
    has_own.then_some(LONE_NAMES[usize::from(output.is_integer())])
}

/// `output` is the name that the file is tagged with.
pub(super) fn encode(image: &Image, output: &str, lone: Option<&str>) -> Result<Vec<u8>, Fault> {
    let count = image.channels() as usize;
    let name = |index: usize| match count {
        1 => lone.unwrap_or(COPY_NAME).to_owned(),
        2..=4 => ["R", "G", "B", "A"][index].to_owned(),
        // Readers sort channels by name.
        _ => format!("{index:0digits$}", digits = (count - 1).ilog10() as usize + 1),
    };
    let mut channels = Vec::new();
    for index in 0..count {
        let samples = match image.pixels() {
            Pixels::F32(values) => FlatSamples::F32(plane(values, index, count)),
            Pixels::U32(values) => FlatSamples::U32(plane(values, index, count)),
            _ => return Err(format!("an EXR cannot hold the {output} output")),
        };
        channels.push(AnyChannel::new(name(index).as_str(), samples));
    }
    if lone.is_some()
        && let Some(copy) = as_exact_floats(image)
    {
        channels.push(AnyChannel::new(COPY_NAME, FlatSamples::F32(copy)));
    }
    let mut attributes = LayerAttributes::default();
    attributes.other.insert(OUTPUT_TAG.into(), AttributeValue::Text(output.into()));
    let size = (image.size().width as usize, image.size().height as usize);
    let channels = AnyChannels::sort(channels.into());
    zip::write(size, attributes, channels).map_err(|error| format!("cannot encode an EXR: {error}"))
}

fn plane<T: Copy>(values: &[T], index: usize, channels: usize) -> Vec<T> {
    values.chunks_exact(channels).map(|pixel| pixel[index]).collect()
}

/// OpenCV turns integers into f32, and had better refuse a file than read other ids from it.
fn as_exact_floats(image: &Image) -> Option<Vec<f32>> {
    let Some(ids) = image.as_u32() else { return image.as_f32().map(Vec::from) };
    let exact = ids.iter().all(|&id| id <= 1 << f32::MANTISSA_DIGITS);
    exact.then(|| ids.iter().map(|&id| id as f32).collect())
}

#[test]
fn ids_that_a_float_would_round_get_no_copy() {
    let ids = |id| Image::new(rastrum_core::Size::new(1, 1), 1, Pixels::U32(vec![id])).unwrap();
    assert_eq!(as_exact_floats(&ids(1 << 24)), Some(vec![16_777_216.0]));
    assert_eq!(as_exact_floats(&ids((1 << 24) + 1)), None);
}
