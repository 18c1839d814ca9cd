//! Tiles, clusters and routes, as the viewer shows them. The frame is run a stage at a time and
//! its queues are read in between, so these are what the kernels did and they pay nothing for it.

use std::cell::Cell;
use std::collections::HashMap;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use rastrum_core::inspect::{Aspect, Route, Tiling, ids_only, map_ids, map_pixels};
use rastrum_core::{Camera, Output, Pipeline, Primitive, Result, Settings, Size};
use rastrum_gpu::{Device, Launch};
use rastrum_kernels::layouts::*;
use rastrum_kernels::{Cells, HYBRID_SCATTER, Span, TILED_COARSE};

use crate::frame::Run;
use crate::geometry::{ClusterForm, DeviceScene};
use crate::output::{Chain, Job};

/// As `Inspect::tiling`.
pub(crate) fn tiling(settings: &Settings) -> Tiling {
    let cells = Cells::of(&settings.experiment);
    let shifts = match settings.pipeline {
        Pipeline::Tiled => [cells.list_shift, cells.bin_shift],
        _ => [CELL_SHIFT, CELL_SHIFT + LEVEL_SHIFT],
    };
    let [tile, bin] = shifts.map(|shift| Size::new(1 << shift, 1 << shift));
    Tiling { tile, bin }
}

/// As `Inspect::dissect`.
pub(crate) fn dissect(
    chain: &mut Chain,
    camera: &Camera,
    settings: &Settings,
    aspect: Aspect,
) -> Result<Vec<u32>> {
    let (device, settings) = (chain.state.heap.device.clone(), &ids_only(settings));
    let seen = Cell::new(None);
    let watch =
        |launches: &[Launch]| Seen::run(&*device, launches, settings).map(|it| seen.set(Some(it)));
    chain.draw(Job { run: Run::By(&watch), ..Job::new(&[*camera], settings) })?;
    let (seen, ids) = (seen.take().expect("a frame runs"), chain.read(Output::Triangle, 0)?);
    let ids = ids.as_u32().unwrap_or_default();
    match aspect {
        Aspect::TileLoad => Ok(seen.loads),
        Aspect::Route => {
            Ok(map_ids(ids, |id| *seen.routes.get(&id).unwrap_or(&seen.unqueued) as u32))
        }
        Aspect::Cluster => cluster_numbers(chain, ids, settings.pipeline),
    }
}

/// The `tiled` pipeline has chunks of consecutive triangles in their place.
fn cluster_numbers(chain: &mut Chain, ids: &[u32], pipeline: Pipeline) -> Result<Vec<u32>> {
    if pipeline == Pipeline::Hybrid {
        chain.state.scene.build_clusters(ClusterForm::ForViews(1))?;
    }
    let scene = &chain.state.scene;
    let cluster_of = if pipeline == Pipeline::Hybrid { numbers_by_element(scene)? } else { vec![] };
    Ok(map_ids(ids, |id| {
        let draw = &scene.list.draws[scene.list.index_of(id)];
        let element = id - draw.first_id;
        let clustered =
            cluster_of.get(draw.primitive as usize).map(|numbers| numbers[element as usize]);
        draw.first_id + clustered.unwrap_or(element / CHUNK_TRIANGLES)
    }))
}

/// `[primitive][element]`: the number of its cluster among the primitive's, if there are clusters.
pub(super) fn numbers_by_element(scene: &DeviceScene) -> Result<Vec<Vec<u32>>> {
    let Some(held) = scene.clusters() else { return Ok(Vec::new()) };
    let elements = held.read_elements()?;
    let of_primitive = |(range, primitive): (&Range<u32>, &Primitive)| {
        let mut numbers = vec![0; primitive.element_count()];
        for (number, index) in std::iter::zip(0.., range.start as usize..range.end as usize) {
            elements[index].iter().for_each(|&element| numbers[element as usize] = number);
        }
        numbers
    };
    Ok(held.ranges.iter().zip(&scene.scene.primitives).map(of_primitive).collect())
}

