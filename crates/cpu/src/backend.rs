//! The `Backend` of this crate.

use std::sync::Arc;
use std::time::Instant;

use bytemuck::Zeroable;
use rastrum_core::{
    Backend, BackendKind, Camera, DeviceInfo, DrawList, Error, FrameStats, Image, Output, Result,
    Scene, Settings, check_frame,
};
use rayon::prelude::*;

use crate::clusters::{self, Cluster};
use crate::pass::{Pass, Sequence, Workspace};
use crate::setup::View;
use crate::stats::Cost;
use crate::{outputs, simd, tiles, visibility};

/// About how much memory set-up triangles take at once, over all views.
const BATCH_BYTES: usize = 128 << 20;

/// Renders on all the processor's cores. `RAYON_NUM_THREADS` sets their number.
#[derive(Default)]
pub struct CpuBackend {
    scene: Arc<Scene>,
    draws: DrawList,
    /// The clusters of each primitive.
    clusters: Vec<Vec<Cluster>>,
    /// One for each view that is drawn at a time.
    workspaces: Vec<Workspace>,
    /// The tiles of every view of the last frame.
    tiles: Vec<visibility::Tile>,
    last_frame: Option<(Vec<Camera>, Settings)>,
}

impl CpuBackend {
    /// A back end with an empty scene.
    pub fn new() -> Self {
        Self::default()
    }
}

fn unsupported(what: String) -> Error {
    Error::Unsupported { backend: BackendKind::Cpu, what }
}

impl Backend for CpuBackend {
    fn device(&self) -> DeviceInfo {
        let name = format!("{} threads, {}", rayon::current_num_threads(), simd::instruction_set());
        DeviceInfo::new(BackendKind::Cpu, name)
    }

    fn set_scene(&mut self, scene: Arc<Scene>) -> Result<()> {
        self.draws = DrawList::new(&scene)?;
        self.clusters = scene.primitives.par_iter().map(clusters::cut).collect();
        (self.scene, self.last_frame) = (scene, None);
        Ok(())
    }

    fn draw(&mut self, cameras: &[Camera], settings: &Settings) -> Result<FrameStats> {
        let mut stats = self.profile(cameras, settings)?;
        (stats.stages, stats.counters) = Default::default();
        Ok(stats)
    }

    fn profile(&mut self, cameras: &[Camera], settings: &Settings) -> Result<FrameStats> {
        check_frame(cameras, settings)?;
        if let Some(output) = settings.outputs.iter().find(|output| output.is_shaded()) {
            return Err(unsupported(format!("the {output} output")));
        }
        let tile_count = tiles::column_count(settings.size) * tiles::band_count(settings.size);
        self.tiles.resize(tile_count * cameras.len(), Zeroable::zeroed());
        let start = Instant::now();
        let share = cameras.len().div_ceil(rayon::current_num_threads());
        self.workspaces.resize_with(cameras.len().div_ceil(share), Workspace::default);
        let draws = &self.draws.draws;
        let sequence = &Sequence::new(0..draws.len() as u32, draws, &self.clusters);
        let batch_bytes = BATCH_BYTES / self.workspaces.len();
        let shares = cameras.par_chunks(share).zip(self.tiles.par_chunks_mut(share * tile_count));
        shares.zip(&mut self.workspaces).for_each(|((cameras, tiles), workspace)| {
            workspace.cost = Cost::default();
            for (camera, tiles) in cameras.iter().zip(tiles.chunks_mut(tile_count)) {
                let view = &View::new(camera, settings);
                Pass { sequence, view, batch_bytes }.run(workspace, tiles, visibility::draw);
            }
        });
        let mut stats = FrameStats::default();
        stats.ms = start.elapsed().as_secs_f64() * 1e3;
        let cost = self.workspaces.iter().fold(Cost::default(), |sum, each| sum.plus(each.cost));
        (stats.stages, stats.counters) = (cost.stages(stats.ms), cost.counters.named());
        stats.scratch_bytes = self.workspaces.iter().map(Workspace::bytes).sum::<usize>() as u64;
        let clusters: usize = self.clusters.iter().flatten().map(Cluster::bytes).sum();
        stats.memory_bytes = stats.scratch_bytes + (clusters + size_of_val(&*self.tiles)) as u64;
        self.last_frame = Some((cameras.to_vec(), settings.clone()));
        Ok(stats)
    }

    fn read(&mut self, output: Output, view: usize) -> Result<Image> {
        let missing = || Error::Invalid(format!("the last frame has no {output} for view {view}"));
        let (cameras, settings) = self.last_frame.as_ref().ok_or_else(missing)?;
        let camera = cameras.get(view).filter(|_| settings.outputs.contains(&output));
        let decoder = camera.ok_or_else(missing)?.depth_decoder();
        let tile_count = self.tiles.len() / cameras.len();
        let tiles = &self.tiles[view * tile_count..][..tile_count];
        let pixels = outputs::unshaded(output, tiles, settings.size, &self.draws, decoder);
        Image::new(settings.size, output.channels(), pixels.ok_or_else(missing)?)
    }
}
