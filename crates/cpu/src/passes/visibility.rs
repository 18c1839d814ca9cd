//! Rule 6 for opaque surfaces: each sample's nearest one.

use std::collections::BTreeSet;

use bytemuck::Zeroable;
use pulp::{Simd, WithSimd};

use super::fragments::Fragments;
use crate::raster::{Coverage, DepthBlock, DepthTile, TileWork, Triangle};
use crate::shade::SceneView;
use crate::simd::{dispatch, vectorized};
use crate::tiles::{BLOCKS, LANES, Lanes, Origin};

/// A tile with one sample in a pixel.
#[derive(Zeroable)]
pub struct Nearest {
    pub blocks: DepthTile,
    /// Whether any triangle came near it. If not, it needs no clearing and no shading.
    pub is_touched: bool,
    /// In a wide scene, the span of each id that is not 0.
    spans: Option<Box<[Lanes<u32>; BLOCKS]>>,
}

impl Nearest {
    /// The spans of a block's ids. They are 0 unless the scene `is_wide`.
    pub fn spans(&self, block: usize, is_wide: bool) -> Lanes<u32> {
        self.spans.as_ref().filter(|_| is_wide).map_or([0; LANES], |spans| spans[block])
    }

    /// In a wide scene, the spans that the tile shows.
    pub fn shown_spans(&self) -> BTreeSet<u32> {
        let of_block =
            |block: usize| self.blocks[block].id.into_iter().zip(self.spans(block, true));
        (0..BLOCKS).flat_map(of_block).filter(|&(id, _)| id != 0).map(|(_, span)| span).collect()
    }

    /// In a wide scene, the tile as `span` meets it. The surfaces of other spans have the id 0,
    /// which keeps any tie, so those that must lose a tie are moved back by the least step.
    pub fn as_met_by(&self, span: u32) -> DepthTile {
        let mut plane = self.blocks;
        for (block, DepthBlock { depth, id }) in plane.iter_mut().enumerate() {
            for (lane, own) in self.spans(block, true).into_iter().enumerate() {
                if id[lane] != 0 && own != span {
                    id[lane] = 0;
                    depth[lane] = if own > span { depth[lane].next_down() } else { depth[lane] };
                }
            }
        }
        plane
    }

    /// Takes over the surfaces that have an id in `plane`.
    fn take_from(&mut self, plane: &DepthTile, span: u32) {
        let spans = self.spans.get_or_insert_with(bytemuck::zeroed_box);
        for ((own, spans), new) in self.blocks.iter_mut().zip(spans.iter_mut()).zip(plane) {
            for lane in (0..LANES).filter(|&lane| new.id[lane] != 0) {
                (own.depth[lane], own.id[lane], spans[lane]) =
                    (new.depth[lane], new.id[lane], span);
            }
        }
    }
}

/// Draws a tile's share of a batch. Ties cost less if triangles come `IN_ORDER`.
pub fn draw<const IN_ORDER: bool>(source: SceneView, tile: &mut Nearest, work: TileWork) {
    if work.is_first && std::mem::take(&mut tile.is_touched) {
        tile.blocks.fill(DepthBlock::zeroed());
    }
    tile.is_touched |= !work.triangles.is_empty();
    if source.draws.is_wide() && !work.triangles.is_empty() {
        return draw_span(source, tile, work);
    }
    draw_opaque::<IN_ORDER>(
        source,
        std::slice::from_mut(&mut tile.blocks),
        work.origin,
        work.triangles,
    );
}

#[inline(never)]
fn draw_span(source: SceneView, tile: &mut Nearest, work: TileWork) {
    let mut planes = [tile.as_met_by(work.span)];
    draw_opaque::<false>(source.in_span(work.span), &mut planes, work.origin, work.triangles);
    tile.take_from(&planes[0], work.span);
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
