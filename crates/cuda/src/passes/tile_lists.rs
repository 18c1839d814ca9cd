//! The first three stages of the `tiled` pipeline: setup, bin and coarse. They give each tile a
//! list of triangles in draw order, for one of the fine stages to draw.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::Zeroable;
use rastrum_core::{Result, Settings, Stage, rules};
use rastrum_gpu::{Buffer, Heap};
use rastrum_kernels::layouts::*;
use rastrum_kernels::*;

use super::capacities::Room;
use super::parts::{Extent, Parts};
use super::pass::{PassSpec, Recording};
use super::sieve::{self, Sieve};
use super::thin::half_width;
use crate::geometry::DeviceScene;

/// The bin and coarse stages aim at this many times the blocks that fill the device, since their
/// blocks get uneven work.
const SORT_WAVES: u32 = 2;

/// A block of the setup stage takes one chunk until there are this many times the blocks that fill
/// the device, and then up to so many.
const SETUP_WAVES: u32 = 2;
const MAX_TASK_CHUNKS: u32 = 64;

/// The most chunks in a part, whose runs the bin stage's blocks hold in shared memory.
pub(crate) const MAX_CHUNKS: u32 = MAX_RUNS * MAX_RUNS;

/// How a view is split into parts when its queues cannot hold it.
#[derive(Clone, Copy)]
pub(crate) enum Split {
    /// Into runs of triangles. A tile then comes to the fine stage many times.
    ByTriangles,
    /// Into rows of tiles, each of which repeats the setup. A tile comes to the fine stage once for
    /// each *segment* of this many chunks.
    ByRows { segment_chunks: u32 },
}

/// One part's lists, ready for a fine stage.
pub(crate) struct Lists {
    pub params: TiledParams,
    /// The fine stage's blocks.
    pub blocks: u32,
    /// Whether these are the first triangles that its tiles get, and the last.
    pub is_first: bool,
    pub is_last: bool,
}

pub(crate) struct TileLists {
    spec: PassSpec,
    split: Split,
    chunk_count: u32,
    reach: [i32; 2],
    conservative: bool,
    /// Whether the lean setup kernel would do.
    is_plain: bool,
    parts: Parts,
    /// How many blocks of the bin and of the coarse stage to aim at.
    wanted_blocks: [u32; 2],
    bin_room: Room,
    tile_room: Room,
    /// `draws` on the host, if the pass is to be sieved once the scene has clusters.
    to_sieve: Option<Vec<ChunkedDraw>>,
    sieve: Option<Sieve>,
    draws: Buffer<ChunkedDraw>,
    triangles: Buffer<Triangle>,
    boxes: Buffer<PackedBox>,
    chunk_runs: Buffer<Run>,
    bin_entries: Buffer<u32>,
    bin_runs: Buffer<Run>,
    tile_entries: Buffer<u32>,
    tile_runs: Buffer<Run>,
}

/// What a part draws.
struct Share {
    views: u32,
    chunks: Range<u32>,
    /// Rows of pixels.
    rows: Range<u32>,
}

/// How a part is divided among blocks. Counts are over all its views.
struct Division {
    windows: u32,
    bins: u32,
    partitions: u32,
    slices: u32,
    /// Those that a warp draws, and those that have a list.
    tiles: u32,
    lists: u32,
}

impl Division {
    fn new(spec: &PassSpec, share: &Share, [bin_blocks, coarse_blocks]: [u32; 2]) -> Self {
        let (views, chunks) = (share.views, share.chunks.len() as u32);
        let [columns, rows] = spec.grid(spec.cells.bin_shift);
        let windows = views * columns.div_ceil(WINDOW_BINS) * rows.div_ceil(WINDOW_BINS);
        let bins = views * columns * rows;
        let partitions = (bin_blocks / windows).min(chunks).max(chunks.div_ceil(MAX_RUNS));
        let slices = coarse_blocks.div_ceil(bins).min(MAX_SLICES);
        let [tiles, lists] =
            [spec.cells.bin_tiles(), spec.cells.bin_lists()].map(|side| bins * side * side);
        Self { windows, bins, partitions: partitions.clamp(1, MAX_RUNS), slices, tiles, lists }
    }
}

