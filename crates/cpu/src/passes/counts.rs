//! The `coverage` and `overdraw` outputs, which count every fragment, hidden or not.

use bytemuck::Zeroable;

use super::fragments::{self, Fragments};
use crate::raster::TileWork;
use crate::shade::SceneView;
use crate::simd::vectorized;
use crate::tiles::{BLOCKS, Lanes};

/// The counts of a block's pixels.
#[derive(Clone, Copy, Zeroable)]
pub struct Block {
    pub coverage: Lanes<u32>,
    pub overdraw: Lanes<u32>,
}

/// The counts of a tile's pixels.
pub type Tile = [Block; BLOCKS];

/// Counts a tile's share of a batch.
pub fn draw(source: SceneView, tile: &mut Tile, work: TileWork) {
    if work.is_first {
        tile.fill(Block::zeroed());
    }
    let mut fragments = Fragments::new(source.in_span(work.span), work.origin);
    vectorized(
        #[inline(always)]
        || {
            for triangle in work.triangles {
                fragments.start(triangle);
                for block in work.origin.blocks_within(triangle.pixels) {
                    for lane in fragments.cover(block, fragments::all) {
                        let Block { coverage, overdraw } = &mut tile[block];
                        overdraw[lane] = overdraw[lane].saturating_add(1);
                        for (sample, depths) in fragments.depths.iter().enumerate() {
                            coverage[lane] |= u32::from(depths[lane] > 0.0) << sample;
                        }
                    }
                }
            }
        },
    );
}
