//! The `Backend` of this crate.

use std::sync::Arc;
use std::time::Instant;

use glam::{DAffine3, DVec3, Vec3};
use rastrum_core::animation::Moment;
use rastrum_core::inspect::{Aspect, Culling, INSPECTION, Inspect, Tiling, ids_only, map_ids};
use rastrum_core::pixel_history::PixelHistory;
use rastrum_core::rules::MAX_SPAN_IDS;
use rastrum_core::{
    Backend, BackendKind, Camera, DeviceInfo, Edit, Error, FrameStats, Image, Instance, Light,
    MovableScene, Output, Pixels, Result, Scene, Settings, Size, check_frame,
};
use rastrum_lighting::{Backdrop, Change, Extent, HostLight, HostScene, MeshBoxes};
use rayon::prelude::*;

use crate::frame::Frame;
use crate::geometry::PreparedScene;
use crate::geometry::clusters::{self, Cluster};
use crate::output::{PackedImages, TiledImages};
use crate::raster::{View, Workspace};
use crate::stats::Cost;
use crate::tiles::{TILE_HEIGHT, TILE_WIDTH};
use crate::{inspect, simd};

/// About how much memory set-up triangles take at once, over all views.
const BATCH_BYTES: usize = 128 << 20;

/// Renders on all the processor's cores. `RAYON_NUM_THREADS` sets their number.
pub struct CpuBackend {
    prepared: PreparedScene,
    light: HostLight,
    /// One for each view that is drawn at a time.
    workspaces: Vec<Workspace>,
    /// One for each view of the last frame, or for each workspace if its views are in `packed`.
    images: Vec<TiledImages>,
    packed: Option<PackedImages>,
    last_frame: Option<(Vec<Camera>, Settings)>,
    batch_bytes: usize,
    span_ids: u32,
}

impl CpuBackend {
    /// A back end with an empty scene.
    pub fn new() -> Self {
        Self::with_batch_bytes(BATCH_BYTES)
    }

    /// One that sets up about this many bytes of triangles at a time. The images are the same for
    /// any number, so tests give a small one to make a small scene take many batches.
    pub fn with_batch_bytes(batch_bytes: usize) -> Self {
        let prepared = PreparedScene::default();
        Self {
            prepared,
            light: HostLight::default(),
            workspaces: Vec::new(),
            images: Vec::new(),
            packed: None,
            last_frame: None,
            batch_bytes,
            span_ids: MAX_SPAN_IDS,
        }
    }

    /// The same, with the draws of `DrawList::in_spans_of`.
    pub fn with_span_ids(self, span_ids: u32) -> Self {
        Self { span_ids, ..self }
    }

    /// Gives the primitives that have `moved` new clusters.
    fn recut(&mut self, moved: Vec<usize>) {
        let PreparedScene { scene, clusters, .. } = &mut self.prepared;
        let cut: Vec<_> = moved.par_iter().map(|&at| clusters::cut(scene.primitive(at))).collect();
        moved.into_iter().zip(cut).for_each(|(at, cut)| clusters[at] = cut);
        self.forget(Change::Meshes);
    }

    /// Drops the last frame and the shadows, as it must when the scene changes.
    fn forget(&mut self, change: Change) {
        self.last_frame = None;
        self.light.forget_scene(change);
    }

    fn prepare_light(&mut self, settings: &Settings) -> Result<()> {
        let MovableScene { lights, auto_stops, .. } = &self.prepared.scene;
        let (own, auto_stops) = (lights.clone(), *auto_stops);
        // The light's own frames need none.
        let mut light = std::mem::take(&mut self.light);
        let prepared = light.prepare(self, (&own, auto_stops), settings);
        (self.light, self.last_frame) = (light, None);
        prepared
    }

    fn add_memory(&self, stats: &mut FrameStats) {
        let scratch: usize = self.workspaces.iter().map(Workspace::bytes).sum();
        let clusters: usize = self.prepared.clusters.iter().flatten().map(Cluster::bytes).sum();
        let images: usize = self.images.iter().map(TiledImages::bytes).sum();
        let packed = self.packed.as_ref().map_or(0, |packed| size_of_val(&*packed.words));
        stats.scratch_bytes = scratch as u64;
        stats.memory_bytes = (scratch + clusters + images + packed) as u64;
    }
}

impl Default for CpuBackend {
    fn default() -> Self {
        Self::new()
    }
}

impl Backend for CpuBackend {
    fn device(&self) -> DeviceInfo {
        let name = format!("{} threads, {}", rayon::current_num_threads(), simd::instruction_set());
        DeviceInfo::new(BackendKind::Cpu, name)
    }