impl TileLists {
    /// With more than one of `samples`, the views must sample pixel centres.
    pub fn new(
        heap: &Arc<Heap>,
        scene: &DeviceScene,
        spec: PassSpec,
        settings: &Settings,
        samples: u32,
        split: Split,
    ) -> Result<Self> {
        assert!(spec.capacities.part_items <= MAX_CHUNKS);
        scene.meshes.shapes()?;
        let (draws, chunk_count) = chunked_draws(scene, &spec.draws, settings);
        let reach = reach(samples, settings.conservative);
        let only_triangles = draws.iter().all(|draw| draw.corners == 3);
        let solid = draws.iter().filter(|draw| draw.corners == 3);
        let triangles: u64 =
            solid.map(|it| u64::from(scene.list.draws[it.draw as usize].element_count)).sum();
        let is_sieved = triangles > 0
            && reach == [0; 2]
            && sieve::is_wanted(settings, &spec.capacities, triangles * spec.views.len() as u64);
        let wanted = |kernel| heap.device.resident_blocks(kernel).map(|count| count * SORT_WAVES);
        Ok(Self {
            parts: parts(heap, &spec, split, chunk_count),
            split,
            chunk_count,
            reach,
            conservative: settings.conservative,
            is_plain: matches!(split, Split::ByTriangles) && reach == [0; 2] && only_triangles,
            wanted_blocks: [wanted(TILED_BIN)?, wanted(TILED_COARSE)?],
            bin_room: spec.capacities.entries,
            tile_room: spec.capacities.entries,
            spec,
            draws: Buffer::from_slice(heap, &draws)?,
            to_sieve: is_sieved.then_some(draws),
            sieve: None,
            triangles: Buffer::empty(heap),
            boxes: Buffer::empty(heap),
            chunk_runs: Buffer::empty(heap),
            bin_entries: Buffer::empty(heap),
            bin_runs: Buffer::empty(heap),
            tile_entries: Buffer::empty(heap),
            tile_runs: Buffer::empty(heap),
        })
    }

    /// Whether a tile comes to the fine stage for more than one segment.
    pub fn has_segments(&self) -> bool {
        matches!(self.split, Split::ByRows { segment_chunks } if self.chunk_count > segment_chunks)
    }

    /// Adds the three stages of each part, and lets `add_fine` add the fourth.
    pub fn record(
        &mut self,
        recording: &mut Recording,
        mut add_fine: impl FnMut(&mut Recording, Lists),
    ) -> Result<()> {
        // A user's setup stage may know only of one chunk for a block, and not of `boxes`.
        let is_replaced = recording.settings.experiment.stages.contains_key(&Stage::Setup);
        if self.to_sieve.is_some() && self.sieve.is_none() && recording.scene.clusters().is_some() {
            // Frames without the sieve may have needed more parts.
            self.parts = parts(recording.heap, &self.spec, self.split, self.chunk_count);
        }
        self.size_buffers()?;
        self.boxes.resize(if is_replaced { 0 } else { self.triangles.len() })?;
        let [bin_columns, bin_rows] = self.spec.grid(self.spec.cells.bin_shift);
        let setup =
            if self.is_plain && !recording.is_full() { TILED_SETUP } else { TILED_SETUP_FULL };
        let parts = self.parts.begin(&mut recording.uploads)?;
        self.prepare_sieve(recording, &parts)?;
        let filling = SETUP_WAVES * recording.heap.device.resident_blocks(setup)?;
        let most_chunks = if is_replaced { 1 } else { MAX_TASK_CHUNKS };
        for (extent, part) in parts {
            let share = self.share(&extent);
            let division = Division::new(&self.spec, &share, self.wanted_blocks);
            let Share { views, chunks, rows } = share;
            let (is_first, is_last) = (chunks.start == 0, chunks.end == self.chunk_count);
            let clears = u32::from(self.spec.clears && is_first);
            let marks = match self.sieve.as_mut().zip(recording.scene.clusters()) {
                Some((sieve, clusters)) => {
                    sieve.mark(recording, clusters, (&extent.views, &chunks))?
                }
                None => Marks::zeroed(),
            };
            let task_chunks = (views * chunks.len() as u32 / filling).clamp(1, most_chunks);
            let params = TiledParams {
                frame: recording.frame,
                part: Part {
                    first_item: chunks.start,
                    item_count: chunks.len() as u32,
                    clears,
                    ..part
                },
                meshes: recording.scene.meshes.shapes()?,
                draws: self.draws.span(),
                triangles: self.triangles.span(),
                boxes: self.boxes.span(),
                chunk_runs: self.chunk_runs.span(),
                bin_entries: self.bin_entries.span(),
                bin_runs: self.bin_runs.span(),
                tile_entries: self.tile_entries.span(),
                tile_runs: self.tile_runs.span(),
                bin_columns,
                bin_rows,
                partitions: division.partitions,
                slices: division.slices,
                rows: [rows.start as i32, rows.end as i32],
                reach: self.reach,
                conservative: self.conservative.into(),
                task_chunks,
                marks,
            };
            let tasks = views as usize * chunks.len().div_ceil(task_chunks as usize);
            recording.launch_looping(setup, (8, tasks), &params)?;
            recording.launch(TILED_BIN, division.windows * division.partitions, &params);
            recording.launch(TILED_COARSE, division.bins * division.slices, &params);
            let blocks = division.tiles / (FINE_THREADS / 32);
            add_fine(recording, Lists { params, blocks, is_first, is_last });
        }
        Ok(())
    }

    /// As `Pass::fitted`.
    pub fn fitted(&mut self) -> Result<bool> {
        self.parts.fitted(&mut [
            (&mut self.spec.capacities.triangles, |counters| counters.triangles),
            (&mut self.bin_room, |counters| counters.bin_entries),
            (&mut self.tile_room, |counters| counters.tile_entries),
        ])
    }

