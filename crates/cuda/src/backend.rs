//! The [`Backend`] that draws on a [`Device`].

use std::sync::Arc;

use bytemuck::Zeroable;
use rastrum_core::{
    Backend, BackendKind, Camera, DeviceInfo, Error, FrameStats, Image, Output, Result, Scene,
    Settings, check_frame,
};
use rastrum_kernels::layouts::Tally;

use crate::buffer::Heap;
use crate::frame::{FrameState, Request};
use crate::present::Outlets;
use crate::{Capacities, Device, Gpu, Launch, RaceResult, extract, ordered, profile};

/// The software rasterizer on an NVIDIA GPU.
pub struct CudaBackend {
    pub(crate) state: FrameState,
    /// The frame that the device holds, if it is whole.
    pub(crate) drawn: Option<(Vec<Camera>, Settings)>,
    pub(crate) outlets: Outlets,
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
        Ok(Self { state, drawn: None, outlets: Outlets::new(&heap) })
    }

    /// Holds this back end's device memory to `bytes` from now on. Queues shrink to fit, and a
    /// frame whose scene and images alone need more is an error.
    pub fn set_memory_limit(&mut self, bytes: u64) {
        self.state.set_memory_limit(bytes);
        self.drawn = None;
    }

    /// Finds which lane wins when several of a warp store to one address in shared memory, for
    /// stores of 8, 32 and 64 bits.
    pub fn probe_write_order(&self) -> Result<[RaceResult; 3]> {
        ordered::races(&self.state.heap)
    }

    pub(crate) fn draw_with<T>(
        &mut self,
        request: Request,
        run: impl Fn(&[Launch]) -> Result<T>,
    ) -> Result<T> {
        check_frame(BackendKind::Cuda, request.cameras, request.settings)?;
        self.drawn = None;
        let result = self.state.draw(request, run)?;
        self.drawn = Some((request.cameras.to_vec(), request.settings.clone()));
        Ok(result)
    }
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
        let heap = self.state.heap.clone();
        heap.take_allocation_count();
        let mut stats = FrameStats::default();
        let request = Request { cameras, settings, keep_tally: false };
        stats.ms = self.draw_with(request, |launches| heap.device.run(launches))?;
        stats.memory_bytes = heap.bytes();
        let FrameState { scene, shading, keys, images, .. } = &self.state;
        stats.scratch_bytes =
            heap.bytes() - scene.bytes() - shading.bytes() - keys.bytes() - images.bytes();
        stats.allocations = heap.take_allocation_count();
        Ok(stats)
    }

    /// Draws three times, so that neither the counters nor the stage timers slow what is timed.
    fn profile(&mut self, cameras: &[Camera], settings: &Settings) -> Result<FrameStats> {
        let device = self.state.heap.device.clone();
        let request = Request { cameras, settings, keep_tally: true };
        self.draw_with(request, |launches| device.run(launches))?;
        let mut tally = [Tally::zeroed()];
        self.state.tally.read(0, &mut tally)?;
        let mut stats = self.draw(cameras, settings)?;
        stats.counters = profile::counters(&tally[0]);
        stats.stages = self.draw_with(Request { keep_tally: false, ..request }, |launches| {
            Ok(profile::stage_times(launches, &device.run_timed(launches)?))
        })?;
        Ok(stats)
    }

    fn inspector(&mut self) -> Option<&mut dyn rastrum_core::inspect::Inspect> {
        Some(self)
    }

    fn read(&mut self, output: Output, view: usize) -> Result<Image> {
        let invalid = |fault: String| Err(Error::Invalid(fault));
        let Some((cameras, settings)) = &self.drawn else {
            return invalid("no frame has been drawn".into());
        };
        let Some(camera) = cameras.get(view) else {
            return invalid(format!("there is no view {view}: the frame has {}", cameras.len()));
        };
        if self.state.images.has(output) && settings.outputs.contains(&output) {
            return self.state.images.read(output, view, settings.size);
        }
        match extract::code_of(output).filter(|_| settings.outputs.contains(&output)) {
            Some(code) => extract::read(&self.state, code, (view, camera), settings.size),
            None => invalid(format!("the frame was drawn without the {output} output")),
        }
    }
}
