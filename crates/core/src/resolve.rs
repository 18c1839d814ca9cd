//! The filter that brings a supersampled image down to size.

use std::time::Instant;

use glam::Vec4;
use rayon::prelude::*;

use crate::{Error, Image, PixelFilter, Pixels, Result, Size};

/// The Gaussian's standard deviation, in output pixels.
const GAUSSIAN_SIGMA: f32 = 0.5;

/// A square, separable filter. `kernels/output/resolve.cu` does the same operations in the same
/// order, so it gives the same bits.
#[derive(Clone, Debug, PartialEq)]
pub struct Resolve {
    /// How many times as wide and high the large image is.
    pub scale: u32,
    /// How far the weights reach past a pixel's own samples, on each side.
    pub margin: u32,
    /// `scale + 2 * margin` weights, for either axis.
    pub weights: Vec<f32>,
}

impl Resolve {
    /// The filter of `Settings::ssaa` and `Settings::filter`.
    pub fn new(scale: u32, filter: PixelFilter) -> Self {
        match filter {
            PixelFilter::Box => Self { scale, margin: 0, weights: vec![1.0; scale as usize] },
            // One pixel more on each side is three standard deviations from the centre.
            PixelFilter::Gaussian => Self::gaussian(scale, scale),
        }
    }

    /// The Gaussian, cut off `margin` samples outside the pixel.
    pub fn gaussian(scale: u32, margin: u32) -> Self {
        let weight = |tap: u32| {
            let offset = (tap as f32 - margin as f32 + 0.5) / scale as f32 - 0.5;
            (-0.5 * (offset / GAUSSIAN_SIGMA).powi(2)).exp()
        };
        Self { scale, margin, weights: (0..scale + 2 * margin).map(weight).collect() }
    }

    /// The size that an image of size `large` comes down to.
    pub fn small_size(&self, large: Size) -> Size {
        Size::new(large.width / self.scale, large.height / self.scale)
    }

    /// The small image, and the milliseconds that it took. Colour is premultiplied, so a
    /// transparent background leaves no dark fringe.
    pub fn on_host(&self, large: &Image) -> Result<(Image, f64)> {
        let start = Instant::now();
        let input =
            large.as_f32().ok_or_else(|| Error::Device("colour came as integers".into()))?;
        let (input, size) = (input.as_chunks::<4>().0, self.small_size(large.size()));
        let [width, height] = [large.size().width, large.size().height].map(|side| side as usize);
        let mut pixels = vec![[0.0; 4]; size.pixel_count()];
        pixels.par_chunks_mut(size.width as usize).enumerate().for_each(|(y, row)| {
            let (mut columns, mut column_weight) = (vec![Vec4::ZERO; width], 0.0);
            for (y, weight) in self.taps(y, height) {
                for (column, &sample) in columns.iter_mut().zip(&input[y * width..]) {
                    *column += Vec4::from(sample) * weight;
                }
                column_weight += weight;
            }
            for (x, pixel) in row.iter_mut().enumerate() {
                // Summing the weights just as the samples keeps an alpha of 1 exact.
                let (mut sum, mut total_weight) = (Vec4::ZERO, 0.0);
                for (x, weight) in self.taps(x, width) {
                    sum += columns[x] * weight;
                    total_weight += column_weight * weight;
                }
                *pixel = (sum / total_weight).into();
            }
        });
        let image = Image::new(size, 4, Pixels::F32(pixels.into_flattened()))?;
        Ok((image, 1e3 * start.elapsed().as_secs_f64()))
    }

    /// Along one axis, those of a pixel's samples that are below `side`, with their weights.
    fn taps(&self, pixel: usize, side: usize) -> impl Iterator<Item = (usize, f32)> {
        let places =
            (pixel * self.scale as usize..).map(|at| at.wrapping_sub(self.margin as usize));
        places.zip(self.weights.iter().copied()).filter(move |&(place, _)| place < side)
    }
}
