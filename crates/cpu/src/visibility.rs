//! Rule 6 for opaque surfaces: each sample's nearest one.

use bytemuck::Zeroable;
use pulp::{Simd, WithSimd};

use crate::coverage::Coverage;
use crate::fragments::Fragments;
use crate::frame::SceneView;
use crate::pass::TileWork;
use crate::setup::Triangle;
use crate::simd::{dispatch, vectorized};
use crate::tiles::{BLOCKS, LaneMask, Lanes, Origin};

/// The nearest surface of each pixel of a block. Both fields are 0 where there is none.
#[derive(Clone, Copy, Zeroable)]
#[repr(C, align(64))]
pub struct Block {
    pub depth: Lanes<f32>,
    pub id: Lanes<u32>,
}

impl Block {
    /// Keeps the fragments that are strictly nearer. Left to itself, the compiler would branch on
    /// each lane.
    #[inline(always)]
    fn keep_nearer<S: Simd>(&mut self, simd: S, depths: &Lanes<f32>, id: u32) {
        let stored_depths = S::as_mut_simd_f32s(&mut self.depth).0;
        let stored = stored_depths.iter_mut().zip(S::as_mut_simd_u32s(&mut self.id).0);
        for ((stored_depth, stored_id), &depth) in stored.zip(S::as_simd_f32s(depths).0) {
            let nearer = simd.greater_than_f32s(depth, *stored_depth);
            *stored_depth = simd.select_f32s(nearer, depth, *stored_depth);
            *stored_id = simd.select_u32s(nearer, simd.splat_u32s(id), *stored_id);
        }
    }
}

/// The nearest surface at one sample of each pixel of a tile.
pub type Tile = [Block; BLOCKS];

/// A tile with one sample in a pixel.
#[derive(Zeroable)]
pub struct Nearest {
    pub blocks: Tile,
    /// Whether any triangle came near it. If not, it needs no clearing and no shading.
    pub is_touched: bool,
}

/// Draws a tile's share of a batch.
pub fn draw(source: SceneView, tile: &mut Nearest, work: TileWork) {
    if work.is_first && std::mem::take(&mut tile.is_touched) {
        tile.blocks.fill(Block::zeroed());
    }
    tile.is_touched |= !work.triangles.is_empty();
    draw_opaque(source, std::slice::from_mut(&mut tile.blocks), work.origin, work.triangles);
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
                dispatch(DrawByBlocks { plane, origin, sample, triangles: run });
            }
        }
    }
}

/// The hot loop of the back end.
struct DrawByBlocks<'a> {
    plane: &'a mut Tile,
    origin: Origin,
    sample: [i32; 2],
    triangles: &'a [&'a Triangle],
}

impl WithSimd for DrawByBlocks<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        for triangle in self.triangles {
            let id = triangle.id;
            Coverage::new(triangle, self.origin, self.sample, false).for_each_block(
                #[inline(always)]
                |block, depths| self.plane[block % BLOCKS].keep_nearer(simd, &depths, id),
            );
        }
    }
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
                        let Block { depth, id } = &mut plane[block];
                        for lane in lanes & LaneMask::greater(depths, depth) {
                            (depth[lane], id[lane]) = (depths[lane], triangle.id);
                        }
                    }
                }
            }
        },
    );
}
