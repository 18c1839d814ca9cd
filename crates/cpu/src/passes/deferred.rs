//! Shades each pixel once, after its nearest surface is known.

use rastrum_core::{Output, Settings};
use rayon::prelude::*;

use super::ordered::premultiplied;
use super::visibility::Nearest;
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
    let shade_tile =
        |queue: &mut ShadingQueue, (index, (pixels, nearest)): (usize, (&mut [f32], &Nearest))| {
            let origin =
                Origin { x: index % columns * TILE_WIDTH, y: index / columns * TILE_HEIGHT };
            vectorized(
                #[inline(always)]
                || {
                    queue.push_nearest(std::slice::from_ref(&nearest.blocks));
                    let fragments = queue.shade(origin, quantity);
                    match quantity {
                        Quantity::Color(_) => {
                            write(pixels, settings.background, fragments, premultiplied)
                        }
                        Quantity::Surface(_) => match channels {
                            1 => write(pixels, [0.0], fragments, |[value, ..]| [value]),
                            2 => write(pixels, [0.0; 2], fragments, |[u, v, ..]| [u, v]),
                            _ => write(pixels, [0.0; 3], fragments, |[x, y, z, _]| [x, y, z]),
                        },
                        Quantity::Mask => unreachable!("no image holds the mask"),
                    }
                },
            );
        };
    let touched = tiles.with_max_len(8).filter(|(_, (_, nearest))| nearest.is_touched);
    touched.for_each_init(|| ShadingQueue::new(source), shade_tile);
}

#[inline(always)]
fn write<const N: usize>(
    tile: &mut [f32],
    background: [f32; N],
    fragments: impl ExactSizeIterator<Item = Shaded>,
    channels: impl Fn([f32; 4]) -> [f32; N],
) {
    let pixels = &mut tile.as_chunks_mut().0[..TILE_PIXELS];
    if fragments.len() < TILE_PIXELS {
        pixels.fill(background);
    }
    for Shaded { block, lane, value, .. } in fragments {
        pixels[block * LANES + lane] = channels(value);
    }
}
