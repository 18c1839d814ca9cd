//! The `tiled` pipeline of Laine and Karras: setup, bin, coarse and fine, all in draw order.

use std::sync::Arc;

use rastrum_core::Result;
use rastrum_kernels::layouts::*;
use rastrum_kernels::*;

use crate::buffer::{Buffer, Heap};
use crate::capacities::Room;
use crate::parts::{Extent, Parts};
use crate::pass::{Pass, PassSpec, Recording};
use crate::scene::DeviceScene;

/// The bin and coarse stages aim at this many times the blocks that fill the device, since their
/// blocks get uneven work.
const SORT_WAVES: u32 = 2;

pub(crate) struct TiledPass {
    spec: PassSpec,
    parts: Parts,
    /// How many blocks of the bin and of the coarse stage to aim at.
    wanted_blocks: [u32; 2],
    bin_room: Room,
    tile_room: Room,
    draws: Buffer<ChunkedDraw>,
    triangles: Buffer<Triangle>,
    chunk_runs: Buffer<Run>,
    bin_entries: Buffer<u32>,
    bin_runs: Buffer<Run>,
    tile_entries: Buffer<u32>,
    tile_runs: Buffer<Run>,
}

/// How a part is divided among blocks. Counts are over all its views.
struct Division {
    windows: u32,
    bins: u32,
    partitions: u32,
    slices: u32,
}

impl Division {
    fn new(spec: &PassSpec, extent: &Extent, [bin_blocks, coarse_blocks]: [u32; 2]) -> Self {
        let (views, chunks) = (extent.views.len() as u32, extent.items.len() as u32);
        let [columns, rows] = spec.grid(BIN_SHIFT);
        let windows = views * columns.div_ceil(WINDOW_BINS) * rows.div_ceil(WINDOW_BINS);
        let bins = views * columns * rows;
        let partitions = (bin_blocks / windows).min(chunks).max(chunks.div_ceil(MAX_RUNS));
        let slices = coarse_blocks.div_ceil(bins).min(MAX_SLICES);
        Self { windows, bins, partitions: partitions.clamp(1, MAX_RUNS), slices }
    }

    fn tiles(&self) -> u32 {
        self.bins * BIN_TILES * BIN_TILES
    }
}

impl TiledPass {
    pub fn new(heap: &Arc<Heap>, scene: &DeviceScene, spec: PassSpec) -> Result<Self> {
        assert!(spec.capacities.part_items <= MAX_RUNS * MAX_RUNS);
        scene.meshes()?;
        let (mut draws, mut chunk_count) = (Vec::new(), 0);
        for &draw in &spec.draws {
            draws.push(ChunkedDraw { first_chunk: chunk_count, draw });
            chunk_count += scene.list.draws[draw as usize].element_count.div_ceil(CHUNK_TRIANGLES);
        }
        let whole = Extent { views: spec.views.clone(), items: 0..chunk_count };
        let wanted = |kernel| heap.device.resident_blocks(kernel).map(|count| count * SORT_WAVES);
        Ok(Self {
            parts: Parts::new(heap, whole, spec.part_limits(), spec.clears),
            wanted_blocks: [wanted(TILED_BIN)?, wanted(TILED_COARSE)?],
            bin_room: spec.capacities.entries,
            tile_room: spec.capacities.entries,
            spec,
            draws: Buffer::from_slice(heap, &draws)?,
            triangles: Buffer::empty(heap),
            chunk_runs: Buffer::empty(heap),
            bin_entries: Buffer::empty(heap),
            bin_runs: Buffer::empty(heap),
            tile_entries: Buffer::empty(heap),
            tile_runs: Buffer::empty(heap),
        })
    }

    fn size_buffers(&mut self) -> Result<()> {
        let largest = |measure: fn(Division) -> u32| {
            let divide = |extent: &Extent| Division::new(&self.spec, extent, self.wanted_blocks);
            self.parts.largest(|extent| measure(divide(extent)) as usize)
        };
        self.triangles.resize(self.spec.capacities.triangles.length)?;
        self.chunk_runs.resize(self.parts.largest(Extent::size))?;
        self.bin_entries.resize(self.bin_room.length)?;
        self.bin_runs.resize(largest(|division| division.bins * division.partitions))?;
        self.tile_entries.resize(self.tile_room.length)?;
        self.tile_runs.resize(largest(|division| division.tiles() * division.slices))
    }
}

impl Pass for TiledPass {
    fn record(&mut self, recording: &mut Recording) -> Result<()> {
        self.size_buffers()?;
        let [bin_columns, bin_rows] = self.spec.grid(BIN_SHIFT);
        let setup = recording.variant(TILED_SETUP, TILED_SETUP_FULL);
        let fine = recording.variant(TILED_FINE, TILED_FINE_FULL);
        for (extent, part) in self.parts.begin()? {
            let division = Division::new(&self.spec, extent, self.wanted_blocks);
            let params = TiledParams {
                frame: recording.frame,
                part,
                meshes: recording.scene.meshes()?,
                draws: self.draws.span(),
                triangles: self.triangles.span(),
                chunk_runs: self.chunk_runs.span(),
                bin_entries: self.bin_entries.span(),
                bin_runs: self.bin_runs.span(),
                tile_entries: self.tile_entries.span(),
                tile_runs: self.tile_runs.span(),
                bin_columns,
                bin_rows,
                partitions: division.partitions,
                slices: division.slices,
            };
            recording.launch_looping(setup, (4, extent.size()), &params)?;
            recording.launch(TILED_BIN, division.windows * division.partitions, &params);
            recording.launch(TILED_COARSE, division.bins * division.slices, &params);
            recording.launch(fine, division.tiles() / (FINE_THREADS / 32), &params);
        }
        Ok(())
    }

    fn fitted(&mut self) -> Result<bool> {
        self.parts.fitted(&mut [
            (&mut self.spec.capacities.triangles, |counters| counters.triangles),
            (&mut self.bin_room, |counters| counters.bin_entries),
            (&mut self.tile_room, |counters| counters.tile_entries),
        ])
    }
}
