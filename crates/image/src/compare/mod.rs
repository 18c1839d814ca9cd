//! How two pictures differ.

mod flip;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

use rastrum_core::{Error, Pixels, Result, Size};

use crate::picture::{Content, Picture};
use crate::preview::heat_color;

/// The least heat of a differing pixel, so that none is lost in the black.
const LEAST_HEAT: f32 = 0.12;

/// The figures of a comparison. Errors in a PNG's colour are in units of its full range.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Figures {
    /// Width × height.
    pub pixels: u64,
    /// The pixels in which any channel differs at all.
    pub differing_pixels: u64,
    /// Those of them in which a NaN or an infinity meets another value.
    pub non_finite_pixels: u64,
    /// The largest difference in one channel, among the other pixels.
    pub max_error: f64,
    /// In decibels. Equal pictures and ids have none. The peak is 1 for colour, and the largest
    /// magnitude for measurements. Alpha counts only if it differs somewhere.
    pub psnr: Option<f64>,
    /// NVIDIA's FLIP, from 0 to 1, on 8-bit sRGB over black. Only colour has it.
    pub flip_mean: Option<f64>,
    /// The square with the highest mean FLIP.
    pub flip_worst: Option<Region>,
}

/// A square of a picture, cut off at its edges, and the mean FLIP there.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Region {
    /// The left column.
    pub x: u32,
    /// The top row.
    pub y: u32,
    /// The side in pixels.
    pub size: u32,
    /// The mean FLIP.
    pub mean: f64,
}

/// The differences between two pictures, pixel by pixel.
#[derive(Clone, Debug)]
pub struct Comparison {
    /// The summary.
    pub figures: Figures,
    size: Size,
    content: Content,
    /// The largest difference among each pixel's channels.
    errors: Vec<f32>,
    flip: Option<Vec<f32>>,
}

impl Comparison {
    /// Compares pictures of one size and kind. Linear colour is rounded to 8-bit sRGB to meet a
    /// PNG, and a PNG's four bytes, lowest first, are read as an id to meet ids.
    pub fn new(a: &Picture, b: &Picture) -> Result<Self> {
        let size = a.size();
        if size != b.size() {
            return Err(Error::Invalid(format!("the sizes differ: {size} and {}", b.size())));
        }
        let (a, b) = (converted_to_meet(a, b), converted_to_meet(b, a));
        let kinds = [&a, &b].map(|picture| describe(picture));
        if kinds[0] != kinds[1] {
            return Err(Error::Invalid(format!("cannot compare {} with {}", kinds[0], kinds[1])));
        }
        let (errors, square_sums) = channel_errors(&a, &b);
        let flip = a.content().is_color().then(|| flip::error_map(&a, &b));
        let figures = Figures {
            pixels: errors.len() as u64,
            differing_pixels: errors.iter().filter(|&&error| error > 0.0).count() as u64,
            non_finite_pixels: errors.iter().filter(|error| error.is_infinite()).count() as u64,
            max_error: errors
                .iter()
                .copied()
                .filter(|error| error.is_finite())
                .fold(0.0, f32::max)
                .into(),
            psnr: psnr(&a, &b, square_sums),
            flip_mean: flip.as_deref().map(flip::mean),
            flip_worst: flip.as_deref().map(|map| flip::worst_region(map, size)),
        };
        Ok(Self { figures, size, content: a.content(), errors, flip })
    }

    /// The column and row of each differing pixel, row by row.
    pub fn differing(&self) -> impl Iterator<Item = (u32, u32)> {
        let indices = self.errors.iter().enumerate().filter(|(_, error)| **error > 0.0);
        indices.map(|(index, _)| self.place(index))
    }

    /// The largest difference among each pixel's channels, row by row. It is infinite where a NaN
    /// or an infinity meets another value.
    pub fn errors(&self) -> &[f32] {
        &self.errors
    }

    /// From black to light yellow: FLIP for colour, the share of the largest error for
    /// measurements, and all or nothing for ids. Every differing pixel shows.
    pub fn heat_map(&self) -> Picture {
        let values = (0..self.errors.len()).flat_map(|index| heat_color(self.heat(index)));
        let values = values.map(|byte| f32::from(byte) / 255.0).collect();
        Picture::from_floats(self.size, values, Content::Srgb)
    }

