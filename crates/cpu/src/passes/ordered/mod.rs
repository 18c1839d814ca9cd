//! Colour that depends on more than a pixel's nearest surface: multisampling, blending, depth and
//! stencil states, and exact transparency. It follows `docs/reference/ordered-output.md`.

mod blend;
mod history;
mod samples;
mod sorted;

use rastrum_core::{Ordering, Settings};
use rayon::prelude::*;

use super::fragments::Fragments;
use super::visibility;
use crate::raster::{Binner, TileWork, Triangle, Workspace};
use crate::shade::{Quantity, SceneView, ShadingQueue};
use crate::simd::vectorized;
use crate::tiles::{self, BLOCKS, Lanes, TILE_PIXELS};
use blend::Color;
pub use blend::premultiplied;
use samples::{Samples, TileShading};

/// The samples of tiles that wait for another batch may take this many times a batch's memory.
const SAMPLE_BYTES_PER_BATCH_BYTE: usize = 8;

/// Draws one colour output of one view.
pub struct ColorPass<'a> {
    pub source: SceneView<'a>,
    pub settings: &'a Settings,
    /// The ordering of each draw.
    pub orderings: &'a [Ordering],
    pub quantity: Quantity,
}

/// A tile between its first batch and its last.
struct Tile<'a> {
    pixels: &'a mut [Lanes<Color>],
    samples: Option<Samples>,
    /// That of the ids in `samples`.
    span: u32,
    /// Triangles that wait to be sorted.
    transparent: Vec<Triangle>,
}

impl ColorPass<'_> {
    /// Fills `image`, which is by tiles. A large one is drawn in slabs, each with its own setup.
    pub fn run(&self, binner: Binner, workspace: &mut Workspace, image: &mut [f32]) {
        let band_pixels = tiles::column_count(self.settings.size) * TILE_PIXELS;
        let band_bytes = band_pixels * self.settings.msaa as usize * Samples::BYTES_EACH;
        let slab_bands = (SAMPLE_BYTES_PER_BATCH_BYTE * binner.batch_bytes / band_bytes).max(1);
        let slabs = image.chunks_mut(slab_bands * band_pixels * 4);
        for (index, slab) in slabs.enumerate() {
            let view = &binner.view.with_bands(index * slab_bands..(index + 1) * slab_bands);
            let mut tiles: Vec<Tile> = (bytemuck::cast_slice_mut(slab).par_chunks_mut(BLOCKS))
                .map(|pixels| Tile { pixels, samples: None, span: 0, transparent: Vec::new() })
                .collect();
            Binner { view, ..binner }
                .run(workspace, &mut tiles, |tile, work| self.draw(tile, work));
        }
    }

    fn draw(&self, tile: &mut Tile, work: TileWork) {
        let (origin, Settings { msaa, background, .. }) = (work.origin, self.settings);
        if tile.samples.is_none() && work.triangles.is_empty() {
            if work.is_last {
                tile.pixels.fill([*background; _]);
            }
            return;
        }
        let samples = tile.samples.get_or_insert_with(|| Samples::new(*msaa as usize, *background));
        let (source, &Self { settings, quantity, .. }) = (self.source.in_span(tile.span), self);
        let (fragments, queue) = (Fragments::new(source, origin), ShadingQueue::new(source));
        let shading = &mut TileShading { source, settings, quantity, origin, fragments, queue };
        if work.span != tile.span {
            // This shades the surfaces that wait, while their ids still mean what they did.
            draw_ordered(samples, &[], shading);
            shading.enter_span(work.span);
            tile.span = work.span;
        }
        let ordering = |triangle: &Triangle| self.orderings[triangle.draw as usize];
        for run in work.triangles.chunk_by(|a, b| ordering(a) == ordering(b)) {
            match ordering(run[0]) {
                Ordering::Opaque => {
                    visibility::draw_opaque::<true>(
                        shading.source,
                        &mut samples.nearest,
                        origin,
                        run,
                    );
                }
                Ordering::Ordered => draw_ordered(samples, run, shading),
                Ordering::Sorted => tile.transparent.extend(run.iter().copied()),
            }
        }
        if work.is_last {
            finish(samples, &std::mem::take(&mut tile.transparent), shading, tile.pixels);
            tile.samples = None;
        }
    }
}

fn draw_ordered(samples: &mut Samples, run: &[&Triangle], shading: &mut TileShading) {
    vectorized(
        #[inline(always)]
        || {
            samples.shade_opaque(shading);
            for triangles in run.chunk_by(|a, b| a.draw == b.draw) {
                samples.draw(triangles, shading);
            }
        },
    );
}

fn finish(
    samples: &mut Samples,
    transparent: &[Triangle],
    shading: &mut TileShading,
    pixels: &mut [Lanes<Color>],
) {
    vectorized(
        #[inline(always)]
        || {
            samples.shade_opaque(shading);
            if !transparent.is_empty() {
                sorted::draw(samples, transparent, shading);
            }
            for (block, pixels) in pixels.iter_mut().enumerate() {
                *pixels = samples.resolve(block);
            }
        },
    );
}
