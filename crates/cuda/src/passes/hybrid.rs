//! The `hybrid` pipeline: opaque triangles, each by the path that suits its size.

use std::sync::Arc;

use bytemuck::Zeroable;
use rastrum_core::{Result, Settings};
use rastrum_gpu::{Buffer, Heap};
use rastrum_kernels::layouts::*;
use rastrum_kernels::*;

use super::capacities::Occlusion;
use super::parts::{Extent, Parts};
use super::pass::{Demand, Overflow, Pass, PassSpec, Recording};
use super::rounds::{Rounds, round_count};
use super::states::sample_spread;
use crate::geometry::{Clusters, DeviceScene};

/// `VisibleCluster::packed` has 23 bits for a placed group.
const MAX_PLACED_GROUPS: u32 = 1 << 23;
/// Stages whose blocks get uneven work have this many times the blocks that fill the device.
const UNEVEN_WAVES: u32 = 4;
const BLOCK_WARPS: usize = CLUSTER_THREADS as usize / 32;

pub(crate) struct HybridPass {
    spec: PassSpec,
    items: Items,
    /// Whether masked fragments have outnumbered their queue, which only the full kernels survive.
    masks_overflow: bool,
    placed_groups: Buffer<PlacedGroup>,
    visible: Buffer<VisibleCluster>,
    triangles: Buffer<Triangle>,
    masked_fragments: Buffer<MaskedFragment>,
    queue_lengths: Buffer<QueueLengths>,
    clip_jobs: Buffer<ClipJob>,
    list_lengths: Buffer<u32>,
    list_entries: Buffer<u32>,
}

/// What a pass draws: groups of clusters, or runs of triangles while the scene has no clusters.
struct Items {
    /// `Clusters::serial`.
    of_clusters: Option<u64>,
    groups: Buffer<Group>,
    /// The number of clusters before each group, and after the last.
    clusters_before: Vec<usize>,
    parts: Parts,
    /// None if there is only one.
    rounds: Option<Rounds>,
}

/// The pyramid of lists for the views of a part.
struct Pyramid {
    levels: [Level; MAX_LEVELS as usize],
    cells: usize,
    entries: usize,
}

impl HybridPass {
    pub fn new(
        heap: &Arc<Heap>,
        scene: &DeviceScene,
        mut spec: PassSpec,
        settings: &Settings,
    ) -> Result<Self> {
        assert!(spec.capacities.part_items <= MAX_PLACED_GROUPS);
        // A user's own stage may know of only one sample in a view.
        if !settings.experiment.stages.is_empty() {
            spec.samples = 1;
        }
        Ok(Self {
            items: Items::new(heap, scene, &spec, settings)?,
            masks_overflow: false,
            spec,
            placed_groups: Buffer::empty(heap),
            visible: Buffer::empty(heap),
            triangles: Buffer::empty(heap),
            masked_fragments: Buffer::empty(heap),
            queue_lengths: Buffer::empty(heap),
            clip_jobs: Buffer::empty(heap),
            list_lengths: Buffer::empty(heap),
            list_entries: Buffer::empty(heap),
        })
    }

    fn size_buffers(&mut self, has_masks: bool) -> Result<()> {
        let Self { spec, items: Items { of_clusters, parts, clusters_before, .. }, .. } = self;
        let (triangles, jobs) =
            (spec.capacities.triangles.length, spec.capacities.clip_jobs.length);
        let pyramid = Pyramid::new(spec, parts.largest(|extent| extent.views.len()) as u32);
        if of_clusters.is_some() {
            let visible = parts.largest(|extent| cluster_count(clusters_before, extent));
            self.placed_groups.resize(parts.largest(Extent::size))?;
            self.visible.resize(visible.max(1))?;
        }
        self.triangles.resize(triangles + jobs * MAX_PIECES as usize)?;
        self.masked_fragments.resize(if has_masks {
            spec.capacities.masked_fragments
        } else {
            0
        })?;
        self.queue_lengths.resize(QUEUES as usize)?;
        self.clip_jobs.resize(jobs)?;
        self.list_lengths.resize(pyramid.cells)?;
        self.list_entries.resize(pyramid.entries)
    }