    /// The column and row of the `count` pixels that differ most.
    pub(crate) fn worst_pixels(&self, count: usize) -> Vec<(u32, u32)> {
        let mut worst: Vec<usize> = Vec::new();
        for (index, &error) in self.errors.iter().enumerate().filter(|(_, error)| **error > 0.0) {
            worst.insert(worst.partition_point(|&other| self.errors[other] >= error), index);
            worst.truncate(count);
        }
        worst.into_iter().map(|index| self.place(index)).collect()
    }

    fn place(&self, index: usize) -> (u32, u32) {
        (index as u32 % self.size.width, index as u32 / self.size.width)
    }

    fn heat(&self, index: usize) -> f32 {
        let error = self.errors[index];
        let least = if error > 0.0 { LEAST_HEAT } else { 0.0 };
        least.max(match &self.flip {
            _ if error.is_infinite() => 1.0,
            Some(flip) => flip[index],
            None if error == 0.0 => 0.0,
            None if self.content == Content::Ids => 1.0,
            None => error / self.figures.max_error as f32,
        })
    }
}

pub(crate) fn converted_to_meet<'a>(picture: &'a Picture, other: &Picture) -> Cow<'a, Picture> {
    let size = picture.size();
    Cow::Owned(match (picture.content(), other.content()) {
        (Content::Linear, Content::Srgb) => {
            let values = picture.preview_srgb8().into_iter().map(|byte| f32::from(byte) / 255.0);
            Picture::from_floats(size, values.collect(), Content::Srgb)
        }
        (Content::Srgb, Content::Ids) => {
            let bytes = picture.preview_srgb8();
            let ids = bytes.as_chunks().0.iter().map(|&id| u32::from_le_bytes(id));
            Picture::from_ids(size, ids.collect())
        }
        _ => return Cow::Borrowed(picture),
    })
}

fn describe(picture: &Picture) -> String {
    let channels = picture.image().channels();
    let plural = if channels == 1 { "" } else { "s" };
    match picture.content() {
        Content::Srgb | Content::Linear => "colour".into(),
        Content::Data => format!("{channels} channel{plural} of floats"),
        Content::Ids => format!("{channels} channel{plural} of integers"),
    }
}

/// Each pixel's largest error, and each channel's sum of squared errors.
fn channel_errors(a: &Picture, b: &Picture) -> (Vec<f32>, Vec<f64>) {
    let channels = a.image().channels() as usize;
    match (a.image().pixels(), b.image().pixels()) {
        (Pixels::U32(a), Pixels::U32(b)) => gather(a, b, channels, |a, b| a.abs_diff(b) as f32),
        (Pixels::F32(a), Pixels::F32(b)) => {
            gather(a, b, channels, |a, b| match a.is_finite() && b.is_finite() {
                true => (a - b).abs().min(f32::MAX),
                false if a == b || (a.is_nan() && b.is_nan()) => 0.0,
                false => f32::INFINITY,
            })
        }
        _ => unreachable!("the kinds are equal"),
    }
}

fn gather<T: Copy>(
    a: &[T],
    b: &[T],
    channels: usize,
    error: impl Fn(T, T) -> f32,
) -> (Vec<f32>, Vec<f64>) {
    let mut square_sums = vec![0.0; channels];
    let largest = |(a, b): (&[T], &[T])| {
        a.iter().zip(b).zip(&mut square_sums).fold(0.0, |largest, ((&a, &b), sum)| {
            let error = error(a, b);
            *sum += if error.is_finite() { f64::from(error).powi(2) } else { 0.0 };
            error.max(largest)
        })
    };
    (a.chunks(channels).zip(b.chunks(channels)).map(largest).collect(), square_sums)
}

fn psnr(a: &Picture, b: &Picture, mut square_sums: Vec<f64>) -> Option<f64> {
    let values = a.image().as_f32()?.iter().chain(b.image().as_f32()?);
    let mut peak = 1.0;
    if a.content().is_color() {
        square_sums.pop_if(|alpha| *alpha == 0.0);
    } else {
        let magnitudes = values.map(|value| value.abs()).filter(|value| value.is_finite());
        peak = magnitudes.fold(f32::MIN_POSITIVE, f32::max).into();
    }
    let count = square_sums.len() * a.size().pixel_count();
    let mean_square = square_sums.iter().sum::<f64>() / count as f64;
    (mean_square > 0.0).then(|| 10.0 * (peak * peak / mean_square).log10())
}
