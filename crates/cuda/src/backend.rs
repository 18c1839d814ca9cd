//! The [`Backend`] that draws on a [`Device`].

use std::sync::Arc;

use glam::{DAffine3, Vec3};
use rastrum_core::{
    Backend, BackendKind, Camera, DeviceInfo, Error, FrameStats, Image, Output, Result, Sampler,
    Scene, Settings, check_frame,
};
use rastrum_gpu::{Device, Gpu, Heap, Launch, Lender, MemoryLimits};

use crate::debug::{check, profile};
use crate::frame::{Drawn, FrameState, Request, idle_stage};
use crate::geometry::Source;
use crate::output::Outlets;
use crate::passes::{Capacities, RaceResult, races};

/// The software rasterizer on an NVIDIA GPU.
pub struct CudaBackend {
    pub(crate) state: FrameState,
    /// The last frame, if it is whole.
    pub(crate) drawn: Option<(Vec<Camera>, Settings)>,
    pub(crate) outlets: Outlets,
    pub(crate) lender: Arc<Lender>,
}

impl CudaBackend {
    /// Opens the GPU numbered `ordinal`, from 0.
    pub fn open(ordinal: usize) -> Result<Self> {
        Self::on_device(Arc::new(Gpu::open(ordinal)?), Capacities::default())
    }

    /// Draws on `device`, with queues of the given sizes.
    pub fn on_device(device: Arc<dyn Device>, capacities: Capacities) -> Result<Self> {
        let heap = Heap::new(device);
        let state = FrameState::new(&heap, capacities)?;
        Ok(Self { state, drawn: None, outlets: Outlets::new(&heap), lender: Arc::default() })
    }

    /// Holds this back end's memory to `limits` from the next frame on.
    pub fn set_memory_limits(&mut self, limits: MemoryLimits) {
        self.state.set_limits(limits);
        self.drawn = None;
    }

    /// Finds which lane wins when several of a warp store to one address in shared memory, for
    /// stores of 8, 32 and 64 bits.
    pub fn probe_write_order(&self) -> Result<[RaceResult; 3]> {
        races(&self.state.heap)
    }

    /// Replaces a primitive's positions, and its normals if they are given.
    ///
    /// # Panics
    /// Unless the primitive exists and has as many of each as are given.
    pub fn set_vertices(
        &mut self,
        primitive: usize,
        positions: Source<Vec3>,
        normals: Option<Source<Vec3>>,
    ) -> Result<()> {
        self.drawn = None;
        let vertices = self.state.scene.vertices_to_overwrite(primitive)?;
        let device = &*self.state.heap.device;
        positions.copy_to(device, vertices.positions)?;
        normals.map_or(Ok(()), |normals| normals.copy_to(device, vertices.normals))
    }

    /// Gives a primitive that has normals the `Primitive::smooth_normals` of its present shape.
    ///
    /// # Panics
    /// Unless the primitive exists.
    pub fn recompute_normals(&mut self, primitive: usize) -> Result<()> {
        self.drawn = None;
        self.state.scene.recompute_normals(primitive)
    }

    /// Replaces the poses of the instances from `first` on.
    ///
    /// # Panics
    /// Unless they all exist.
    pub fn set_poses(&mut self, first: usize, poses: Source<DAffine3>) -> Result<()> {
        self.drawn = None;
        self.state.motion.set_poses(&self.state.scene, first, poses)
    }

    /// A copy of the scene as it now stands, if anything has moved.
    pub fn moved_scene(&self) -> Result<Option<Scene>> {
        self.state.motion.moved_scene(&self.state.scene)
    }

    pub(crate) fn draw_with<T>(
        &mut self,
        request: Request,
        run: impl Fn(&[Launch]) -> Result<T>,
    ) -> Result<Drawn<T>> {
        check_frame(BackendKind::Cuda, request.cameras, request.settings)?;
        self.drawn = None;
        let drawn = match self.state.draw(request, None, &run) {
            Err(Error::Memory { .. }) if self.outlets.release(&self.state.heap) => {
                self.state.draw(request, None, &run)
            }
            drawn => drawn,
        }?;
        self.drawn = Some((request.cameras.to_vec(), request.settings.clone()));
        Ok(drawn)
    }

