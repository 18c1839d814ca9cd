//! One walk over some draws in one view: setup, then tiles, in batches of bounded size.
//!
//! Threads set up *jobs*, which are runs of clusters, and sort each job's triangles into bands.
//! Then a thread takes a band, sorts its triangles into tiles, and shares the tiles out. Jobs,
//! bands and tiles all keep draw order.

use std::ops::Range;
use std::time::Instant;

use rastrum_core::Draw;
use rayon::prelude::*;

use super::pyramid::DepthPyramid;
use super::setup::{DrawSetup, Triangle, View};
use crate::geometry::clusters::{Cluster, MAX_ELEMENTS};
use crate::simd::vectorized;
use crate::stats::{Cost, Counters, Stage};
use crate::tiles::{self, Origin, TILE_HEIGHT, TILE_WIDTH};

const CLUSTERS_PER_JOB: usize = 16;

/// The size of a job that neither culls nor clips.
const FULL_JOB_BYTES: usize = CLUSTERS_PER_JOB * MAX_ELEMENTS * size_of::<Triangle>();

/// Jobs set up between two looks at a batch's size.
const MAX_JOBS_PER_WAVE: usize = 128;

/// Every band visits every job of a batch, however empty.
const MAX_JOBS_PER_BATCH: usize = 8 * MAX_JOBS_PER_WAVE;

/// Some draws, in the order in which a pass takes them, with their clusters numbered throughout.
pub struct DrawOrder<'a> {
    entries: Vec<Entry<'a>>,
    /// All of the scene's.
    draws: &'a [Draw],
    cluster_count: usize,
}

struct Entry<'a> {
    first_cluster: usize,
    draw_index: u32,
    draw: &'a Draw,
    clusters: &'a [Cluster],
}

impl<'a> DrawOrder<'a> {
    /// `indices` are into `draws`, and `clusters` has a list for each primitive.
    pub fn new(
        indices: impl IntoIterator<Item = u32>,
        draws: &'a [Draw],
        clusters: &'a [Vec<Cluster>],
    ) -> Self {
        let whole = |index: u32| (index, &clusters[draws[index as usize].primitive as usize][..]);
        let visible = indices.into_iter().filter(|&index| draws[index as usize].visible);
        Self::of_pieces(visible.map(whole), draws)
    }

    /// Each of `pieces` is an index into `draws`, and some of that draw's clusters.
    pub fn of_pieces(
        pieces: impl Iterator<Item = (u32, &'a [Cluster])>,
        draws: &'a [Draw],
    ) -> Self {
        let mut cluster_count = 0;
        let entries = pieces.map(|(draw_index, clusters)| {
            let draw = &draws[draw_index as usize];
            cluster_count += clusters.len();
            Entry { first_cluster: cluster_count - clusters.len(), draw_index, draw, clusters }
        });
        Self { entries: entries.collect(), draws, cluster_count }
    }

    /// As `of_pieces` takes them.
    pub fn pieces(&self) -> impl Iterator<Item = (u32, &'a [Cluster])> {
        self.entries.iter().map(|entry| (entry.draw_index, entry.clusters))
    }
}

/// The triangles of a run of clusters.
#[derive(Default)]
struct Job {
    triangles: Vec<Triangle>,
    /// For each band, the indices of the triangles that touch it.
    bands: Vec<Vec<u16>>,
}

impl Job {
    #[inline(always)]
    fn set_up(&mut self, binner: &Binner, clusters: Range<usize>) -> Counters {
        let Binner { order, view, hiding, .. } = *binner;
        let mut counters = Counters::default();
        self.triangles.clear();
        let entries = &order.entries;
        let first = entries.partition_point(|entry| entry.first_cluster <= clusters.start) - 1;
        for entry in entries[first..].iter().take_while(|entry| entry.first_cluster < clusters.end)
        {
            let mut setup = DrawSetup::new(view, entry.draw, entry.draw_index, &mut self.triangles);
            let start = clusters.start.saturating_sub(entry.first_cluster);
            let end = entry.clusters.len().min(clusters.end - entry.first_cluster);
            for cluster in &entry.clusters[start..end] {
                setup.add(cluster, hiding, &mut counters);
            }
        }
        Counters { triangles: self.triangles.len() as u64, ..counters }
    }

    fn sort_into_bands(&mut self, band_count: usize) {
        // Clipping makes at most six triangles of one.
        const { assert!(CLUSTERS_PER_JOB * MAX_ELEMENTS * 6 <= 1 << 16) };
        self.bands.resize_with(band_count, Vec::new);
        self.bands.iter_mut().for_each(Vec::clear);
        for (index, triangle) in self.triangles.iter().enumerate() {
            let [first, last] = triangle.pixels.y.map(|y| usize::from(y) / TILE_HEIGHT);
            self.bands[first..last + 1].iter_mut().for_each(|band| band.push(index as u16));
        }
    }

    fn bytes(&self, count: fn(usize, usize) -> usize) -> usize {
        let indices: usize = self.bands.iter().map(|band| count(band.len(), band.capacity())).sum();
        count(self.triangles.len(), self.triangles.capacity()) * size_of::<Triangle>()
            + indices * size_of::<u16>()
    }
}

/// One tile's share of a batch.
pub struct TileWork<'a> {
    pub origin: Origin,
    /// The triangles whose box touches the tile, in draw order.
    pub triangles: &'a [&'a Triangle],
    /// That of all their ids.
    pub span: u32,
    /// Whether this is the tile's first share of the pass, and its last. Every tile gets both.
    pub is_first: bool,
    pub is_last: bool,
}

