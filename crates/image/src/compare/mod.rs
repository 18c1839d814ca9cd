//! How two pictures differ.

mod flip;
pub(crate) mod heat;
#[cfg(test)]
mod tests;

use std::array::from_fn;
use std::borrow::Cow;

use rastrum_core::{Error, Pixels, Result, Size};

use crate::color::premultiply;
use crate::picture::{Content, Picture, Stored};
use heat::ErrorScale;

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
    /// NVIDIA's FLIP, from 0 to 1, with alpha and values over 1 taken in. Only colour has it.
    pub flip_mean: Option<f64>,
    /// The square with the highest mean FLIP.
    pub flip_worst: Option<Region>,
}

impl Figures {
    /// The sums of the counts, and the worse of each other figure.
    #[must_use]
    pub fn merge(self, other: Self) -> Self {
        let regions = self.flip_worst.into_iter().chain(other.flip_worst);
        Self {
            pixels: self.pixels + other.pixels,
            differing_pixels: self.differing_pixels + other.differing_pixels,
            non_finite_pixels: self.non_finite_pixels + other.non_finite_pixels,
            max_error: self.max_error.max(other.max_error),
            psnr: self.psnr.into_iter().chain(other.psnr).reduce(f64::min),
            flip_mean: self.flip_mean.into_iter().chain(other.flip_mean).reduce(f64::max),
            flip_worst: regions.max_by(|a, b| a.mean.total_cmp(&b.mean)),
        }
    }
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
    /// PNG, and a PNG's four bytes, lowest first, are read as an id to meet ids. Straight colour
    /// under an alpha of 0 does not count.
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

    /// What both pictures were compared as.
    pub fn content(&self) -> Content {
        self.content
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

    /// Each pixel's error on a fixed logarithmic scale, from dark purple to light yellow. Equal
    /// pixels are black.
    pub fn heat_map(&self) -> Picture {
        Self::joint_heat_map(std::slice::from_ref(self)).expect("one comparison")
    }

    /// The hottest of the heat maps of `layers` at each pixel, if there are any. They have one size.
    pub fn joint_heat_map(layers: &[Self]) -> Option<Picture> {
        let size = layers.first()?.size;
        let hottest = |index: usize| {
            let colors = layers.iter().map(|of| ErrorScale::of(of.content).color(of.errors[index]));
            // The scale gets brighter all the way.
            colors.max_by_key(|color| color.iter().copied().map(u32::from).sum::<u32>())
        };
        let codes = (0..size.pixel_count()).filter_map(hottest).flatten().map(u16::from);
        Some(Picture::from_codes(size, codes, u8::MAX.into()))
    }

    /// The FLIP of each pixel, row by row, if the pictures are colour.
    pub(crate) fn flip_map(&self) -> Option<&[f32]> {
        self.flip.as_deref()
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
}

pub(crate) fn converted_to_meet<'a>(picture: &'a Picture, other: &Picture) -> Cow<'a, Picture> {
    let size = picture.size();
    Cow::Owned(match (picture.content(), other.content()) {
        (Content::Linear, Content::Srgb) => {
            // A byte would turn a NaN into black, and an infinity into white.
            let round = |(byte, &light): (u8, &f32)| {
                if light.is_finite() { f32::from(byte) / 255.0 } else { light }
            };
            let lights = picture.image().as_f32().unwrap_or_default();
            let values = picture.preview_srgb8().into_iter().zip(lights).map(round);
            Picture::from_floats(size, values.collect(), Content::Srgb)
        }
        (Content::Srgb, Content::Ids) => Picture::from_ids(size, picture.ids().unwrap_or_default()),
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
    let (channels, content) = (a.image().channels() as usize, a.content());
    if let (Stored::Doubles(a), Stored::Doubles(b)) = (&a.stored, &b.stored) {
        let is_color = content.is_color();
        return gather(a, b, channels, |pixel| if is_color { premultiply(pixel) } else { pixel });
    }
    match (a.image().pixels(), b.image().pixels()) {
        (Pixels::U32(a), Pixels::U32(b)) => gather(a, b, channels, |pixel| pixel),
        (Pixels::F32(a), Pixels::F32(b)) if content == Content::Srgb => {
            let hidden = |value: f64| if value.is_finite() { 0.0 } else { value };
            gather(a, b, channels, |pixel| if pixel[3] == 0.0 { pixel.map(hidden) } else { pixel })
        }
        (Pixels::F32(a), Pixels::F32(b)) => gather(a, b, channels, |pixel| pixel),
        _ => unreachable!("the kinds are equal"),
    }
}

/// `shown` is what counts of a pixel.
fn gather<T: Copy + Into<f64> + PartialEq>(
    a: &[T],
    b: &[T],
    channels: usize,
    shown: impl Fn([f64; 4]) -> [f64; 4],
) -> (Vec<f32>, Vec<f64>) {
    let mut square_sums = vec![0.0; channels];
    let shown = |pixel: &[T]| shown(from_fn(|at| pixel.get(at).map_or(0.0, |&it| it.into())));
    let largest = |(a, b): (&[T], &[T])| {
        if a == b {
            return 0.0;
        }
        shown(a).into_iter().zip(shown(b)).zip(&mut square_sums).fold(0.0, |most, ((a, b), sum)| {
            let error = error(a, b);
            *sum += if error.is_finite() { f64::from(error).powi(2) } else { 0.0 };
            error.max(most)
        })
    };
    (a.chunks(channels).zip(b.chunks(channels)).map(largest).collect(), square_sums)
}

/// It is 0 only for equal values, and infinite only where a NaN or an infinity meets another value.
fn error(a: f64, b: f64) -> f32 {
    match a.is_finite() && b.is_finite() {
        _ if a == b || (a.is_nan() && b.is_nan()) => 0.0,
        true => ((a - b).abs() as f32).clamp(f32::from_bits(1), f32::MAX),
        false => f32::INFINITY,
    }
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