    /// The place of the last frame's `view` among the keys and images. A frame in batches keeps one
    /// of them, and as drawing is exact and quicker than copying, any other is drawn again.
    pub(crate) fn resident(&mut self, view: usize) -> Result<usize> {
        let (cameras, settings) = last_frame(&self.drawn)?;
        if view >= cameras.len() {
            let count = cameras.len();
            return Err(Error::Invalid(format!("there is no view {view}: the frame has {count}")));
        }
        if !self.state.held.contains(&view) {
            let request = Request { cameras, settings, keep_tally: false };
            let device = self.state.heap.device.clone();
            self.state.draw(request, Some(view), |launches| device.run(launches))?;
        }
        Ok(view - self.state.held.start)
    }

    /// Closes the accounts of a frame that took `ms`.
    fn end_frame(&self, ms: f64) -> FrameStats {
        let FrameState { heap, keys, images, plan, .. } = &self.state;
        let mut stats = FrameStats::default();
        (stats.ms, stats.allocations) = (ms, heap.end_frame());
        let usage = heap.usage();
        stats.memory_bytes = usage.device;
        stats.scene_bytes = usage.scene;
        stats.texture_unit_bytes = usage.arrays;
        stats.scratch_bytes = usage.device - usage.scene - keys.bytes() - images.bytes();
        stats.pinned_bytes = usage.host;
        stats.view_batches = plan.batch_count() as u32;
        stats.forced_sampler = plan.forces_sampler.then_some(Sampler::Exact);
        stats
    }
}

pub(crate) fn last_frame(
    drawn: &Option<(Vec<Camera>, Settings)>,
) -> Result<&(Vec<Camera>, Settings)> {
    drawn.as_ref().ok_or_else(|| Error::Invalid("no frame has been drawn".into()))
}

impl Backend for CudaBackend {
    fn device(&self) -> DeviceInfo {
        DeviceInfo::new(BackendKind::Cuda, self.state.heap.device.name())
    }

    fn set_scene(&mut self, scene: Arc<Scene>) -> Result<()> {
        self.state.set_scene(scene)?;
        self.drawn = None;
        Ok(())
    }

    fn draw(&mut self, cameras: &[Camera], settings: &Settings) -> Result<FrameStats> {
        if settings.experiment.check {
            self.check(cameras, settings)?;
        }
        let device = self.state.heap.device.clone();
        let request = Request { cameras, settings, keep_tally: false };
        let run = |launches: &[Launch]| Ok((device.run(launches)?, idle_stage(launches, settings)));
        let results = self.draw_with(request, run)?.results;
        let mut stats = self.end_frame(results.iter().map(|batch| batch.0).sum());
        stats.idle_stage = results.iter().find_map(|batch| batch.1);
        match stats.idle_stage.filter(|_| settings.experiment.check) {
            Some(stage) => Err(check::not_run(stage)),
            None => Ok(stats),
        }
    }

    /// Draws three times, so that neither the counters nor the stage timers slow what is timed.
    fn profile(&mut self, cameras: &[Camera], settings: &Settings) -> Result<FrameStats> {
        let device = self.state.heap.device.clone();
        let request = Request { cameras, settings, keep_tally: true };
        let tally = self.draw_with(request, |launches| device.run(launches))?.tally;
        let mut stats = self.draw(cameras, settings)?;
        stats.counters = profile::counters(&tally);
        let timed = self.draw_with(Request { keep_tally: false, ..request }, |launches| {
            Ok((launches.to_vec(), device.run_timed(launches)?))
        })?;
        let (launches, times): (Vec<_>, Vec<_>) = timed.results.into_iter().unzip();
        stats.stages = profile::stage_times(&launches.concat(), &times.concat());
        Ok(stats)
    }

    fn resolve(&mut self, output: Output, resolve: &rastrum_core::Resolve) -> Result<(Image, f64)> {
        self.resolve_on_device(output, resolve)
    }

    fn inspector(&mut self) -> Option<&mut dyn rastrum_core::inspect::Inspect> {
        Some(self)
    }

    fn read(&mut self, output: Output, view: usize) -> Result<Image> {
        let place = self.resident(view)?;
        let (_, settings) = last_frame(&self.drawn)?;
        if !settings.outputs.contains(&output) {
            return Err(Error::Invalid(format!("the frame was drawn without the {output} output")));
        }
        if self.state.images.has(output) {
            return self.state.images.read(output, place, settings.size);
        }
        self.extract(output, view, settings.size)
    }
}
