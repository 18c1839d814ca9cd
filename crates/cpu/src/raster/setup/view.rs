//! What setup and coverage need of a camera and the settings.

use std::ops::Range;

use glam::{DMat4, DVec3, Vec3};
use rastrum_core::inspect::Fate;
use rastrum_core::rules::{SUBPIXEL_BITS, half_width, sample_positions};
use rastrum_core::{Camera, Cull, Settings, Size};

use super::project::{ClipFromModel, Viewport};
use super::triangle::SampleGrid;
use crate::raster::pyramid::{DepthPyramid, Footprint};
use crate::tiles::{PixelBox, TILE_HEIGHT};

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
    reach: [f64; 2],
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

    /// Whether nothing inside `bounds` can touch the image.
    #[inline(always)]
    pub fn excludes(&self, matrix: &ClipFromModel, bounds: [Vec3; 2]) -> bool {
        matrix.excludes(bounds, self.reach)
    }

    /// Where what is inside `bounds` may land.
    #[inline(always)]
    pub fn footprint(&self, matrix: &ClipFromModel, bounds: [Vec3; 2]) -> Footprint {
        let [low, high] = matrix.projected(bounds).unwrap_or([DVec3::NEG_ONE, DVec3::ONE]);
        let pixels = |low: f64, high: f64, reach: f64, side: u32| {
            let pixel = |at: f64| ((at * f64::from(side) / 2.0) as u16).min(side as u16 - 1);
            [pixel(low + 2.0 - reach), pixel(high + reach)]
        };
        let x = pixels(low.x, high.x, self.reach[0], self.size.width);
        let y = pixels(-high.y, -low.y, self.reach[1], self.size.height);
        Footprint { pixels: PixelBox { x, y }, nearest: high.z }
    }

    /// What culling does with a cluster that has `bounds`.
    #[inline(always)]
    pub fn fate(
        &self,
        matrix: &ClipFromModel,
        bounds: [Vec3; 2],
        hiding: Option<&DepthPyramid>,
    ) -> Fate {
        match hiding {
            _ if self.excludes(matrix, bounds) => Fate::Outside,
            Some(pyramid) if pyramid.hides(self.footprint(matrix, bounds)) => Fate::Hidden,
            _ => Fate::Drawn,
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
