//! Shades each pixel once, after its nearest surface is known.

use rastrum_core::{Output, Settings};
use rayon::prelude::*;

use super::ordered::premultiplied;
use super::visibility::Nearest;
use crate::raster::DepthTile;
use crate::shade::{Quantity, SceneView, Shaded, ShadingQueue};
use crate::simd::vectorized;
use crate::tiles::{self, LANES, Origin, TILE_HEIGHT, TILE_PIXELS, TILE_WIDTH};

/// An output for which `Output::is_shaded` holds.
pub struct ShadedImage {
    pub output: Output,
    pub quantity: Quantity,
    /// With their channels interleaved.
    pub values: Vec<f32>,
    /// What stands for the tiles that no triangle has touched, if they were left unwritten.
    pub blank: Option<[f32; 4]>,
}

/// Shades each pixel's nearest surface into `image`.
pub fn shade_nearest(
    source: SceneView,
    settings: &Settings,
    nearest: &[Nearest],
    image: &mut ShadedImage,
) {
    let ShadedImage { output, quantity, .. } = *image;
    image.blank = Some(if output.is_color() { settings.background } else { [0.0; 4] });
    let (channels, columns) = (output.channels() as usize, tiles::column_count(settings.size));
    let tiles = image.values.par_chunks_mut(TILE_PIXELS * channels).zip(nearest).enumerate();
    // The first surfaces that a tile gets also give it the background.
    let shade = |queue: &mut ShadingQueue, (index, pixels): Target, plane: &DepthTile, is_first| {
        let origin = Origin { x: index % columns * TILE_WIDTH, y: index / columns * TILE_HEIGHT };
        vectorized(
            #[inline(always)]
            || {
                queue.push_nearest(std::slice::from_ref(plane));
                let fragments = queue.shade(origin, quantity);
                let tile = (pixels, is_first);
                match quantity {
                    Quantity::Color(_) => {
                        write(tile, settings.background, fragments, premultiplied)
                    }
                    Quantity::Surface(_) => match channels {
                        1 => write(tile, [0.0], fragments, |[value, ..]| [value]),
                        2 => write(tile, [0.0; 2], fragments, |[u, v, ..]| [u, v]),
                        _ => write(tile, [0.0; 3], fragments, |[x, y, z, _]| [x, y, z]),
                    },
                    Quantity::Mask => unreachable!("no image holds the mask"),
                }
            },
        );
    };
    let shade_tile =
        |queue: &mut ShadingQueue, (index, (pixels, nearest)): (usize, (&mut [f32], &Nearest))| {
            let spans = if source.draws.is_wide() { nearest.shown_spans() } else { [].into() };
            if spans.is_empty() {
                return shade(queue, (index, pixels), &nearest.blocks, true);
            }
            for (place, span) in spans.into_iter().enumerate() {
                let queue = &mut ShadingQueue::new(source.in_span(span));
                shade(queue, (index, &mut *pixels), &nearest.as_met_by(span), place == 0);
            }
        };
    let touched = tiles.with_max_len(8).filter(|(_, (_, nearest))| nearest.is_touched);
    touched.for_each_init(|| ShadingQueue::new(source), shade_tile);
}

/// A tile's place, and its values.
type Target<'a> = (usize, &'a mut [f32]);

#[inline(always)]
fn write<const N: usize>(
    (tile, is_first): (&mut [f32], bool),
    background: [f32; N],
    fragments: impl ExactSizeIterator<Item = Shaded>,
    channels: impl Fn([f32; 4]) -> [f32; N],
) {
    let pixels = &mut tile.as_chunks_mut().0[..TILE_PIXELS];
    if is_first && fragments.len() < TILE_PIXELS {
        pixels.fill(background);
    }
    for Shaded { block, lane, value, .. } in fragments {
        pixels[block * LANES + lane] = channels(value);
    }
}
