//! Writes an EXR with ZIP compression. The `exr` crate's own deflate takes three times as long, and
//! would be most of the time of a batch that saves depth.

use std::io::Cursor;
use std::ops::Range;

use exr::block::chunk::{Chunk, CompressedBlock, CompressedScanLineBlock};
use exr::block::writer::ChunksWriter;
use exr::image::Image;
use exr::prelude::{
    AnyChannels, Encoding, FlatSamples, Layer, LayerAttributes, Result, WritableImage,
};
use zlib_rs::{DeflateConfig, ReturnCode};

/// Higher levels make depth no smaller, and level 1 makes it a tenth larger.
const LEVEL: i32 = 2;

/// The `channels` hold samples of four bytes.
pub fn write(
    (width, height): (usize, usize),
    attributes: LayerAttributes,
    channels: AnyChannels<FlatSamples>,
) -> Result<Vec<u8>> {
    let encoding = Encoding::SMALL_LOSSLESS;
    let image = Image::from_layer(Layer::new((width, height), attributes, encoding, channels));
    let (rows, mut file) = (encoding.compression.scan_lines_per_block(), Cursor::new(Vec::new()));
    exr::block::write(&mut file, image.write().infer_meta_data(), true, |_, chunks| {
        (0..height).step_by(rows).enumerate().try_for_each(|(index, top)| {
            let samples = block(&image.layer_data.channel_data, width, top..height.min(top + rows));
            let compressed_block = CompressedBlock::ScanLine(CompressedScanLineBlock {
                y_coordinate: top as i32,
                compressed_pixels_le: compress(samples.into_flattened()),
            });
            chunks.write_chunk(index, Chunk { layer_index: 0, compressed_block })
        })
    })?;
    Ok(file.into_inner())
}

/// Each row holds its channels one after another.
fn block(channels: &AnyChannels<FlatSamples>, width: usize, rows: Range<usize>) -> Vec<[u8; 4]> {
    let mut samples = Vec::with_capacity(rows.len() * channels.list.len() * width);
    for row in rows {
        for channel in &channels.list {
            let words: &[u32] = match &channel.sample_data {
                FlatSamples::F32(values) => bytemuck::cast_slice(values),
                FlatSamples::U32(values) => values,
                FlatSamples::F16(_) => unreachable!("no output holds halves"),
            };
            samples.extend(words[row * width..][..width].iter().map(|word| word.to_le_bytes()));
        }
    }
    samples
}

/// The format puts the even bytes before the odd ones, and deflates their differences. A block that
/// does not shrink is stored as it is.
fn compress(raw: Vec<u8>) -> Vec<u8> {
    let pairs = || raw.as_chunks().0.iter().map(|&pair| u16::from_le_bytes(pair));
    // Starting from 128 leaves the first byte as it is.
    let mut split = Vec::with_capacity(1 + raw.len());
    split.push(128);
    split.extend(pairs().map(|pair| pair as u8));
    split.extend(pairs().map(|pair| (pair >> 8) as u8));
    let steps =
        std::iter::zip(&split, &split[1..]).map(|(last, next)| next.wrapping_sub(*last) ^ 128);
    let (steps, mut packed) = (Vec::from_iter(steps), vec![0; raw.len() - 1]);
    match zlib_rs::compress_slice(&mut packed, &steps, DeflateConfig::new(LEVEL)) {
        (filled, ReturnCode::Ok) => filled.into(),
        _ => raw,
    }
}

#[test]
fn blocks_read_back_whether_or_not_they_shrink() {
    use exr::prelude::{AnyChannel, ReadChannels, ReadLayers};
    // A flat block, one of noise, and a short one at the end.
    let (width, height) = (37, 35);
    let scramble = |word: u32| (word ^ word >> 15).wrapping_mul(0x9e37_79b9);
    let word = |at: u32| if at < 16 * 37 { 7 } else { scramble(scramble(scramble(at))) };
    let ids = FlatSamples::U32((0..37 * 35).map(word).collect());
    let channels = AnyChannels::sort(vec![AnyChannel::new("id", ids)].into());
    let file = write((width, height), LayerAttributes::default(), channels.clone()).unwrap();
    assert!((4 * 37 * 19..4 * 37 * 25).contains(&file.len()), "{}", file.len());
    let reader = exr::prelude::read().no_deep_data().largest_resolution_level().all_channels();
    let read = reader.first_valid_layer().all_attributes().pedantic();
    assert_eq!(read.from_buffered(Cursor::new(file)).unwrap().layer_data.channel_data, channels);
}
