//! Supersampling: a larger frame, filtered down.

use std::sync::Arc;

use glam::{DAffine3, Vec3};

use crate::animation::Moment;
use crate::{
    Backend, Camera, DeviceInfo, FrameStats, Image, Output, Resolve, Result, Scene, Settings, Size,
    StageTime,
};

/// The two frames that make up a supersampled one: its colours at the large size, and its other
/// outputs. Either may have no outputs.
pub fn split_supersampled(settings: &Settings) -> [Settings; 2] {
    let (colors, others) = settings.outputs.iter().partition(|output| output.is_color());
    let (scale, Size { width, height }) = (settings.ssaa, settings.size);
    let large = Settings {
        size: Size::new(width * scale, height * scale),
        outputs: colors,
        point_size: settings.point_size * scale as f32,
        line_width: settings.line_width * scale as f32,
        ssaa: 1,
        ..settings.clone()
    };
    [large, Settings { outputs: others, ssaa: 1, ..settings.clone() }]
}

/// Gives a back end `Settings::ssaa`, on the host. Frames that do not ask for it pass straight through.
pub struct Supersampler<B: ?Sized = dyn Backend> {
    /// The last frame's filtered images, with their views.
    filtered: Vec<(Output, usize, Image)>,
    backend: Box<B>,
}

impl<B: Backend + ?Sized> Supersampler<B> {
    /// Wraps `backend`.
    pub fn new(backend: Box<B>) -> Self {
        Self { filtered: Vec::new(), backend }
    }

    fn frame(
        &mut self,
        cameras: &[Camera],
        settings: &Settings,
        draw: fn(&mut B, &[Camera], &Settings) -> Result<FrameStats>,
    ) -> Result<FrameStats> {
        self.filtered.clear();
        if settings.ssaa == 1 {
            return draw(&mut self.backend, cameras, settings);
        }
        settings.validate()?;
        let [large, plain] = split_supersampled(settings);
        let resolve = Resolve::new(settings.ssaa, settings.filter);
        let mut total = FrameStats::default();
        // One view at a time, so that the large images never exist together.
        for (view, camera) in cameras.iter().enumerate().filter(|_| !large.outputs.is_empty()) {
            let mut stats = draw(&mut self.backend, &[*camera], &large)?;
            for &output in &large.outputs {
                let (image, ms) = resolve.on_host(&self.backend.read(output, 0)?)?;
                self.filtered.push((output, view, image));
                stats.ms += ms;
                if !stats.stages.is_empty() {
                    stats.stages.push(StageTime::new("resolve", ms));
                }
            }
            total.add(stats);
        }
        // This runs even with no outputs, so that no large image is left to be read.
        total.add(draw(&mut self.backend, cameras, &plain)?);
        Ok(total)
    }
}

impl<B: Backend + ?Sized> Backend for Supersampler<B> {
    fn device(&self) -> DeviceInfo {
        self.backend.device()
    }

    fn set_scene(&mut self, scene: Arc<Scene>) -> Result<()> {
        self.filtered.clear();
        self.backend.set_scene(scene)
    }

    fn set_vertices(
        &mut self,
        primitive: usize,
        positions: &[Vec3],
        normals: Option<&[Vec3]>,
    ) -> Result<()> {
        self.filtered.clear();
        self.backend.set_vertices(primitive, positions, normals)
    }

    fn set_poses(&mut self, first: usize, poses: &[DAffine3]) -> Result<()> {
        self.filtered.clear();
        self.backend.set_poses(first, poses)
    }

    fn set_moment(&mut self, moment: &Moment) -> Result<()> {
        self.filtered.clear();
        self.backend.set_moment(moment)
    }

    fn edit(&mut self, edit: crate::Edit) -> Result<()> {
        self.filtered.clear();
        self.backend.edit(edit)
    }

    fn copy_placements(&self) -> Result<(Vec<crate::Instance>, Vec<crate::Light>)> {
        self.backend.copy_placements()
    }

    fn copy_scene(&self) -> Result<Scene> {
        self.backend.copy_scene()
    }

    fn draw(&mut self, cameras: &[Camera], settings: &Settings) -> Result<FrameStats> {
        self.frame(cameras, settings, B::draw)
    }

    fn profile(&mut self, cameras: &[Camera], settings: &Settings) -> Result<FrameStats> {
        self.frame(cameras, settings, B::profile)
    }

    fn has_wide_ids(&self) -> bool {
        self.backend.has_wide_ids()
    }

    fn forget_light(&mut self) {
        self.backend.forget_light();
    }

    fn inspector(&mut self) -> Option<&mut dyn crate::inspect::Inspect> {
        self.backend.inspector()
    }

    fn read(&mut self, output: Output, view: usize) -> Result<Image> {
        match self.filtered.iter().find(|held| (held.0, held.1) == (output, view)) {
            Some((.., image)) => Ok(image.clone()),
            None => self.backend.read(output, view),
        }
    }
}