/// What the queues of a frame held.
struct Seen {
    size: Size,
    /// For each pixel.
    loads: Vec<u32>,
    /// By id.
    routes: HashMap<u32, Route>,
    /// The route of any other triangle.
    unqueued: Route,
}

impl Seen {
    fn run(device: &dyn Device, launches: &[Launch], settings: &Settings) -> Result<Self> {
        let (size, cells) = (settings.size, Cells::of(&settings.experiment));
        let loads = vec![0; size.pixel_count()];
        let mut seen = Self { size, loads, routes: HashMap::new(), unqueued: Route::Tiled };
        for launch in launches {
            device.run(&[Launch { starts_early: false, ..launch.clone() }])?;
            if launch.kernel.path == HYBRID_SCATTER.path {
                seen.add_hybrid(device, &bytemuck::pod_read_unaligned(&launch.params))?;
            } else if launch.kernel.path == TILED_COARSE.path {
                seen.add_tiled(device, cells, &bytemuck::pod_read_unaligned(&launch.params))?;
            }
        }
        Ok(seen)
    }

    fn add_hybrid(&mut self, device: &dyn Device, params: &HybridParams) -> Result<()> {
        let counters = download(device, params.part.counters, 1)?[0];
        let queued = download(
            device,
            params.triangles,
            counters.triangles.min((params.queue_capacity * QUEUES).into()),
        )?;
        let lengths = download(device, params.list_lengths, u64::MAX)?;
        let entries = download(device, params.list_entries, u64::MAX)?;
        self.unqueued = Route::Tiny;
        for (queue, length) in download(device, params.queue_lengths, u64::MAX)?.iter().enumerate()
        {
            let held =
                queued.iter().skip(queue).step_by(QUEUES as usize).take(length.triangles as usize);
            self.routes.extend(held.map(|triangle| (triangle.origin.id, Route::Medium)));
        }
        let levels = params.levels.iter().take_while(|level| level.capacity > 0);
        for (level, shift) in levels.zip((CELL_SHIFT..).step_by(LEVEL_SHIFT as usize)) {
            let length =
                |cell: u32| lengths[(level.first_cell + cell) as usize].min(level.capacity);
            for cell in 0..level.view_cells {
                let list = &entries[(level.first_entry + cell * level.capacity) as usize..];
                let listed =
                    list[..length(cell) as usize].iter().filter_map(|&at| queued.get(at as usize));
                self.routes.extend(listed.map(|triangle| (triangle.origin.id, Route::Tiled)));
            }
            self.add_loads(|x, y| length((y >> shift) * level.columns + (x >> shift)));
        }
        let clipped = download(device, params.clip_jobs, counters.clip_jobs)?;
        self.routes.extend(clipped.iter().map(|job| (job.origin.id, Route::Clipped)));
        Ok(())
    }

    fn add_tiled(&mut self, device: &dyn Device, cells: Cells, params: &TiledParams) -> Result<()> {
        let runs = download(device, params.tile_runs, u64::MAX)?;
        self.add_loads(|x, y| {
            let (x, y, side) = (x >> cells.list_shift, y >> cells.list_shift, cells.bin_lists());
            let (bin, tile) =
                (y / side * params.bin_columns + x / side, y % side * side + x % side);
            let run = |slice| runs[((bin * params.slices + slice) * side * side + tile) as usize];
            // The runs of a frame that overflowed are undefined, and that frame is drawn again.
            (0..params.slices).fold(0, |sum: u32, slice| sum.saturating_add(run(slice).count))
        });
        Ok(())
    }

    fn add_loads(&mut self, load: impl Fn(u32, u32) -> u32) {
        for (sum, more) in self.loads.iter_mut().zip(map_pixels(self.size, load)) {
            *sum = sum.saturating_add(more);
        }
    }
}

/// At most `most` elements from the start of `span`.
pub(crate) fn download<T: Pod>(device: &dyn Device, span: Span<T>, most: u64) -> Result<Vec<T>> {
    let mut values = vec![<T as Zeroable>::zeroed(); (span.count() as u64).min(most) as usize];
    if !values.is_empty() {
        device.download(span.address(), bytemuck::cast_slice_mut(&mut values))?;
    }
    Ok(values)
}