    fn set_scene(&mut self, scene: Arc<Scene>) -> Result<()> {
        simd::check_limit()?;
        let scene = MovableScene::in_spans_of(scene, self.span_ids)?;
        let clusters = scene.original.primitives.par_iter().map(clusters::cut).collect();
        // Scenes often share their pictures, and comparing is quicker than filtering.
        let old = std::mem::take(&mut self.prepared);
        let shares_pictures = scene.original.textures == old.scene.original.textures;
        let mips = if shares_pictures { old.mips } else { Default::default() };
        self.prepared = PreparedScene { scene, clusters, mips };
        self.forget(Change::Meshes);
        Ok(())
    }

    fn set_vertices(
        &mut self,
        primitive: usize,
        positions: &[Vec3],
        normals: Option<&[Vec3]>,
    ) -> Result<()> {
        self.prepared.scene.set_vertices(primitive, positions, normals);
        self.recut(vec![primitive]);
        Ok(())
    }

    fn set_poses(&mut self, first: usize, poses: &[DAffine3]) -> Result<()> {
        self.prepared.scene.set_poses(first, poses);
        self.forget(Change::Instances);
        Ok(())
    }

    fn set_moment(&mut self, moment: &Moment) -> Result<()> {
        self.prepared.scene.set_moment(moment);
        self.recut(moment.deformations.iter().map(|each| each.primitive).collect());
        Ok(())
    }

    fn edit(&mut self, edit: Edit) -> Result<()> {
        self.prepared.scene.edit(edit);
        if let Edit::Texture(index, _) = edit {
            self.prepared.mips.forget(index);
        }
        if let Some(change) = Change::of(edit) {
            self.forget(change);
        }
        self.last_frame = None;
        Ok(())
    }

    fn copy_placements(&self) -> Result<(Vec<Instance>, Vec<Light>)> {
        Ok(self.prepared.scene.placements())
    }

    fn copy_scene(&self) -> Result<Scene> {
        Ok(self.prepared.scene.to_scene())
    }

    fn profile(&mut self, cameras: &[Camera], settings: &Settings) -> Result<FrameStats> {
        check_frame(BackendKind::Cpu, cameras, settings)?;
        self.prepare_light(settings)?;
        self.prepared.mips.prepare(&self.prepared.scene.original, settings);
        let start = Instant::now();
        // Each thread takes a share of the views, and helps the others once it is done.
        let share = cameras.len().div_ceil(rayon::current_num_threads());
        self.workspaces.resize_with(cameras.len().div_ceil(share), Workspace::default);
        let drawn_with = Backdrop::frame_settings(self.light.backdrop(), settings);
        let batch_bytes = self.batch_bytes / self.workspaces.len();
        let frame = Frame::new(&self.prepared, &self.light, &drawn_with, batch_bytes);
        let mut stats = FrameStats::default();
        self.workspaces.iter_mut().for_each(|workspace| workspace.cost = Cost::default());
        let is_packed = share > 1 && PackedImages::suit(settings) && !self.has_wide_ids();
        self.packed = is_packed.then(|| self.packed.take().unwrap_or_default());
        let tiled_count = if is_packed { self.workspaces.len() } else { cameras.len() };
        self.images.resize_with(tiled_count, TiledImages::default);
        for images in &mut self.images {
            stats.allocations += images.prepare(settings, frame.needs_nearest())?;
        }
        let shares = cameras.par_chunks(share).zip(&mut self.workspaces);
        if let Some(packed) = &mut self.packed {
            stats.allocations += packed.prepare(settings, cameras.len())?;
            let view_words = PackedImages::view_words(settings);
            let places =
                self.images.par_iter_mut().zip(packed.words.par_chunks_mut(share * view_words));
            shares.zip(places).try_for_each(|((cameras, workspace), (images, words))| {
                let mut views = cameras.iter().zip(words.chunks_mut(view_words));
                views.try_for_each(|(camera, words)| {
                    frame.draw_packed(camera, workspace, images, words)
                })
            })?;
        } else {
            let places = self.images.par_chunks_mut(share);
            shares.zip(places).try_for_each(|((cameras, workspace), images)| {
                let mut views = cameras.iter().zip(images);
                views.try_for_each(|(camera, images)| frame.draw(camera, workspace, images))
            })?;
        }
        stats.ms = start.elapsed().as_secs_f64() * 1e3;

        let cost = self.workspaces.iter().fold(Cost::default(), |sum, each| sum.plus(each.cost));
        (stats.stages, stats.counters) = (cost.stages(stats.ms), cost.counters.named());
        self.add_memory(&mut stats);
        self.last_frame = Some((cameras.to_vec(), settings.clone()));
        Ok(stats)
    }

    fn has_wide_ids(&self) -> bool {
        self.prepared.scene.list.is_wide()
    }

