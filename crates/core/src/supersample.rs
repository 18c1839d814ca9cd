//! Supersampling, for any back end: a larger frame, filtered down on the host.

use std::sync::Arc;

use glam::Vec4;
use rayon::prelude::*;

use crate::{
    Backend, Camera, DeviceInfo, Error, FrameStats, Image, Output, PixelFilter, Pixels, Result,
    Scene, Settings, Size,
};

/// The standard deviation of the Gaussian filter, and where it is cut off, in output pixels.
const GAUSSIAN_SIGMA: f32 = 0.5;
const GAUSSIAN_RADIUS: f32 = 1.5;

/// Gives a back end `Settings::ssaa`. Frames that do not ask for it pass straight through.
pub struct Supersampler<B: ?Sized = dyn Backend> {
    /// The last frame's filtered images, with their views.
    filtered: Vec<(Output, usize, Image)>,
    backend: Box<B>,
}

impl<B: Backend + ?Sized> Supersampler<B> {
    /// Wraps `backend`.
    pub fn new(backend: Box<B>) -> Self {
        Self { filtered: Vec::new(), backend }
    }

    fn frame(
        &mut self,
        cameras: &[Camera],
        settings: &Settings,
        draw: fn(&mut B, &[Camera], &Settings) -> Result<FrameStats>,
    ) -> Result<FrameStats> {
        self.filtered.clear();
        if settings.ssaa == 1 {
            return draw(&mut self.backend, cameras, settings);
        }
        settings.validate()?;
        let (colors, others) = settings.outputs.iter().partition(|output| output.is_color());
        let (scale, Size { width, height }) = (settings.ssaa, settings.size);
        let large = Settings {
            size: Size::new(width * scale, height * scale),
            outputs: colors,
            point_size: settings.point_size * scale as f32,
            line_width: settings.line_width * scale as f32,
            ssaa: 1,
            ..settings.clone()
        };
        let mut total = FrameStats::default();
        // One view at a time, so that the large images never exist together.
        for (view, camera) in cameras.iter().enumerate().filter(|_| !large.outputs.is_empty()) {
            add(&mut total, draw(&mut self.backend, &[*camera], &large)?);
            for &output in &large.outputs {
                let image = reduce(&self.backend.read(output, 0)?, scale, settings.filter)?;
                self.filtered.push((output, view, image));
            }
        }
        // This runs even with no outputs, so that no large image is left to be read.
        let plain = Settings { outputs: others, ssaa: 1, ..settings.clone() };
        add(&mut total, draw(&mut self.backend, cameras, &plain)?);
        Ok(total)
    }
}

impl<B: Backend + ?Sized> Backend for Supersampler<B> {
    fn device(&self) -> DeviceInfo {
        self.backend.device()
    }

    fn set_scene(&mut self, scene: Arc<Scene>) -> Result<()> {
        self.filtered.clear();
        self.backend.set_scene(scene)
    }

    fn draw(&mut self, cameras: &[Camera], settings: &Settings) -> Result<FrameStats> {
        self.frame(cameras, settings, B::draw)
    }

    fn profile(&mut self, cameras: &[Camera], settings: &Settings) -> Result<FrameStats> {
        self.frame(cameras, settings, B::profile)
    }

    fn inspector(&mut self) -> Option<&mut dyn crate::inspect::Inspect> {
        self.backend.inspector()
    }

    fn read(&mut self, output: Output, view: usize) -> Result<Image> {
        match self.filtered.iter().find(|held| (held.0, held.1) == (output, view)) {
            Some((.., image)) => Ok(image.clone()),
            None => self.backend.read(output, view),
        }
    }
}

fn add(total: &mut FrameStats, part: FrameStats) {
    total.ms += part.ms;
    total.allocations += part.allocations;
    total.memory_bytes = total.memory_bytes.max(part.memory_bytes);
    total.scratch_bytes = total.scratch_bytes.max(part.scratch_bytes);
    total.scene_bytes = total.scene_bytes.max(part.scene_bytes);
    total.texture_unit_bytes = total.texture_unit_bytes.max(part.texture_unit_bytes);
    total.pinned_bytes = total.pinned_bytes.max(part.pinned_bytes);
    total.view_batches += part.view_batches;
    total.forced_sampler = total.forced_sampler.or(part.forced_sampler);
    for stage in part.stages {
        match total.stages.iter_mut().find(|known| known.name == stage.name) {
            Some(known) => known.ms += stage.ms,
            None => total.stages.push(stage),
        }
    }
    for (name, count) in part.counters {
        match total.counters.iter_mut().find(|known| known.0 == name) {
            Some(known) => known.1 += count,
            None => total.counters.push((name, count)),
        }
    }
}

/// For each of `side` output pixels, its first input pixel and the weights from there on.
fn taps(side: u32, scale: u32, filter: PixelFilter) -> Vec<(usize, Vec<f32>)> {
    let margin = match filter {
        PixelFilter::Box => 0,
        PixelFilter::Gaussian => ((GAUSSIAN_RADIUS - 0.5) * scale as f32) as u32,
    };
    let of_pixel = |pixel: u32| {
        let first = (pixel * scale).saturating_sub(margin);
        let weight = |input: u32| {
            let offset = (input as f32 - (pixel * scale) as f32 + 0.5) / scale as f32 - 0.5;
            match filter {
                PixelFilter::Box => 1.0,
                PixelFilter::Gaussian => (-0.5 * (offset / GAUSSIAN_SIGMA).powi(2)).exp(),
            }
        };
        let end = ((pixel + 1) * scale + margin).min(side * scale);
        (first as usize, (first..end).map(weight).collect())
    };
    (0..side).map(of_pixel).collect()
}

/// Dividing by the weights' own sum keeps an alpha of 1 exact, at the image's border too.
fn weighted_mean(weights: &[f32], value: impl Fn(usize) -> Vec4) -> Vec4 {
    let sum: Vec4 = weights.iter().enumerate().map(|(index, weight)| value(index) * weight).sum();
    sum / weights.iter().sum::<f32>()
}

/// Filters premultiplied colour, so a transparent background leaves no dark fringe.
fn reduce(large: &Image, scale: u32, filter: PixelFilter) -> Result<Image> {
    let input = large.as_f32().ok_or_else(|| Error::Device("colour came as integers".into()))?;
    let input = input.as_chunks::<4>().0;
    let input_width = large.size().width as usize;
    let size = Size::new(large.size().width / scale, large.size().height / scale);
    let (across, down) = (taps(size.width, scale, filter), taps(size.height, scale, filter));
    let mut pixels = vec![[0.0; 4]; size.pixel_count()];
    pixels.par_chunks_mut(size.width as usize).zip(&down).for_each(|(row, (top, weights))| {
        let column =
            |x: usize| weighted_mean(weights, |y| input[(top + y) * input_width + x].into());
        let columns: Vec<Vec4> = (0..input_width).map(column).collect();
        for (pixel, (left, weights)) in row.iter_mut().zip(&across) {
            *pixel = weighted_mean(weights, |x| columns[left + x]).into();
        }
    });
    Image::new(size, 4, Pixels::F32(pixels.into_flattened()))
}
