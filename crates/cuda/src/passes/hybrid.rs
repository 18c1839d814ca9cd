//! The `hybrid` pipeline: opaque triangles, each by the path that suits its size.

use std::sync::Arc;

use bytemuck::Zeroable;
use rastrum_core::Result;
use rastrum_gpu::{Buffer, Heap};
use rastrum_kernels::layouts::*;
use rastrum_kernels::*;

use super::parts::{Extent, Parts};
use super::pass::{Pass, PassSpec, Recording};
use crate::geometry::DeviceScene;

/// `VisibleCluster::packed` has 23 bits for a placed group.
const MAX_PLACED_GROUPS: u32 = 1 << 23;
/// Stages whose blocks get uneven work have this many times the blocks that fill the device.
const UNEVEN_WAVES: u32 = 4;

pub(crate) struct HybridPass {
    spec: PassSpec,
    parts: Parts,
    /// Whether masked fragments have outnumbered their queue, which only the full kernels survive.
    masks_overflow: bool,
    groups: Buffer<Group>,
    /// The number of clusters before each group, and after the last.
    clusters_before: Vec<usize>,
    placed_groups: Buffer<PlacedGroup>,
    visible: Buffer<VisibleCluster>,
    triangles: Buffer<Triangle>,
    masked_fragments: Buffer<MaskedFragment>,
    queue_lengths: Buffer<QueueLengths>,
    clip_jobs: Buffer<ClipJob>,
    list_lengths: Buffer<u32>,
    list_entries: Buffer<u32>,
}

/// The pyramid of lists for the views of a part.
struct Pyramid {
    levels: [Level; MAX_LEVELS as usize],
    cells: usize,
    entries: usize,
}

impl HybridPass {
    pub fn new(heap: &Arc<Heap>, scene: &DeviceScene, spec: PassSpec) -> Result<Self> {
        assert!(spec.capacities.part_items <= MAX_PLACED_GROUPS);
        let clusters = scene.clusters()?;
        let (mut groups, mut clusters_before) = (Vec::new(), vec![0]);
        for &draw in &spec.draws {
            let range = &clusters.ranges[scene.list.draws[draw as usize].primitive as usize];
            for first_cluster in range.clone().step_by(GROUP_CLUSTERS as usize) {
                let cluster_count = (range.end - first_cluster).min(GROUP_CLUSTERS);
                clusters_before.push(clusters_before[groups.len()] + cluster_count as usize);
                groups.push(Group { draw, first_cluster, cluster_count });
            }
        }
        let whole = Extent { views: spec.views.clone(), items: 0..groups.len() as u32 };
        Ok(Self {
            parts: Parts::new(heap, whole, spec.part_limits(), spec.clears),
            masks_overflow: false,
            spec,
            groups: Buffer::from_slice(heap, &groups)?,
            clusters_before,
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
        let Self { spec, parts, clusters_before, .. } = self;
        let (triangles, jobs) =
            (spec.capacities.triangles.length, spec.capacities.clip_jobs.length);
        let pyramid = Pyramid::new(spec, parts.largest(|extent| extent.views.len()) as u32);
        self.placed_groups.resize(parts.largest(Extent::size))?;
        self.visible
            .resize(parts.largest(|extent| cluster_count(clusters_before, extent)).max(1))?;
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
}

impl Pass for HybridPass {
    fn record(&mut self, recording: &mut Recording) -> Result<()> {
        let has_masks = recording.scene.has_masks;
        self.size_buffers(has_masks)?;
        let clusters = recording.scene.clusters()?;
        let [scatter, regions] = match has_masks {
            _ if recording.keeps_tally || self.masks_overflow => {
                [HYBRID_SCATTER_FULL, HYBRID_REGIONS_FULL]
            }
            true => [HYBRID_SCATTER_MASKED, HYBRID_REGIONS_MASKED],
            false => [HYBRID_SCATTER, HYBRID_REGIONS],
        };
        for (extent, part) in self.parts.begin()? {
            let pyramid = Pyramid::new(&self.spec, part.view_count);
            let params = HybridParams {
                frame: recording.frame,
                part,
                clusters: clusters.clusters.span(),
                bounds: clusters.bounds.span(),
                groups: self.groups.span(),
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
                padding: 0,
            };
            let cluster_count = cluster_count(&self.clusters_before, extent);
            let cell_count = extent.views.len() * pyramid.levels[0].view_cells as usize;
            let counting = |lean, full| if recording.keeps_tally { full } else { lean };
            // A few clusters get a block each, which spreads them over the chip.
            let filling = recording.heap.device.resident_blocks(HYBRID_CLUSTERS)? as usize;
            let cluster_blocks = cluster_count
                .div_ceil(CLUSTER_THREADS as usize / 32)
                .max(cluster_count.min(filling));
            let stages = [
                (counting(HYBRID_CULL, HYBRID_CULL_FULL), (1, usize::MAX)),
                (counting(HYBRID_CLUSTERS, HYBRID_CLUSTERS_FULL), (UNEVEN_WAVES, cluster_blocks)),
                (scatter, (1, usize::MAX)),
                (regions, (UNEVEN_WAVES, cell_count)),
            ];
            let masks = has_masks.then_some((HYBRID_MASKS, (1, usize::MAX)));
            for (kernel, blocks) in stages.into_iter().chain(masks) {
                recording.launch_looping(kernel, blocks, &params)?;
            }
        }
        Ok(())
    }

    fn fitted(&mut self) -> Result<bool> {
        let capacities = &mut self.spec.capacities;
        let fitted = self.parts.fitted(&mut [
            (&mut capacities.triangles, |counters| counters.triangles),
            (&mut capacities.clip_jobs, |counters| counters.clip_jobs),
        ])?;
        let overflowed = self.parts.counted.iter().any(|part| part.masks_overflowed != 0);
        let lost_masks = overflowed && !self.masks_overflow;
        self.masks_overflow |= overflowed;
        Ok(fitted && !lost_masks)
    }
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
