//! Any picture as colours that a person can look at.

use std::path::Path;
use std::sync::LazyLock;

use png::{BitDepth, ColorType};
use rastrum_core::{Error, Pixels, Result, Size};

use crate::color::straight_srgb8;
use crate::picture::{Content, Picture};

/// The values that are shown as the darkest and the brightest.
#[derive(Clone, Copy)]
pub(crate) struct ValueRange {
    pub low: f32,
    pub high: f32,
}

impl ValueRange {
    /// The range of the measurements in `pictures`, without the background's 0.
    pub(crate) fn of(pictures: &[&Picture]) -> Self {
        let data = pictures.iter().filter(|picture| picture.content() == Content::Data);
        Self::of_values(data.flat_map(|picture| picture.image().as_f32().unwrap_or_default()))
    }

    pub(crate) fn of_values<'a>(values: impl IntoIterator<Item = &'a f32>) -> Self {
        let values = values.into_iter().filter(|value| value.is_finite() && **value != 0.0);
        values.fold(Self { low: f32::MAX, high: f32::MIN }, |range, &value| Self {
            low: range.low.min(value),
            high: range.high.max(value),
        })
    }

    fn show(self, pixel: &[f32]) -> [u8; 4] {
        let Self { low, high } = self;
        let byte = |value: Option<&f32>| match value {
            // Vectors and weights keep the colours that people know them by.
            Some(value) if low >= -1.001 && high <= 1.001 => {
                unit_byte(if low < -0.01 { 0.5 + 0.5 * value } else { *value })
            }
            Some(value) => unit_byte((value - low) / (high - low)),
            None => 0,
        };
        match pixel {
            _ if pixel.iter().all(|&value| value == 0.0) => [0; 4],
            [value] => grey_of(if high > low { (value - low) / (high - low) } else { 0.0 }),
            _ => [byte(pixel.first()), byte(pixel.get(1)), byte(pixel.get(2)), 255],
        }
    }
}

impl Picture {
    /// RGBA in 8-bit sRGB with straight alpha. Each id gets a colour of its own, a single
    /// measurement runs from light at its lowest to dark, and their background is transparent.
    pub fn preview_srgb8(&self) -> Vec<u8> {
        self.preview_within(ValueRange::of(&[self]))
    }

    /// Stores [`Self::preview_srgb8`] as a PNG, whole or not at all.
    pub fn write_png(&self, path: impl AsRef<Path>) -> Result<()> {
        write_srgb8_png(path, self.size(), &self.preview_srgb8())
    }

    pub(crate) fn preview_within(&self, range: ValueRange) -> Vec<u8> {
        let channels = self.image().channels() as usize;
        let values = self.image().as_f32().unwrap_or_default();
        match (self.content(), self.image().pixels()) {
            (_, Pixels::U32(ids)) => ids.chunks(channels).flat_map(|id| id_color(id[0])).collect(),
            (Content::Linear, _) => straight_srgb8(values),
            (Content::Srgb, _) => values.iter().copied().map(unit_byte).collect(),
            _ => values.chunks(channels).flat_map(|pixel| range.show(pixel)).collect(),
        }
    }
}

/// Stores RGBA in 8-bit sRGB with straight alpha as a PNG, whole or not at all.
pub fn write_srgb8_png(path: impl AsRef<Path>, size: Size, rgba: &[u8]) -> Result<()> {
    crate::write_atomically(path, rgba_png(size, rgba)?)
}

/// An sRGB colour for `id` that is unlike its neighbours'. The background, 0, is transparent.
pub fn id_color(id: u32) -> [u8; 4] {
    let spread = id.wrapping_mul(0x9e37_79b9);
    let [_, red, green, blue] = (spread ^ spread >> 15).wrapping_mul(0x85eb_ca6b).to_le_bytes();
    let lighten = |byte: u8| 56 + byte / 4 * 3;
    if id == 0 { [0; 4] } else { [lighten(red), lighten(green), lighten(blue), 255] }
}

/// The sRGB colour of `heat`, from 0 to 1, on the magma scale.
pub fn heat_color(heat: f32) -> [u8; 4] {
    static MAGMA: LazyLock<Vec<u8>> = LazyLock::new(|| nv_flip::magma_lut().to_vec());
    let [red, green, blue] = MAGMA.as_chunks().0[usize::from(unit_byte(heat))];
    [red, green, blue, 255]
}

/// The colour of a single measurement, from its lowest at 0 to its highest at 1.
pub(crate) fn grey_of(share: f32) -> [u8; 4] {
    let grey = unit_byte(0.95 - 0.8 * share);
    [grey, grey, grey, 255]
}

pub(crate) fn unit_byte(value: f32) -> u8 {
    (value * 255.0 + 0.5) as u8
}

pub(crate) fn rgba_png(size: Size, rgba: &[u8]) -> Result<Vec<u8>> {
    crate::file::png::compress(size, ColorType::Rgba, BitDepth::Eight, rgba, Vec::new())
        .map_err(Error::Invalid)
}
