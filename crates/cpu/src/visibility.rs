//! Rule 6 for opaque surfaces: each pixel's nearest one.

use bytemuck::Zeroable;

use crate::coverage::{CENTER, Coverage};
use crate::pass::TileWork;
use crate::simd::vectorized;
use crate::tiles::{BLOCKS, LANES, Lanes};

/// The nearest surface of each pixel of a block. Both fields are 0 where there is none.
#[derive(Clone, Copy, Zeroable)]
#[repr(C, align(64))]
pub struct Block {
    pub depth: Lanes<f32>,
    pub id: Lanes<u32>,
}

impl Block {
    /// Keeps the fragments that are strictly nearer.
    #[inline(always)]
    pub fn keep_nearer(&mut self, depth: Lanes<f32>, id: u32) {
        let mut next = *self;
        for lane in 0..LANES {
            let nearer = depth[lane] > self.depth[lane];
            next.depth[lane] = if nearer { depth[lane] } else { self.depth[lane] };
            next.id[lane] = if nearer { id } else { self.id[lane] };
        }
        *self = next;
    }
}

/// The nearest surface of each pixel of a tile.
pub type Tile = [Block; BLOCKS];

/// Draws a tile's share of a batch.
pub fn draw(tile: &mut Tile, work: TileWork) {
    vectorized(
        #[inline(always)]
        || {
            if work.is_first {
                tile.fill(Block::zeroed());
            }
            for triangle in work.triangles {
                let id = triangle.id;
                Coverage::new(triangle, work.origin, CENTER).for_each_block(
                    #[inline(always)]
                    |block, depth| tile[block % BLOCKS].keep_nearer(depth, id),
                );
            }
        },
    );
}
