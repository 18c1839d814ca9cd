//! Rule 6 for opaque surfaces: each sample's nearest one.

use bytemuck::Zeroable;

use crate::coverage::Coverage;
use crate::fragments::Fragments;
use crate::pass::TileWork;
use crate::setup::Triangle;
use crate::simd::vectorized;
use crate::surfaces::SceneView;
use crate::tiles::{BLOCKS, LANES, LaneMask, Lanes, Origin};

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
    fn keep_nearer(&mut self, depth: Lanes<f32>, id: u32) {
        let mut next = *self;
        for lane in 0..LANES {
            let nearer = depth[lane] > self.depth[lane];
            next.depth[lane] = if nearer { depth[lane] } else { self.depth[lane] };
            next.id[lane] = if nearer { id } else { self.id[lane] };
        }
        *self = next;
    }
}

/// The nearest surface at one sample of each pixel of a tile.
pub type Tile = [Block; BLOCKS];

/// Draws a tile's share of a batch, with one sample in a pixel.
pub fn draw(source: SceneView, tile: &mut Tile, work: TileWork) {
    if work.is_first {
        tile.fill(Block::zeroed());
    }
    draw_opaque(source, std::slice::from_mut(tile), work.origin, work.triangles);
}

/// Draws `triangles` into a tile that has one of `planes` for each sample.
pub fn draw_opaque(
    source: SceneView,
    planes: &mut [Tile],
    origin: Origin,
    triangles: &[&Triangle],
) {
    let is_masked = |triangle: &Triangle| source.is_masked(triangle.draw);
    for run in triangles.chunk_by(|a, b| is_masked(a) == is_masked(b)) {
        if is_masked(run[0]) || source.view.conservative {
            draw_by_fragments(source, planes, origin, run);
        } else {
            for (plane, &sample) in planes.iter_mut().zip(&source.view.samples) {
                draw_by_blocks(plane, origin, sample, run);
            }
        }
    }
}

/// The hot loop of the back end.
fn draw_by_blocks(plane: &mut Tile, origin: Origin, sample: [i32; 2], triangles: &[&Triangle]) {
    vectorized(
        #[inline(always)]
        || {
            for triangle in triangles {
                let id = triangle.id;
                Coverage::new(triangle, origin, sample, false).for_each_block(
                    #[inline(always)]
                    |block, depth| plane[block % BLOCKS].keep_nearer(depth, id),
                );
            }
        },
    );
}

fn draw_by_fragments(
    source: SceneView,
    planes: &mut [Tile],
    origin: Origin,
    triangles: &[&Triangle],
) {
    let mut fragments = Fragments::new(source, origin);
    vectorized(
        #[inline(always)]
        || {
            for triangle in triangles {
                fragments.start(triangle);
                for block in origin.blocks_within(triangle.pixels) {
                    let nearer = |sample: usize, depths: &_| {
                        LaneMask::greater(depths, &planes[sample][block].depth)
                    };
                    let lanes = fragments.cover(block, nearer);
                    for (plane, depths) in planes.iter_mut().zip(&fragments.depths) {
                        plane[block].keep_nearer(lanes.select(depths), triangle.id);
                    }
                }
            }
        },
    );
}
