//! What every back end offers.

use std::sync::Arc;

use glam::{DAffine3, Vec3};

use crate::animation::Moment;
use crate::settings::named_enum;
use crate::{
    Camera, Edit, Error, FrameStats, Image, Instance, Light, Output, Result, Scene, Settings,
};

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

/// A rasterizer that holds one scene and the last frame drawn of it.
pub trait Backend: std::any::Any + Send {
    /// What this runs on.
    fn device(&self) -> DeviceInfo;

    /// Validates `scene` and makes it the one to draw. Work that only some frames need may be
    /// left to the first such frame.
    fn set_scene(&mut self, scene: Arc<Scene>) -> Result<()>;

    /// Replaces a primitive's positions, and its normals if they are given. Like the next three, it
    /// forgets the last frame, and may panic unless what it is given fits the scene.
    fn set_vertices(
        &mut self,
        primitive: usize,
        positions: &[Vec3],
        normals: Option<&[Vec3]>,
    ) -> Result<()>;

    /// Replaces the poses of the instances from `first` on.
    fn set_poses(&mut self, first: usize, poses: &[DAffine3]) -> Result<()>;

    /// Moves the vertices, instances and lights to a moment of the scene's animation.
    fn set_moment(&mut self, moment: &Moment) -> Result<()>;

    /// Changes what is visible, a tint, a material, a texture or the lights, and prepares only that again.
    fn edit(&mut self, edit: Edit) -> Result<()>;

    /// A copy of the scene's instances and lights as they now stand.
    fn copy_placements(&self) -> Result<(Vec<Instance>, Vec<Light>)>;

    /// A copy of the scene as it now stands.
    fn copy_scene(&self) -> Result<Scene>;

    /// Draws one view for each camera and waits for it. The images stay on the device.
    fn draw(&mut self, cameras: &[Camera], settings: &Settings) -> Result<FrameStats> {
        let stats = self.profile(cameras, settings)?;
        Ok(FrameStats { stages: Vec::new(), counters: Vec::new(), ..stats })
    }

    /// Like `draw`, with stage times and counters. Gathering them may slow the frame.
    fn profile(&mut self, cameras: &[Camera], settings: &Settings) -> Result<FrameStats>;

    /// Copies one of the last frame's `Settings::outputs` to the host.
    fn read(&mut self, output: Output, view: usize) -> Result<Image>;

    /// Whether its scene's `triangle` output takes 64 bits.
    fn has_wide_ids(&self) -> bool {
        false
    }

    /// Drops the shadow maps and all other light that frames share, so that making it can be timed.
    #[doc(hidden)]
    fn forget_light(&mut self) {}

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
