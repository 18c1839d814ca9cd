//! The sieve, which comes before the setup stage of a large `tiled` pass. It goes through the
//! clusters and marks the few triangles that may cover a sample, and setup then visits only those.

use std::ops::Range;

use rastrum_core::{Effects, Result, Settings, Stage};
use rastrum_gpu::Buffer;
use rastrum_kernels::layouts::*;
use rastrum_kernels::{TILED_SIEVE, TILED_SIEVE_FULL, TILED_UNMARK};

use super::capacities::{Capacities, Clustering};
use super::pass::Recording;
use crate::geometry::Clusters;

/// With fewer triangles than this over all views, the sieve's launches cost more than it saves.
const LEAST_TRIANGLES: u64 = 1 << 19;
/// A warp takes few clusters until there are this many times the warps that fill the device.
const WAVES: u32 = 4;

/// Whether a pass of `triangles` over all its views is sieved, if the scene has clusters.
pub(crate) fn is_wanted(settings: &Settings, capacities: &Capacities, triangles: u64) -> bool {
    (triangles >= LEAST_TRIANGLES || capacities.clustering == Clustering::AtOnce)
        && !settings.conservative
        && !Effects::of(settings).moves_vertices
        && !settings.experiment.stages.contains_key(&Stage::Setup)
}

pub(super) struct Sieve {
    /// `Clusters::serial`.
    pub of_clusters: u64,
    /// One for each draw of the pass, and one for its end.
    table: Vec<SievedDraw>,
    draws: Buffer<SievedDraw>,
    marks: Buffer<ChunkMarks>,
    /// The views and draws that `marks` are of, after the launches so far.
    marked: Option<(Range<u32>, Range<usize>)>,
}

impl Sieve {
    pub fn new(
        Recording { heap, scene, .. }: &Recording,
        clusters: &Clusters,
        (draws, chunk_count): (&[ChunkedDraw], u32),
    ) -> Result<Self> {
        let mut next = SievedDraw { first_chunk: chunk_count, ..bytemuck::Zeroable::zeroed() };
        let mut table = Vec::with_capacity(draws.len() + 1);
        for &ChunkedDraw { draw, first_chunk, .. } in draws {
            let range = &clusters.ranges[scene.list.draws[draw as usize].primitive as usize];
            let (first_cluster, cluster_count) = (range.start, range.len() as u32);
            table.push(SievedDraw { draw, first_chunk, first_cluster, cluster_count, ..next });
            next.clusters_before += cluster_count;
        }
        table.push(next);
        Ok(Self {
            of_clusters: clusters.serial,
            draws: Buffer::from_slice(heap, &table)?,
            table,
            marks: Buffer::empty(heap),
            marked: None,
        })
    }

    /// Readies it for a frame whose `parts` each have a number of views and some chunks.
    pub fn prepare(&mut self, parts: impl Iterator<Item = (u32, Range<u32>)>) -> Result<()> {
        let sizes = parts.map(|(views, chunks)| {
            views as usize * self.chunks_of(&self.draws_holding(&chunks)).len()
        });
        let most = sizes.max().unwrap_or(0);
        self.marked = None;
        self.marks.resize(most)
    }

    /// Returns marks for `chunks` in `views`, and adds their launches. A cluster's triangles may be
    /// anywhere in their draw, so whole draws are marked, and the marks may serve the next part too.
    pub fn mark(
        &mut self,
        recording: &mut Recording,
        clusters: &Clusters,
        (views, chunks): (&Range<u32>, &Range<u32>),
    ) -> Result<Marks> {
        let wanted = self.draws_holding(chunks);
        let serves = |(of, draws): &(Range<u32>, Range<usize>)| {
            of == views && draws.start <= wanted.start && wanted.end <= draws.end
        };
        let held = self.marked.take().filter(serves).map(|(_, draws)| draws);
        let (is_held, draws) = (held.is_some(), held.unwrap_or(wanted));
        let (chunks, view_count) = (self.chunks_of(&draws), views.len() as u32);
        let marks = Marks {
            chunks: self.marks.slice(0, views.len() * chunks.len()),
            first_chunk: chunks.start,
            view_chunks: chunks.len() as u32,
            padding: [0; 2],
        };
        self.marked = Some((views.clone(), draws.clone()));
        let clusters_before = self.table[draws.start].clusters_before;
        let cluster_count = self.table[draws.end].clusters_before - clusters_before;
        if is_held || cluster_count == 0 {
            return Ok(marks);
        }
        let kernel = if recording.keeps_tally { TILED_SIEVE_FULL } else { TILED_SIEVE };
        let warps = SIEVE_THREADS / 32;
        let filling = WAVES * warps * recording.heap.device.resident_blocks(kernel)?;
        let task_clusters = (view_count.saturating_mul(cluster_count) / filling).clamp(1, 32);
        let params = MarkParams {
            frame: recording.frame,
            draws: self.draws.slice(draws.start, draws.len()),
            clusters: clusters.clusters.span(),
            bounds: clusters.bounds.span(),
            marks,
            first_view: views.start,
            view_count,
            clusters_before,
            cluster_count,
            task_clusters,
            padding: 0,
        };
        let blocks = marks.chunks.count().div_ceil(SIEVE_THREADS as usize);
        recording.launch_looping(TILED_UNMARK, (1, blocks), &params)?;
        let tasks = view_count * cluster_count.div_ceil(task_clusters);
        recording.launch(kernel, tasks.div_ceil(warps), &params);
        Ok(marks)
    }

    /// `chunks` must not be empty.
    fn draws_holding(&self, chunks: &Range<u32>) -> Range<usize> {
        let up_to = |end: u32| self.table.partition_point(|draw| draw.first_chunk < end);
        up_to(chunks.start + 1) - 1..up_to(chunks.end)
    }

    fn chunks_of(&self, draws: &Range<usize>) -> Range<u32> {
        self.table[draws.start].first_chunk..self.table[draws.end].first_chunk
    }
}
