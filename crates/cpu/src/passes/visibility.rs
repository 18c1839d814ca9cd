//! Rule 6 for opaque surfaces: each sample's nearest one.

use bytemuck::Zeroable;
use pulp::{Simd, WithSimd};

use super::fragments::Fragments;
use crate::raster::{Coverage, DepthBlock, DepthTile, TileWork, Triangle};
use crate::shade::SceneView;
use crate::simd::{dispatch, vectorized};
use crate::tiles::{BLOCKS, Origin};

/// A tile with one sample in a pixel.
#[derive(Zeroable)]
pub struct Nearest {
    pub blocks: DepthTile,
    /// Whether any triangle came near it. If not, it needs no clearing and no shading.
    pub is_touched: bool,
}

/// Draws a tile's share of a batch. Ties cost less if triangles come `IN_ORDER`.
pub fn draw<const IN_ORDER: bool>(source: SceneView, tile: &mut Nearest, work: TileWork) {
    if work.is_first && std::mem::take(&mut tile.is_touched) {
        tile.blocks.fill(DepthBlock::zeroed());
    }
    tile.is_touched |= !work.triangles.is_empty();
    draw_opaque::<IN_ORDER>(
        source,
        std::slice::from_mut(&mut tile.blocks),
        work.origin,
        work.triangles,
    );
}

/// Draws `triangles` into a tile that has one of `planes` for each sample.
pub fn draw_opaque<const IN_ORDER: bool>(
    source: SceneView,
    planes: &mut [DepthTile],
    origin: Origin,
    triangles: &[&Triangle],
) {
    let is_masked = |triangle: &Triangle| source.is_masked(triangle.draw);
    for run in triangles.chunk_by(|a, b| is_masked(a) == is_masked(b)) {
        if is_masked(run[0]) || source.view.conservative {
            draw_by_fragments::<IN_ORDER>(source, planes, origin, run);
        } else {
            for (plane, &sample) in planes.iter_mut().zip(&source.view.samples) {
                dispatch(DrawByBlocks::<IN_ORDER> { plane, origin, sample, triangles: run });
            }
        }
    }
}

/// The hot loop of the back end.
struct DrawByBlocks<'a, const IN_ORDER: bool> {
    plane: &'a mut DepthTile,
    origin: Origin,
    sample: [i32; 2],
    triangles: &'a [&'a Triangle],
}

impl<const IN_ORDER: bool> WithSimd for DrawByBlocks<'_, IN_ORDER> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        for triangle in self.triangles {
            let id = triangle.id;
            Coverage::new(triangle, self.origin, self.sample, false).for_each_block(
                #[inline(always)]
                |block, depths| {
                    self.plane[block % BLOCKS].keep_nearer::<IN_ORDER, S>(simd, &depths, id)
                },
            );
        }
    }
}

fn draw_by_fragments<const IN_ORDER: bool>(
    source: SceneView,
    planes: &mut [DepthTile],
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
                        planes[sample][block].nearer_lanes::<IN_ORDER>(depths, triangle.id)
                    };
                    let lanes = fragments.cover(block, nearer);
                    for (plane, depths) in planes.iter_mut().zip(&fragments.depths) {
                        let nearer = plane[block].nearer_lanes::<IN_ORDER>(depths, triangle.id);
                        let DepthBlock { depth, id } = &mut plane[block];
                        for lane in lanes & nearer {
                            (depth[lane], id[lane]) = (depths[lane], triangle.id);
                        }
                    }
                }
            }
        },
    );
}