    fn forget_light(&mut self) {
        (self.light, self.last_frame) = Default::default();
    }

    fn inspector(&mut self) -> Option<&mut dyn Inspect> {
        Some(self)
    }

    fn read(&mut self, output: Output, view: usize) -> Result<Image> {
        let missing = || Error::Invalid(format!("the last frame has no {output} for view {view}"));
        let (cameras, settings) = self.last_frame.as_ref().ok_or_else(missing)?;
        let camera = cameras.get(view).filter(|_| settings.outputs.contains(&output));
        let camera = camera.ok_or_else(missing)?;
        let decoder = camera.depth_decoder();
        let pixels = match &self.packed {
            Some(packed) => Some(packed.read(settings, output, view)),
            None => {
                self.images[view].read(output, settings.size, &self.prepared.scene.list, decoder)
            }
        };
        let mut pixels = pixels.ok_or_else(missing)?;
        if let (Pixels::F32(rgba), true) = (&mut pixels, output.is_color()) {
            self.light.add_backdrop(camera, settings, output, rgba);
        }
        Image::new(settings.size, output.channels(), pixels)
    }
}

impl HostScene for CpuBackend {
    fn extent(&self, up: Option<DVec3>, boxes: &mut MeshBoxes) -> Extent {
        let scene = &self.prepared.scene;
        Extent::of(
            &scene.list.draws,
            &scene.original.materials,
            |index| scene.primitive(index),
            up,
            boxes,
        )
    }

    fn draw_into(
        &mut self,
        cameras: &[Camera],
        settings: &Settings,
        targets: Vec<&mut [u32]>,
    ) -> Result<()> {
        self.draw(cameras, settings)?;
        for (&output, target) in settings.outputs.iter().zip(targets) {
            for (view, words) in target.chunks_mut(target.len() / cameras.len()).enumerate() {
                let image = self.read(output, view)?;
                words.copy_from_slice(bytemuck::cast_slice(image.as_f32().unwrap_or_default()));
            }
        }
        Ok(())
    }
}

impl Inspect for CpuBackend {
    /// A bin is a band: a row of tiles.
    fn tiling(&self, settings: &Settings) -> Tiling {
        let tile = Size::new(TILE_WIDTH as u32, TILE_HEIGHT as u32);
        Tiling { tile, bin: Size::new(settings.size.width, tile.height) }
    }

    fn dissect(
        &mut self,
        camera: &Camera,
        settings: &Settings,
        aspect: Aspect,
    ) -> Result<Vec<u32>> {
        self.prepared.scene.list.check_narrow(INSPECTION)?;
        self.draw(&[*camera], &ids_only(settings))?;
        let ids = self.read(Output::Triangle, 0)?;
        let (ids, view) = (ids.as_u32().unwrap_or_default(), View::new(camera, settings, 1));
        Ok(match aspect {
            Aspect::TileLoad => inspect::tile_loads(&self.prepared, &view, self.batch_bytes),
            Aspect::Cluster => map_ids(ids, |id| inspect::first_id_of_cluster(&self.prepared, id)),
            Aspect::Route => map_ids(ids, |id| inspect::route(&self.prepared, &view, id) as u32),
        })
    }

    fn culling(&mut self, camera: &Camera, settings: &Settings) -> Result<Culling> {
        self.prepared.scene.list.check_narrow(INSPECTION)?;
        let settings = &ids_only(settings);
        self.draw(&[*camera], settings)?;
        let tiles = &mut self.images[0].nearest;
        Ok(inspect::culling((&self.prepared, self.batch_bytes), camera, settings, tiles))
    }

    fn history(
        &mut self,
        camera: &Camera,
        settings: &Settings,
        pixel @ [x, y]: [u32; 2],
    ) -> Result<PixelHistory> {
        self.prepared.scene.list.check_narrow(INSPECTION)?;
        let (mut settings, size) = (settings.clone(), settings.size);
        if x >= size.width || y >= size.height {
            return Err(Error::Invalid(format!("the pixel {x},{y} is outside an image of {size}")));
        }
        // A frame of one pixel prepares all that shading needs.
        (settings.outputs, settings.size, settings.ssaa) =
            (vec![Output::Color], Size::new(1, 1), 1);
        self.draw(&[*camera], &settings)?;
        settings.size = size;
        Frame::new(&self.prepared, &self.light, &settings, self.batch_bytes).history(camera, pixel)
    }

    fn color_as_srgb8(&self, output: Output) -> Option<Vec<[u8; 4]>> {
        let images = self
            .images
            .first()
            .filter(|_| self.packed.is_none() && self.light.backdrop().is_none())?;
        images.read_srgb8(output, self.last_frame.as_ref()?.1.size)
    }
}
