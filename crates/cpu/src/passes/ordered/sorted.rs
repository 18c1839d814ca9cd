//! Exact transparency: each sample's fragments are sorted and blended from far to near.

use super::blend::{self, Color};
use super::samples::{Samples, TileShading};
use crate::raster::Triangle;
use crate::tiles::{BLOCKS, LANES, LaneMask};

/// Blends `triangles`, which are in draw order, over shaded `samples`. It takes a block at a
/// time, so it holds the layers of only 16 pixels.
#[inline(always)]
pub fn draw(samples: &mut Samples, triangles: &[Triangle], shading: &mut TileShading) {
    let mut by_block = vec![Vec::new(); BLOCKS];
    for triangle in triangles {
        for block in shading.origin.blocks_within(triangle.pixels) {
            by_block[block].push(triangle);
        }
    }
    let mut layers =
        Layers { colors: Vec::new(), keys: vec![Vec::new(); samples.colors.len() * LANES] };
    for (block, triangles) in by_block.into_iter().enumerate() {
        for triangle in triangles {
            let span = shading.source.draws.draws[triangle.draw as usize].span;
            if span != shading.source.span {
                layers.colors.extend(shading.shade().map(|fragment| fragment.value));
                shading.enter_span(span);
            }
            layers.gather(samples, block, triangle, shading);
        }
        layers.colors.extend(shading.shade().map(|fragment| fragment.value));
        layers.drain_into(samples, block);
    }
}

/// The fragments of one block.
struct Layers {
    /// In draw order.
    colors: Vec<Color>,
    /// For each sample and lane, its fragments' depth bits and places in `colors`.
    keys: Vec<Vec<(u32, u32)>>,
}

impl Layers {
    #[inline(always)]
    fn gather(
        &mut self,
        samples: &Samples,
        block: usize,
        triangle: &Triangle,
        shading: &mut TileShading,
    ) {
        let stored = |sample: usize| &samples.nearest[sample][block].depth;
        let nearer = |sample, depths: &_| LaneMask::greater(depths, stored(sample));
        shading.fragments.start(triangle);
        let lanes = shading.fragments.cover(block, nearer);
        for (place, lane) in ((self.colors.len() + shading.queue.len()) as u32..).zip(lanes) {
            for (sample, depths) in shading.fragments.depths.iter().enumerate() {
                if depths[lane] > stored(sample)[lane] {
                    // Positive floats are in the order of their bits.
                    self.keys[sample * LANES + lane].push((depths[lane].to_bits(), place));
                }
            }
        }
        shading.queue.push(block, lanes, &[triangle.id; LANES]);
    }

    #[inline(always)]
    fn drain_into(&mut self, samples: &mut Samples, block: usize) {
        for (index, keys) in self.keys.iter_mut().enumerate() {
            let stored = &mut samples.colors[index / LANES][block][index % LANES];
            keys.sort_unstable();
            for (_, place) in keys.drain(..) {
                *stored = blend::over(self.colors[place as usize], *stored);
            }
        }
        self.colors.clear();
    }
}