    fn params(
        &self,
        recording: &Recording,
        part: Part,
        busy_clusters: u32,
    ) -> Result<HybridParams> {
        let (clusters, pyramid) =
            (recording.scene.clusters(), Pyramid::new(&self.spec, part.view_count));
        Ok(HybridParams {
            frame: recording.frame,
            part: Part {
                first_view: self.spec.views.start + part.first_view * self.spec.samples,
                ..part
            },
            spread: sample_spread(self.spec.samples),
            clusters: clusters.map_or(Span::zeroed(), |held| held.clusters.span().cast()),
            bounds: clusters.map_or(Span::zeroed(), |held| held.bounds.span()),
            groups: self.items.groups.span(),
            placed_groups: self.placed_groups.span(),
            visible: self.visible.span(),
            triangles: self.triangles.span(),
            masked_fragments: self.masked_fragments.span(),
            queue_lengths: self.queue_lengths.span(),
            clip_jobs: self.clip_jobs.span(),
            list_lengths: self.list_lengths.slice(0, pyramid.cells),
            list_entries: self.list_entries.span(),
            levels: pyramid.levels,
            queue_capacity: self.spec.capacities.triangles.length as u32 / QUEUES,
            busy_clusters,
            meshes: recording.scene.meshes.shapes()?,
            fates: Span::zeroed(),
        })
    }

    /// A frame is busy if its keys do not stay in the L2 cache and it has a cluster for each of the
    /// device's `warps`. Without clusters the device counts 0, so then `tasks` decides here.
    fn busy_clusters(&self, tasks: usize, warps: usize) -> u32 {
        let PassSpec { capacities, views, size, .. } = &self.spec;
        match self.items.of_clusters {
            _ if capacities.occlusion != Occlusion::WhenItPays => 0,
            _ if views.len() * size.pixel_count() <= CACHED_KEYS as usize => u32::MAX,
            Some(_) => warps as u32,
            None => warps.saturating_sub(tasks) as u32,
        }
    }

    /// Adds the launches of one part in one round.
    fn record_part(
        &self,
        recording: &mut Recording,
        (extent, part): &(Extent, Part),
        round: u32,
    ) -> Result<()> {
        let has_masks = recording.scene.has_masks;
        let (keeps_tally, has_samples) = (recording.keeps_tally, self.spec.samples > 1);
        let (first_stages, tasks, item_count) = match self.items.of_clusters {
            Some(_) => {
                let tasks = cluster_count(&self.items.clusters_before, extent);
                let kernels = [HYBRID_CLUSTERS, HYBRID_CLUSTERS_FULL, HYBRID_CLUSTERS_SAMPLES];
                (kernels, tasks, part.item_count)
            }
            // With nothing to cull, that stage only clears.
            None => {
                ([HYBRID_INDEXED, HYBRID_INDEXED_FULL, HYBRID_INDEXED_SAMPLES], extent.size(), 0)
            }
        };
        let first_stage = first_stages[if has_samples { 2 } else { usize::from(keeps_tally) }];
        let filling = recording.heap.device.resident_blocks(first_stage)? as usize;
        let params =
            self.params(recording, *part, self.busy_clusters(tasks, filling * BLOCK_WARPS))?;
        if let Some(rounds) = &self.items.rounds {
            if extent.items.start == 0 {
                rounds.begin(recording, &params, round)?;
            }
            rounds.cull(recording, (extent, &params), round)?;
        } else {
            let culled = HybridParams { part: Part { item_count, ..params.part }, ..params };
            let cull = if keeps_tally || has_samples { HYBRID_CULL_FULL } else { HYBRID_CULL };
            recording.launch_looping(cull, (1, usize::MAX), &culled)?;
        }
        let [scatter, regions] = match has_masks {
            _ if keeps_tally || self.masks_overflow => [HYBRID_SCATTER_FULL, HYBRID_REGIONS_FULL],
            true if has_samples => [HYBRID_SCATTER_MASKED_SAMPLES, HYBRID_REGIONS_MASKED_SAMPLES],
            false if has_samples => [HYBRID_SCATTER_SAMPLES, HYBRID_REGIONS_SAMPLES],
            true => [HYBRID_SCATTER_MASKED, HYBRID_REGIONS_MASKED],
            false => [HYBRID_SCATTER, HYBRID_REGIONS],
        };
        // A few tasks get a block each, which spreads them over the chip.
        let setup_blocks = tasks.div_ceil(BLOCK_WARPS).max(tasks.min(filling));
        let cell_count =
            extent.views.len() * (params.levels[0].view_cells * self.spec.samples) as usize;
        let stages = [
            (first_stage, (UNEVEN_WAVES, setup_blocks)),
            (scatter, (1, usize::MAX)),
            (regions, (UNEVEN_WAVES, cell_count)),
        ];
        let masks = has_masks.then_some((HYBRID_MASKS, (1, usize::MAX)));
        (stages.into_iter().chain(masks))
            .try_for_each(|(kernel, blocks)| recording.launch_looping(kernel, blocks, &params))
    }
}

