//! Occlusion culling. A large pass is drawn in rounds, nearest first, and each round is culled
//! against a depth pyramid of those before it. All of it is made anew in each frame.

use std::sync::Arc;

use bytemuck::Zeroable;
use rastrum_core::{DrawList, Effects, Result, Settings, Stage};
use rastrum_gpu::{Buffer, Heap};
use rastrum_kernels::layouts::*;
use rastrum_kernels::*;

use super::capacities::Occlusion;
use super::hierarchy::Hierarchy;
use super::parts::{Extent, Parts};
use super::pass::{PassSpec, Recording};
use crate::geometry::Clusters;

/// A round's launches take about as long as drawing a tenth of this many clusters...
const CLUSTERS_FOR_LAUNCHES: usize = 1 << 19;
/// ...and its pyramid as long as drawing a tenth of a cluster for this many pixels.
const PIXELS_FOR_A_CLUSTER: usize = 8;

/// The number of rounds for a pass that has `clusters` in each view and `groups` of them. It grows
/// so slowly that the rounds are a small share of a frame in which nothing is hidden.
pub(super) fn round_count(
    spec: &PassSpec,
    settings: &Settings,
    (groups, clusters): (usize, usize),
) -> u32 {
    let effects = Effects::of(settings);
    let boxes_hold = !effects.moves_vertices && !effects.writes_depth;
    if groups == 0 || !boxes_hold || settings.experiment.stages.contains_key(&Stage::Cull) {
        return 1;
    }
    if let Occlusion::Rounds(count) = spec.capacities.occlusion {
        return count.clamp(1, MAX_ROUNDS);
    }
    let (max_views, max_groups) = spec.part_limits();
    let cameras = spec.views.len() / spec.samples as usize;
    let views = cameras.min(max_views as usize).min(max_groups as usize / groups).max(1);
    let pixels = views * spec.samples as usize * spec.size.pixel_count();
    // Where memory is short, the pyramid must not take more than the shrunken queues.
    let fits = 2 * pixels <= spec.capacities.triangles.limit * size_of::<Triangle>();
    match views * clusters / (CLUSTERS_FOR_LAUNCHES + pixels / PIXELS_FOR_A_CLUSTER) {
        ratio if ratio > 0 && fits => ratio.ilog2().clamp(2, MAX_ROUNDS),
        _ => 1,
    }
}

/// What a pass needs to cull in rounds. It takes the place of `hybrid_cull.cu`.
pub(super) struct Rounds {
    count: u32,
    hierarchy: Hierarchy,
    /// With no texels.
    pyramid: DepthPyramid,
    texels: Buffer<i32>,
    views: Buffer<ViewRounds>,
    node_rounds: Buffer<u8>,
    group_runs: Buffer<GroupRun>,
    listed_groups: Buffer<ListedGroup>,
}

impl Rounds {
    pub fn new(
        heap: &Arc<Heap>,
        spec: &PassSpec,
        (list, groups): (&DrawList, &[Group]),
        count: u32,
    ) -> Result<Self> {
        Ok(Self {
            count,
            hierarchy: Hierarchy::new(heap, list, groups)?,
            pyramid: lay_out_pyramid(spec),
            texels: Buffer::empty(heap),
            views: Buffer::empty(heap),
            node_rounds: Buffer::empty(heap),
            group_runs: Buffer::empty(heap),
            listed_groups: Buffer::empty(heap),
        })
    }

    /// Readies the boxes and the queues for a frame.
    pub fn prepare(&mut self, clusters: &Clusters, parts: &Parts, groups: usize) -> Result<()> {
        let views = parts.largest(|extent| extent.views.len());
        let runs = parts.largest(|extent| self.most_runs(extent));
        self.texels.resize(views * self.pyramid.view_texels as usize)?;
        self.views.resize(views)?;
        self.node_rounds.resize(views * groups)?;
        self.group_runs.resize(runs)?;
        self.listed_groups.resize(parts.largest(Extent::size))?;
        self.hierarchy.follow(clusters)
    }

    /// Adds what comes before a round of some views. `first` is their first part.
    pub fn begin(&self, recording: &mut Recording, first: &HybridParams, round: u32) -> Result<()> {
        let params = self.params(first, round);
        if round == 0 {
            return recording.launch_looping(HYBRID_ROUNDS, (1, usize::MAX), &params);
        }
        for source_level in (0..self.pyramid.top).step_by(LEVELS_AT_ONCE as usize) {
            let [columns, rows] = [first.frame.width, first.frame.height]
                .map(|side| (side as u32).div_ceil(1 << (source_level + LEVELS_AT_ONCE)));
            let blocks = first.part.view_count * columns * rows;
            recording.launch(HYBRID_PYRAMID, blocks, &RoundParams { source_level, ..params });
        }
        Ok(())
    }

    /// Adds the launches that leave a part's clusters of this round in `HybridParams::visible`.
    pub fn cull(
        &self,
        recording: &mut Recording,
        (extent, hybrid): (&Extent, &HybridParams),
        round: u32,
    ) -> Result<()> {
        let nodes = self.hierarchy.nodes_of(&extent.items);
        let (first_node, node_count) = (nodes.start, nodes.len() as u32);
        let params = RoundParams { first_node, node_count, ..self.params(hybrid, round) };
        // Its threads also clear the lists, some for each.
        let threads =
            (hybrid.part.view_count * node_count).max(hybrid.list_lengths.count() as u32 / 4);
        recording.launch(HYBRID_CULL_NODES, threads.div_ceil(CULL_THREADS), &params);
        let is_full = recording.keeps_tally || hybrid.spread.shift > 0;
        let clusters = if is_full { HYBRID_CULL_CLUSTERS_FULL } else { HYBRID_CULL_CLUSTERS };
        let stages = [(HYBRID_CULL_GROUPS, self.most_runs(extent)), (clusters, extent.size())];
        stages.into_iter().try_for_each(|(kernel, warps)| {
            let blocks = warps.div_ceil(CULL_THREADS as usize / 32);
            recording.launch_looping(kernel, (1, blocks), &params)
        })
    }

    /// Only a node's last run has under 32 groups.
    fn most_runs(&self, Extent { views, items }: &Extent) -> usize {
        views.len() * (items.len() / 32 + self.hierarchy.nodes_of(items).len())
    }

    fn params(&self, hybrid: &HybridParams, round: u32) -> RoundParams {
        RoundParams {
            hybrid: *hybrid,
            pyramid: DepthPyramid { texels: self.texels.span(), ..self.pyramid },
            nodes: self.hierarchy.nodes.span(),
            node_boxes: self.hierarchy.of_nodes.boxes.span(),
            group_boxes: self.hierarchy.groups.boxes.span(),
            views: self.views.span(),
            node_rounds: self.node_rounds.span(),
            group_runs: self.group_runs.span(),
            listed_groups: self.listed_groups.span(),
            round,
            round_count: self.count,
            ..Zeroable::zeroed()
        }
    }
}

fn lay_out_pyramid(spec: &PassSpec) -> DepthPyramid {
    let mut pyramid = DepthPyramid::zeroed();
    while spec.grid(pyramid.top as i32).iter().any(|&side| side > TESTED_TEXELS as u32) {
        pyramid.top += 1;
        pyramid.starts[pyramid.top as usize] = pyramid.view_texels;
        pyramid.view_texels += spec.grid(pyramid.top as i32).iter().product::<u32>();
    }
    pyramid
}
