//! OpenEXR: every output with its values as they are.

mod layers;
mod read;
mod zip;

use exr::prelude::{AnyChannel, AnyChannels, AttributeValue, FlatSamples, LayerAttributes};
use rastrum_core::{Image, Output, Pixels};

use super::{Fault, OUTPUT_TAG};
pub(super) use read::decode;

/// The names of a lone channel of floats, and of integers.
const LONE_NAMES: [&str; 2] = ["Z", "id"];
/// OpenCV reads a lone channel only under this name, so it is stored a second time.
const COPY_NAME: &str = "Y";

pub(super) fn encode(image: &Image, output: Output) -> Result<Vec<u8>, Fault> {
    let count = image.channels() as usize;
    let names = match count {
        1 => &[LONE_NAMES[usize::from(output.is_integer())]],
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
    if count == 1
        && let Some(copy) = as_exact_floats(image)
    {
        channels.push(AnyChannel::new(COPY_NAME, FlatSamples::F32(copy)));
    }
    let mut attributes = LayerAttributes::default();
    attributes.other.insert(OUTPUT_TAG.into(), AttributeValue::Text(output.name().into()));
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
