//! What setup and coverage need of a camera and the settings.

use std::ops::Range;

use glam::DMat4;
use rastrum_core::rules::{SUBPIXEL_BITS, half_width, sample_positions};
use rastrum_core::{Camera, Cull, Settings, Size};

use super::project::Viewport;
use super::triangle::SampleGrid;
use crate::tiles::TILE_HEIGHT;

/// One view, or some bands of it, with a number of samples in a pixel.
#[derive(Clone)]
pub struct View {
    pub clip_from_world: DMat4,
    pub size: Size,
    /// The samples, in sub-pixels from a pixel's top-left corner.
    pub samples: Vec<[i32; 2]>,
    pub conservative: bool,
    pub(super) grid: SampleGrid,
    pub viewport: Viewport,
    pub(super) cull: Cull,
    /// Half a point's side and half a line's width, in sub-pixels.
    pub(super) half_point: i32,
    pub(super) half_line: i32,
    /// No element beyond this, in normalised device coordinates, touches the image.
    pub(super) reach: [f64; 2],
}

impl View {
    pub fn new(camera: &Camera, settings: &Settings, sample_count: u32) -> Self {
        let Settings { size, conservative, point_size, line_width, .. } = *settings;
        let in_subpixels = |sixteenths: u8| i32::from(sixteenths) << (SUBPIXEL_BITS - 4);
        let samples: Vec<_> =
            sample_positions(sample_count).iter().map(|at| at.map(in_subpixels)).collect();
        let widen = |[low, high]: [i32; 2], &at: &i32| [low.min(at), high.max(at)];
        let span = match conservative {
            true => [1, (1 << SUBPIXEL_BITS) - 1],
            false => samples.as_flattened().iter().fold([i32::MAX, 0], widen),
        };
        let sides = [size.width, size.height];
        let [columns, rows] = sides.map(|side| [0, side as i32 - 1]);
        let margin_pixels = f64::from(point_size.max(line_width)) / 2.0 + 1.0;
        Self {
            clip_from_world: camera.clip_from_world(size),
            size,
            samples,
            conservative,
            grid: SampleGrid { columns, rows, span },
            viewport: Viewport::new(size),
            cull: settings.cull,
            half_point: half_width(point_size),
            half_line: half_width(line_width),
            reach: sides.map(|side| 1.0 + 2.0 * margin_pixels / f64::from(side)),
        }
    }

    /// The part of this view in `bands`, which may reach past its end.
    pub fn with_bands(&self, bands: Range<usize>) -> Self {
        let end = (bands.end * TILE_HEIGHT).min(self.size.height as usize);
        let rows = [(bands.start * TILE_HEIGHT) as i32, end as i32 - 1];
        Self { grid: SampleGrid { rows, ..self.grid }, ..self.clone() }
    }

    /// The bands that are drawn.
    pub fn bands(&self) -> Range<usize> {
        let [first, last] = self.grid.rows.map(|row| row as usize / TILE_HEIGHT);
        first..last + 1
    }
}
