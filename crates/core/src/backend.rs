//! What every back end offers.

use std::sync::Arc;

use crate::settings::named_enum;
use crate::{Camera, Error, Image, Output, Result, Sampler, Scene, Settings};

named_enum! {
    /// A way to render.
    BackendKind, "back end" {
        /// The software rasterizer on an NVIDIA GPU.
        Cuda = "cuda",
        /// The software rasterizer on the CPU.
        Cpu = "cpu",
        /// A GPU's fixed-function rasterizer.
        Wgpu = "wgpu",
    }
}

/// What a back end runs on.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// The back end.
    pub backend: BackendKind,
    /// The processor or adapter, for people to read.
    pub name: String,
}

impl DeviceInfo {
    /// Describes the device `name` of `backend`.
    #[doc(hidden)]
    pub fn new(backend: BackendKind, name: impl Into<String>) -> Self {
        Self { backend, name: name.into() }
    }
}

/// The time that one stage of a frame took.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StageTime {
    /// The stage. Names may change between releases.
    pub name: &'static str,
    /// Milliseconds, summed over all the times that it ran.
    pub ms: f64,
}

/// What a frame cost.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct FrameStats {
    /// Milliseconds on the device for all views, without upload and read-back.
    pub ms: f64,
    /// The time by stage. Only a profiled frame has it.
    pub stages: Vec<StageTime>,
    /// Named counts of work done and avoided. Only a profiled frame has them, and the names may
    /// change between releases.
    pub counters: Vec<(&'static str, u64)>,
    /// Bytes that the back end holds on its device.
    pub memory_bytes: u64,
    /// The share of `memory_bytes` that is neither scene nor image: queues and tables.
    pub scratch_bytes: u64,
    /// Device allocations made for this frame. A frame like the one before it makes none.
    pub allocations: u32,
    /// The share of `memory_bytes` that is the scene. Only CUDA gives this and those below.
    pub scene_bytes: u64,
    /// The share of `scene_bytes` that only the texture units can read.
    pub texture_unit_bytes: u64,
    /// Bytes of pinned host memory: the part of the scene that does not fit on the device, and
    /// pixels on their way out.
    pub pinned_bytes: u64,
    /// The number of batches that the views were drawn in, so as to fit.
    pub view_batches: u32,
    /// The sampler that was used in place of `Settings::sampler`, whose textures did not fit.
    pub forced_sampler: Option<Sampler>,
    /// A replaced stage that the frame had no use for.
    #[doc(hidden)]
    pub idle_stage: Option<crate::Stage>,
}

impl FrameStats {
    /// What a user should be told of this frame, on one line, if it is not quite what was asked for.
    pub fn warning(&self) -> Option<String> {
        let reason = "the textures do not fit in device memory";
        let forced =
            self.forced_sampler.map(|name| format!("{reason}, so the {name} sampler is used"));
        forced.or_else(|| {
            let stage = self.idle_stage?;
            Some(format!(
                "your {stage} stage did not run: this pipeline and these settings skip it"
            ))
        })
    }
}

/// A rasterizer that holds one scene and the last frame drawn of it.
pub trait Backend: std::any::Any + Send {
    /// What this runs on.
    fn device(&self) -> DeviceInfo;

    /// Validates `scene` and makes it the one to draw. Work that only some frames need may be
    /// left to the first such frame.
    fn set_scene(&mut self, scene: Arc<Scene>) -> Result<()>;

    /// Draws one view for each camera and waits for it. The images stay on the device.
    fn draw(&mut self, cameras: &[Camera], settings: &Settings) -> Result<FrameStats> {
        let stats = self.profile(cameras, settings)?;
        Ok(FrameStats { stages: Vec::new(), counters: Vec::new(), ..stats })
    }

    /// Like `draw`, with stage times and counters. Gathering them may slow the frame.
    fn profile(&mut self, cameras: &[Camera], settings: &Settings) -> Result<FrameStats>;

    /// Copies one of the last frame's `Settings::outputs` to the host.
    fn read(&mut self, output: Output, view: usize) -> Result<Image>;

    /// Filters a colour output of the last frame's first view down, and says how many
    /// milliseconds that took.
    fn resolve(&mut self, output: Output, resolve: &crate::Resolve) -> Result<(Image, f64)> {
        resolve.on_host(&self.read(output, 0)?)
    }

    /// The viewer's way in, if this is a software back end.
    #[doc(hidden)]
    fn inspector(&mut self) -> Option<&mut dyn crate::inspect::Inspect> {
        None
    }
}

/// The checks that every `Backend::draw` begins with.
pub fn check_frame(backend: BackendKind, cameras: &[Camera], settings: &Settings) -> Result<()> {
    settings.validate()?;
    crate::code::check_support(backend, settings)?;
    if settings.ssaa != 1 {
        return Err(Error::Invalid("a back end supersamples only inside a `Supersampler`".into()));
    }
    if cameras.is_empty() {
        return Err(Error::Invalid("a frame needs at least one camera".into()));
    }
    cameras.iter().try_for_each(Camera::validate)
}