    /// What `fitted` last found in the counters of each part.
    pub fn counted(&self) -> &[Counters] {
        &self.parts.counted
    }

    fn prepare_sieve(&mut self, recording: &Recording, parts: &[(Extent, Part)]) -> Result<()> {
        let held = self.sieve.take();
        let Some((draws, clusters)) = self.to_sieve.as_ref().zip(recording.scene.clusters()) else {
            return Ok(());
        };
        let mut sieve = match held.filter(|sieve| sieve.of_clusters == clusters.serial) {
            Some(sieve) => sieve,
            None => Sieve::new(recording, clusters, (draws, self.chunk_count))?,
        };
        let shares = parts.iter().map(|(extent, _)| self.share(extent));
        sieve.prepare(shares.map(|share| (share.views, share.chunks)))?;
        self.sieve = Some(sieve);
        Ok(())
    }

    /// The inverse of the numbering in `parts`.
    fn share(&self, Extent { views, items }: &Extent) -> Share {
        let (views, height) = (views.len() as u32, self.spec.size.height);
        let Split::ByRows { segment_chunks } = self.split else {
            return Share { views, chunks: items.clone(), rows: 0..height };
        };
        let tile_rows = self.spec.grid(TILE_SHIFT)[1];
        let (first_chunk, first_row) =
            (items.start / tile_rows * segment_chunks, items.start % tile_rows);
        let end_row = first_row + items.len() as u32;
        Share {
            views,
            chunks: first_chunk..self.chunk_count.min(first_chunk + segment_chunks),
            rows: first_row << TILE_SHIFT..height.min(end_row << TILE_SHIFT),
        }
    }

    fn size_buffers(&mut self) -> Result<()> {
        let largest = |measure: fn(Share, Division) -> usize| {
            self.parts.largest(|extent| {
                let share = self.share(extent);
                let division = Division::new(&self.spec, &share, self.wanted_blocks);
                measure(share, division)
            })
        };
        let chunk_runs = largest(|share, _| share.views as usize * share.chunks.len());
        let bin_runs = largest(|_, division| (division.bins * division.partitions) as usize);
        let tile_runs = largest(|_, division| (division.lists * division.slices) as usize);
        self.triangles.resize(self.spec.capacities.triangles.length)?;
        self.chunk_runs.resize(chunk_runs)?;
        self.bin_entries.resize(self.bin_room.length)?;
        self.bin_runs.resize(bin_runs)?;
        self.tile_entries.resize(self.tile_room.length)?;
        self.tile_runs.resize(tile_runs)
    }
}

/// The parts to start with. Their items are chunks, or else the rows of tiles of each segment.
fn parts(heap: &Arc<Heap>, spec: &PassSpec, split: Split, chunk_count: u32) -> Parts {
    let (max_views, max_chunks) = spec.part_limits();
    let (items, limits) = match split {
        Split::ByTriangles => (chunk_count, (max_views, max_chunks)),
        Split::ByRows { segment_chunks } => {
            let tile_rows = spec.grid(TILE_SHIFT)[1];
            match chunk_count.div_ceil(segment_chunks) {
                0 | 1 => (tile_rows, (max_views.min(max_chunks / chunk_count.max(1)), u32::MAX)),
                segments => (segments * tile_rows, (1, tile_rows)),
            }
        }
    };
    Parts::new(heap, Extent { views: spec.views.clone(), items: 0..items }, limits, spec.clears)
}

/// The table of `draws` for the setup kernel, and the number of their chunks.
fn chunked_draws(
    scene: &DeviceScene,
    draws: &[u32],
    settings: &Settings,
) -> (Vec<ChunkedDraw>, u32) {
    let mut chunk_count = 0;
    let chunked = |&index: &u32| {
        let (draw, first_chunk) = (&scene.list.draws[index as usize], chunk_count);
        chunk_count += draw.element_count.div_ceil(CHUNK_TRIANGLES);
        let corners = draw.topology.corners() as u32;
        ChunkedDraw {
            first_chunk,
            draw: index,
            corners,
            half_width: half_width(draw.topology, settings),
        }
    };
    (draws.iter().map(chunked).collect(), chunk_count)
}

/// `TiledParams::reach`.
fn reach(samples: u32, conservative: bool) -> [i32; 2] {
    const HALF_PIXEL: i32 = 1 << (SUBPIXEL_BITS - 1);
    if conservative {
        return [HALF_PIXEL, HALF_PIXEL - 1];
    }
    let offsets = rules::sample_positions(samples).as_flattened().iter();
    let offsets =
        offsets.map(|&sixteenths| (i32::from(sixteenths) << (SUBPIXEL_BITS - 4)) - HALF_PIXEL);
    offsets.fold([0, 0], |[before, after], offset| [before.max(-offset), after.max(offset)])
}