impl Pass for HybridPass {
    fn record(&mut self, recording: &mut Recording) -> Result<()> {
        let Recording { heap, scene, settings, .. } = *recording;
        if self.items.of_clusters != scene.clusters().map(|clusters| clusters.serial) {
            self.items = Items::new(heap, scene, &self.spec, settings)?;
        }
        scene.meshes.shapes()?;
        self.size_buffers(scene.has_masks)?;
        let Items { rounds, parts, groups, .. } = &mut self.items;
        if let Some((rounds, clusters)) = rounds.as_mut().zip(scene.clusters()) {
            rounds.prepare(clusters, parts, groups.len())?;
        }
        let mut by_round = vec![parts.begin(&mut recording.uploads)?];
        by_round.extend((1..parts.rounds).map(|round| parts.in_round(round)));
        // Parts that share views go through each round together, so that each can hide the others.
        let mut first = 0;
        for sharing in by_round[0].chunk_by(|one, next| one.0.views == next.0.views) {
            for (parts, round) in by_round.iter().zip(0..) {
                let mut parts = parts[first..][..sharing.len()].iter();
                parts.try_for_each(|part| self.record_part(recording, part, round))?;
            }
            first += sharing.len();
        }
        Ok(())
    }

    fn fitted(&mut self) -> Result<bool> {
        let capacities = &mut self.spec.capacities;
        let fitted = self.items.parts.fitted(&mut [
            (&mut capacities.triangles, |counters| counters.triangles),
            (&mut capacities.clip_jobs, |counters| counters.clip_jobs),
        ])?;
        let overflowed = self.items.parts.counted.iter().any(|part| part.masks_overflowed != 0);
        let lost_masks = overflowed && !self.masks_overflow;
        self.masks_overflow |= overflowed;
        Ok(fitted && !lost_masks)
    }

    fn overflow(&self) -> Overflow {
        let [triangles, clip_jobs] =
            [self.spec.capacities.triangles, self.spec.capacities.clip_jobs]
                .map(|room| room.length as u64);
        let (counters, room) = (self.items.parts.counters(), Demand { triangles, clip_jobs });
        Overflow::Rescued {
            views: self.spec.views.clone(),
            counters,
            room,
            drops_masks: !self.masks_overflow,
        }
    }

    fn demand(&self) -> Demand {
        let most =
            |of: fn(&Counters) -> u64| self.items.parts.counted.iter().map(of).max().unwrap_or(0);
        Demand { triangles: most(|part| part.triangles), clip_jobs: most(|part| part.clip_jobs) }
    }

