//! Occlusion culling. The nearest surfaces of a large scene are found in rounds, nearest first, and
//! each round is culled against a depth pyramid of those before it.

use std::ops::Range;
use std::time::Instant;

use glam::Vec3;
use rastrum_core::{Draw, Size};
use rayon::prelude::*;

use super::visibility::{self, Nearest};
use crate::geometry::clusters::Cluster;
use crate::raster::{
    Binner, ClipFromModel, DepthPyramid, DrawOrder, Footprint, TileWork, View, Workspace,
};
use crate::shade::SceneView;
use crate::stats::Stage;
use crate::tiles::BLOCKS;

/// With fewer elements than this for each pixel, rounds would cost a noticeable share of a frame.
const ELEMENTS_PER_PIXEL: usize = 8;
/// A round has at least one element for this many pixels, so that it is worth its pyramid.
const PIXELS_PER_ELEMENT: usize = 4;
/// The most clusters in a node.
const NODE_CLUSTERS: usize = 1024;

/// An instance, or a piece of a large one.
struct Node {
    /// Indices into `Hierarchy::pieces`.
    pieces: Range<usize>,
    bounds: [Vec3; 2],
    clusters: usize,
    elements: usize,
}

/// The boxes above a scene's clusters.
pub struct Hierarchy<'a> {
    draws: &'a [Draw],
    nodes: Vec<Node>,
    /// A draw's index, and some of its clusters.
    pieces: Vec<(u32, &'a [Cluster])>,
}

impl<'a> Hierarchy<'a> {
    /// None if the scene is too small for rounds to pay in an image of `size`. `clusters` has a
    /// list for each primitive. It leaves out the draws that `keeps` does not.
    pub fn new(
        draws: &'a [Draw],
        clusters: &'a [Vec<Cluster>],
        size: Size,
        keeps: impl Fn(&Draw) -> bool,
    ) -> Option<Self> {
        let elements: usize = draws.iter().map(|draw| draw.element_count as usize).sum();
        if elements < ELEMENTS_PER_PIXEL * size.pixel_count() {
            return None;
        }
        let measure = |piece: &[Cluster]| {
            let elements: usize = piece.iter().map(|cluster| cluster.corners()[0].len()).sum();
            (piece.iter().map(|cluster| cluster.bounds).fold(piece[0].bounds, union), elements)
        };
        let measures: Vec<Vec<_>> = clusters
            .par_iter()
            .map(|all| all.chunks(NODE_CLUSTERS).map(measure).collect())
            .collect();
        let (mut nodes, mut pieces) = (Vec::<Node>::new(), Vec::new());
        let mut last_instance = None;
        for (draw, index) in draws.iter().zip(0..).filter(|(draw, _)| draw.visible && keeps(draw)) {
            let own = clusters[draw.primitive as usize].chunks(NODE_CLUSTERS);
            for (piece, &(bounds, elements)) in own.zip(&measures[draw.primitive as usize]) {
                let continues = last_instance.replace(draw.instance) == Some(draw.instance);
                pieces.push((index, piece));
                match nodes.last_mut() {
                    Some(node) if continues && node.clusters + piece.len() <= NODE_CLUSTERS => {
                        node.pieces.end += 1;
                        node.bounds = union(node.bounds, bounds);
                        node.clusters += piece.len();
                        node.elements += elements;
                    }
                    _ => {
                        let pieces = pieces.len() - 1..pieces.len();
                        nodes.push(Node { pieces, bounds, clusters: piece.len(), elements });
                    }
                }
            }
        }
        (nodes.len() > 1).then_some(Self { draws, nodes, pieces })
    }

    /// Fills `tiles` with the nearest surfaces. `watch` is shown each round before it is drawn.
    pub fn draw(
        &self,
        (source, batch_bytes): (SceneView, usize),
        workspace: &mut Workspace,
        tiles: &mut [Nearest],
        mut watch: impl FnMut(&Binner),
    ) {
        let (view, mut start) = (source.view, Instant::now());
        let sorted = self.nearest_first(view, workspace);
        let (mut waiting, mut pyramid, mut drawn) = (&sorted[..], None::<DepthPyramid>, 0);
        let mut least_nodes = first_layer(&sorted);
        loop {
            let (mut chosen, mut elements) = (Vec::new(), 0);
            let enough = drawn.max(view.size.pixel_count() / PIXELS_PER_ELEMENT).max(1);
            while (elements < enough || chosen.len() < least_nodes)
                && let Some(&(node, footprint)) = waiting.split_off_first()
            {
                if pyramid.as_ref().is_some_and(|pyramid| pyramid.hides(footprint)) {
                    workspace.cost.counters.clusters += node.clusters as u64;
                    workspace.cost.counters.clusters_hidden += node.clusters as u64;
                } else {
                    chosen.push(node);
                    elements += node.elements;
                }
            }
            let pieces = chosen.iter().flat_map(|node| &self.pieces[node.pieces.clone()]);
            let order = &DrawOrder::of_pieces(pieces.copied(), self.draws);
            workspace.cost.add_time(Stage::Cull, start);

            let binner = Binner { order, view, batch_bytes, hiding: pyramid.as_ref() };
            watch(&binner);
            binner.run(workspace, tiles, |tile, work| {
                let work = TileWork { is_first: work.is_first && pyramid.is_none(), ..work };
                visibility::draw::<false>(source, tile, work);
            });
            if waiting.is_empty() {
                return;
            }
            (start, drawn, least_nodes) = (Instant::now(), drawn + elements, 0);
            pyramid =
                Some(DepthPyramid::new(view.size, |at| &tiles[at / BLOCKS].blocks[at % BLOCKS]));
        }
    }

    /// The nodes that are not outside `view`.
    fn nearest_first(&self, view: &View, workspace: &mut Workspace) -> Vec<(&Node, Footprint)> {
        let locate = |node: &Node| {
            let draw = &self.draws[self.pieces[node.pieces.start].0 as usize];
            let matrix = ClipFromModel::new(&view.clip_from_world, &draw.world_from_model);
            (!view.excludes(&matrix, node.bounds)).then(|| view.footprint(&matrix, node.bounds))
        };
        let mut inside: Vec<_> =
            self.nodes.par_iter().filter_map(|node| Some((node, locate(node)?))).collect();
        inside.par_sort_by(|(_, a), (_, b)| b.nearest.total_cmp(&a.nearest));
        let all: usize = self.nodes.iter().map(|node| node.clusters).sum();
        let outside = all - inside.iter().map(|(node, _)| node.clusters).sum::<usize>();
        workspace.cost.counters.clusters += outside as u64;
        workspace.cost.counters.clusters_outside += outside as u64;
        inside
    }
}

/// How many of `sorted` it takes to cover once the part of the image that they are in. Until then
/// little can be hidden, so a view in which nothing overlaps has one round.
fn first_layer(sorted: &[(&Node, Footprint)]) -> usize {
    let boxes = sorted.iter().map(|(_, footprint)| footprint.pixels);
    let mut left = boxes.clone().reduce(|a, b| a.union(b)).map_or(0, |whole| whole.area());
    boxes
        .take_while(|pixels| {
            let was_left = left > 0;
            left = left.saturating_sub(pixels.area());
            was_left
        })
        .count()
}

/// It is not finite if either is not.
fn union(a: [Vec3; 2], b: [Vec3; 2]) -> [Vec3; 2] {
    let is_finite = a.iter().chain(&b).all(|corner| corner.is_finite());
    if is_finite { [a[0].min(b[0]), a[1].max(b[1])] } else { [Vec3::NAN; 2] }
}