/// The memory that passes work in, kept from frame to frame.
#[derive(Default)]
pub struct Workspace {
    jobs: Vec<Job>,
    pub cost: Cost,
}

/// Hands the triangles of some draws to the tiles of a view.
#[derive(Clone, Copy)]
pub struct Binner<'a> {
    pub order: &'a DrawOrder<'a>,
    pub view: &'a View,
    /// A batch ends once its triangles take this much memory.
    pub batch_bytes: usize,
    /// Clusters that this hides are dropped.
    pub hiding: Option<&'a DepthPyramid>,
}

impl Binner<'_> {
    /// Calls `draw` for each of `tiles`, which are by rows, with the triangles of each batch.
    pub fn run<T: Send>(
        &self,
        workspace: &mut Workspace,
        tiles: &mut [T],
        draw: impl Fn(&mut T, TileWork) + Sync,
    ) {
        let mut clusters = 0..self.order.cluster_count;
        let draw = |tile: &mut T, work: TileWork| self.draw_by_spans(work, |run| draw(tile, run));
        loop {
            let (start, is_first) = (Instant::now(), clusters.start == 0);
            let job_count = self.set_up_batch(workspace, &mut clusters);
            workspace.cost.add_time(Stage::Setup, start);

            let start = Instant::now();
            let (jobs, is_last) = (&workspace.jobs[..job_count], clusters.is_empty());
            let bands = tiles.par_chunks_mut(tiles::column_count(self.view.size));
            workspace.cost.counters.triangle_tile_pairs +=
                (bands.zip(self.view.bands()).with_max_len(1))
                    .map(|(tiles, band)| draw_band(jobs, band, tiles, (is_first, is_last), &draw))
                    .sum::<u64>();
            workspace.cost.counters.batches += 1;
            workspace.cost.add_time(Stage::Tiles, start);
            if is_last {
                return;
            }
        }
    }

    /// Calls `draw` at least once, and for each run of triangles that are of one span.
    #[inline(always)]
    fn draw_by_spans(&self, work: TileWork, mut draw: impl FnMut(TileWork)) {
        let draws = self.order.draws;
        if work.triangles.is_empty() || draws[draws.len() - 1].span == 0 {
            return draw(work);
        }
        let span_of = |triangle: &Triangle| draws[triangle.draw as usize].span;
        let mut start = 0;
        for triangles in work.triangles.chunk_by(|a, b| span_of(a) == span_of(b)) {
            let is_first = work.is_first && start == 0;
            start += triangles.len();
            let is_last = work.is_last && start == work.triangles.len();
            draw(TileWork { triangles, span: span_of(triangles[0]), is_first, is_last, ..work });
        }
    }

    /// Takes a batch from the front of `clusters`, and returns the number of its jobs.
    fn set_up_batch(&self, workspace: &mut Workspace, clusters: &mut Range<usize>) -> usize {
        let band_count = tiles::band_count(self.view.size);
        let jobs_per_wave = (self.batch_bytes / FULL_JOB_BYTES).clamp(1, MAX_JOBS_PER_WAVE);
        let (mut job_count, mut bytes) = (0, 0);
        while clusters.start < clusters.end
            && job_count < MAX_JOBS_PER_BATCH
            && bytes <= self.batch_bytes
        {
            let wave = clusters.len().div_ceil(CLUSTERS_PER_JOB).min(jobs_per_wave);
            workspace.jobs.resize_with(workspace.jobs.len().max(job_count + wave), Job::default);
            let jobs = &mut workspace.jobs[job_count..][..wave];
            let counters = jobs.par_iter_mut().enumerate().with_max_len(1).map(|(index, job)| {
                let start = clusters.start + index * CLUSTERS_PER_JOB;
                let share = start..clusters.end.min(start + CLUSTERS_PER_JOB);
                let counters = vectorized(
                    #[inline(always)]
                    || job.set_up(self, share),
                );
                job.sort_into_bands(band_count);
                counters
            });
            let counters = counters.reduce(Counters::default, Counters::plus);
            workspace.cost.counters = workspace.cost.counters.plus(counters);
            bytes += jobs.iter().map(|job| job.bytes(|used, _| used)).sum::<usize>();
            job_count += wave;
            clusters.start = clusters.end.min(clusters.start + wave * CLUSTERS_PER_JOB);
        }
        job_count
    }
}

/// Returns the number of times that a triangle was handed to a tile.
fn draw_band<T: Send>(
    jobs: &[Job],
    band: usize,
    tiles: &mut [T],
    (is_first, is_last): (bool, bool),
    draw: &(impl Fn(&mut T, TileWork) + Sync),
) -> u64 {
    let mut lists = vec![Vec::new(); tiles.len()];
    for job in jobs {
        for &index in &job.bands[band] {
            let triangle = &job.triangles[usize::from(index)];
            let columns = triangle.columns_within(band * TILE_HEIGHT..(band + 1) * TILE_HEIGHT);
            let [first, last] = columns.map(|x| x / TILE_WIDTH);
            lists.iter_mut().take(last + 1).skip(first).for_each(|list| list.push(triangle));
        }
    }
    tiles.par_iter_mut().zip(&lists).enumerate().for_each(|(column, (tile, triangles))| {
        let origin = Origin { x: column * TILE_WIDTH, y: band * TILE_HEIGHT };
        draw(tile, TileWork { origin, triangles, span: 0, is_first, is_last });
    });
    lists.iter().map(|list| list.len() as u64).sum()
}

impl Workspace {
    /// The memory that this holds.
    pub fn bytes(&self) -> usize {
        self.jobs.iter().map(|job| job.bytes(|_, held| held)).sum()
    }
}