    fn expect(&mut self, demand: Demand) {
        self.spec.capacities.triangles.grow_for(demand.triangles);
        self.spec.capacities.clip_jobs.grow_for(demand.clip_jobs);
    }
}

impl Items {
    fn new(
        heap: &Arc<Heap>,
        scene: &DeviceScene,
        spec: &PassSpec,
        settings: &Settings,
    ) -> Result<Self> {
        let clusters = scene.clusters();
        let groups = match clusters {
            Some(clusters) => groups_of_clusters(scene, clusters, &spec.draws),
            None => groups_of_runs(scene, &spec.draws),
        };
        let mut clusters_before = vec![0];
        for (index, group) in groups.iter().enumerate() {
            clusters_before.push(clusters_before[index] + group.cluster_count as usize);
        }
        let count = if clusters.is_some() { groups.len() } else { clusters_before[groups.len()] };
        // Parts count cameras, from the pass's first.
        let views = 0..spec.views.len() as u32 / spec.samples;
        let whole = Extent { views, items: 0..count as u32 };
        let mut parts = Parts::new(heap, whole, spec.part_limits(), spec.clears);
        if clusters.is_some() {
            parts.rounds = round_count(spec, settings, (count, clusters_before[count]));
        }
        let rounds = (parts.rounds > 1)
            .then(|| Rounds::new(heap, spec, (&scene.list, &groups), parts.rounds));
        Ok(Self {
            of_clusters: clusters.map(|clusters| clusters.serial),
            groups: Buffer::from_slice(heap, &groups)?,
            clusters_before,
            parts,
            rounds: rounds.transpose()?,
        })
    }
}

fn groups_of_clusters(scene: &DeviceScene, clusters: &Clusters, draws: &[u32]) -> Vec<Group> {
    let groups_of = |&draw: &u32| {
        let range = &clusters.ranges[scene.list.draws[draw as usize].primitive as usize];
        range.clone().step_by(GROUP_CLUSTERS as usize).map(move |first_cluster| {
            let cluster_count = (range.end - first_cluster).min(GROUP_CLUSTERS);
            Group { draw, first_cluster, cluster_count }
        })
    };
    draws.iter().flat_map(groups_of).collect()
}

fn groups_of_runs(scene: &DeviceScene, draws: &[u32]) -> Vec<Group> {
    let next = |end: &mut u32, &draw: &u32| {
        let runs = scene.list.draws[draw as usize].element_count.div_ceil(CLUSTER_TRIANGLES);
        *end += runs;
        Some(Group { draw, first_cluster: *end - runs, cluster_count: runs })
    };
    draws.iter().scan(0, next).collect()
}

fn cluster_count(before: &[usize], Extent { views, items }: &Extent) -> usize {
    views.len() * (before[items.end as usize] - before[items.start as usize])
}

impl Pyramid {
    /// Each level has a sixteenth of the cells of the one below, with lists four times as long.
    fn new(spec: &PassSpec, view_count: u32) -> Self {
        let mut pyramid = Self { levels: Zeroable::zeroed(), cells: 0, entries: 0 };
        for (level, shift) in pyramid.levels.iter_mut().zip((0..).step_by(LEVEL_SHIFT as usize)) {
            let [columns, rows] = spec.grid(CELL_SHIFT + shift);
            *level = Level {
                columns,
                view_cells: columns * rows,
                first_cell: pyramid.cells as u32,
                first_entry: pyramid.entries as u32,
                capacity: spec.capacities.list_length << shift,
            };
            let cells = (view_count * level.view_cells) as usize;
            pyramid.cells += cells;
            pyramid.entries += cells * level.capacity as usize;
            if columns.max(rows) <= MAX_LISTED_SPAN as u32 {
                break;
            }
        }
        pyramid
    }
}
