//! The frame: upload what is missing, record one pass for each output and view, run and time it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use glam::{DAffine3, Vec3};
use rastrum_core::OutputSource::{Color, Count, Key, Surface};
use rastrum_core::animation::Moment;
use rastrum_core::fixed_function::ignored_extensions;
use rastrum_core::{
    Backend, BackendKind, Camera, DeviceInfo, Draw, Edit, Error, FrameStats, Image, Instance,
    KeyOutput, Light, Output, Pixels, Result, Scene, Settings, StageTime, check_frame,
};

use crate::adapter;
use crate::gpu::Gpu;
use crate::pass::Pass;
use crate::pipelines::Pipelines;
use crate::readback::{read_buffer, read_channels};
use crate::resident::{ReadyCall, ResidentScene};
use crate::targets::{TargetShape, Targets};
use crate::timer::Timer;
use crate::views::Views;

/// Draws with a graphics adapter's fixed-function rasterizer, without a window.
pub struct HardwareBackend {
    gpu: Gpu,
    pipelines: Pipelines,
    timer: Option<Timer>,
    scene: Option<ResidentScene>,
    frame: Option<Frame>,
}

/// The last frame drawn.
struct Frame {
    cameras: Vec<Camera>,
    settings: Settings,
    views: Views,
    targets: Vec<Targets>,
    /// False once the scene has moved. The next frame can still take over its memory.
    is_current: bool,
}

impl HardwareBackend {
    /// Opens the adapter at `index` of [`Self::adapters`], or the first.
    pub fn open(index: Option<usize>) -> Result<Self> {
        let gpu = adapter::open(index)?;
        let (pipelines, timer) = (Pipelines::new(&gpu)?, Timer::new(&gpu)?);
        Ok(Self { gpu, pipelines, timer, scene: None, frame: None })
    }

    /// The names of this machine's adapters: discrete GPUs first and software adapters last.
    pub fn adapters() -> Result<Vec<String>> {
        adapter::names()
    }

    /// Sets how long any one wait for the device may take. Once a wait has run out, every later
    /// call fails.
    pub fn set_wait_limit(&mut self, limit: Duration) {
        self.gpu.wait_limit = limit;
    }

    /// Lets `change` move the scene, and finishes its uploads so that they cannot pile up.
    fn move_scene(&mut self, change: impl FnOnce(&mut ResidentScene, &Gpu)) -> Result<()> {
        if let Some(frame) = &mut self.frame {
            frame.is_current = false;
        }
        if let Some(scene) = &mut self.scene {
            change(scene, &self.gpu);
        }
        self.gpu.flush()
    }

    /// The milliseconds of each pass. Without timestamps, the host's clock is shared out evenly.
    fn run(
        &self,
        scene: &ResidentScene,
        frame: &Frame,
        plans: &[Vec<ReadyCall>],
    ) -> Result<Vec<f64>> {
        let mut encoder = self.gpu.encoder();
        let view_count = frame.cameras.len();
        for (stage, (targets, calls)) in frame.targets.iter().zip(plans).enumerate() {
            for view in 0..view_count {
                let timestamps =
                    self.timer.as_ref().and_then(|timer| timer.writes(stage, view, view_count));
                let mut pass = targets.begin(&mut encoder, view, &frame.settings, timestamps);
                frame.views.bind(&mut pass, view);
                scene.record(&mut pass, calls);
            }
        }
        let start = Instant::now();
        self.gpu.run(encoder)?;
        let wall_ms = start.elapsed().as_secs_f64() * 1e3;
        match &self.timer {
            Some(timer) if !plans.is_empty() => timer.read(&self.gpu, plans.len()),
            _ => Ok(vec![wall_ms / plans.len() as f64; plans.len()]),
        }
    }
}

impl Frame {
    /// Takes over whatever of the `last` frame has the right shape, and frees the rest first.
    fn new(
        gpu: &Gpu,
        pipelines: &Pipelines,
        scene: &ResidentScene,
        cameras: &[Camera],
        settings: &Settings,
        last: Option<Self>,
    ) -> Result<Self> {
        let shape = |pass| TargetShape::new(pass, &scene.scene.list, settings, cameras.len());
        let shapes: Vec<_> = Pass::all(settings).into_iter().map(shape).collect();
        let (views, mut spare) = match last.filter(|last| last.cameras.len() == cameras.len()) {
            Some(last) => (last.views, last.targets),
            None => (Views::new(gpu, &pipelines.layouts, scene, cameras.len())?, Vec::new()),
        };
        spare.retain(|targets| shapes.contains(&targets.shape));
        let reuse_or_make = |shape| match spare.iter().position(|targets| targets.shape == shape) {
            Some(index) => Ok(spare.swap_remove(index)),
            None => Targets::new(gpu, &pipelines.layouts, shape),
        };
        let targets = shapes.into_iter().map(reuse_or_make).collect::<Result<_>>()?;
        views.write(gpu, scene, cameras, settings);
        Ok(Self {
            cameras: cameras.to_vec(),
            settings: settings.clone(),
            views,
            targets,
            is_current: true,
        })
    }

    fn targets_of(&self, output: Output, view: usize) -> Result<&Targets> {
        if !self.settings.outputs.contains(&output) {
            return Err(Error::Invalid(format!("the last frame has no {output} output")));
        }
        if view >= self.cameras.len() {
            return Err(Error::Invalid(format!("the last frame has no view {view}")));
        }
        let pass = Pass::of(output, &self.settings);
        Ok(self
            .targets
            .iter()
            .find(|targets| targets.shape.pass == pass)
            .expect("an output has its pass"))
    }
}

impl Backend for HardwareBackend {
    fn device(&self) -> DeviceInfo {
        let clock = if self.timer.is_some() { "" } else { ", timed by the host's clock" };
        DeviceInfo::new(BackendKind::Wgpu, format!("{}{clock}", self.gpu.name))
    }

    fn set_scene(&mut self, scene: Arc<Scene>) -> Result<()> {
        self.scene = Some(ResidentScene::new(&self.gpu, &self.pipelines.layouts, scene)?);
        self.frame = None;
        Ok(())
    }

    fn set_vertices(
        &mut self,
        primitive: usize,
        positions: &[Vec3],
        normals: Option<&[Vec3]>,
    ) -> Result<()> {
        self.move_scene(|scene, gpu| scene.set_vertices(gpu, primitive, positions, normals))
    }

    fn set_poses(&mut self, first: usize, poses: &[DAffine3]) -> Result<()> {
        self.move_scene(|scene, gpu| scene.set_poses(gpu, first, poses))
    }

    fn set_moment(&mut self, moment: &Moment) -> Result<()> {
        self.move_scene(|scene, gpu| scene.set_moment(gpu, moment))
    }

    fn edit(&mut self, edit: Edit) -> Result<()> {
        if self.scene.is_none() {
            self.set_scene(Arc::default())?;
        }
        if let Edit::Lights(_) = edit {
            // Its views have room for as many lights as there were.
            self.frame = None;
        }
        self.move_scene(|scene, gpu| scene.edit(gpu, edit))
    }

    fn copy_placements(&self) -> Result<(Vec<Instance>, Vec<Light>)> {
        Ok(self.scene.as_ref().map(|resident| resident.scene.placements()).unwrap_or_default())
    }

    fn copy_scene(&self) -> Result<Scene> {
        Ok(self.scene.as_ref().map(|resident| resident.scene.to_scene()).unwrap_or_default())
    }

    fn profile(&mut self, cameras: &[Camera], settings: &Settings) -> Result<FrameStats> {
        check_frame(BackendKind::Wgpu, cameras, settings)?;
        let Self { gpu, pipelines, scene: Some(scene), frame, .. } = self else {
            self.set_scene(Arc::default())?;
            return self.profile(cameras, settings);
        };
        gpu.take_allocation_count();
        let frame = Frame::new(gpu, pipelines, scene, cameras, settings, frame.take())?;
        let plan = |targets: &Targets| scene.plan(gpu, pipelines, targets.shape, settings);
        let plans = frame.targets.iter().map(plan).collect::<Result<Vec<_>>>()?;
        gpu.flush()?;

        let scene = self.scene.as_ref().expect("checked above");
        let times = self.run(scene, &frame, &plans)?;
        let mut stats = FrameStats::default();
        stats.ms = times.iter().sum();
        let stage = |(targets, ms): (&Targets, f64)| StageTime::new(targets.shape.pass.name(), ms);
        stats.stages = frame.targets.iter().zip(times).map(stage).collect();
        let calls = plans.iter().map(Vec::len).sum::<usize>() * cameras.len();
        stats.counters = vec![("draw_calls", calls as u64)];
        stats.ignored_extensions = ignored_extensions(&scene.scene.original.materials, settings);
        stats.scratch_bytes = frame.views.bytes();
        let image_bytes: u64 = frame.targets.iter().map(Targets::bytes).sum();
        stats.memory_bytes = scene.bytes() + image_bytes + stats.scratch_bytes;
        stats.allocations = self.gpu.take_allocation_count();
        self.frame = Some(frame);
        Ok(stats)
    }

    fn read(&mut self, output: Output, view: usize) -> Result<Image> {
        let frame = self.frame.as_ref().filter(|frame| frame.is_current);
        let (Some(scene), Some(frame)) = (&self.scene, frame) else {
            return Err(Error::Invalid("no frame has been drawn".into()));
        };
        let targets = frame.targets_of(output, view)?;
        let ids = || read_channels::<u32>(&self.gpu, &targets.colors[view], 1);
        let depths = || read_channels::<f32>(&self.gpu, &targets.depths[view], 1);
        let owners = |owner: fn(&Draw) -> u32| -> Result<Pixels> {
            let of_id = |id| {
                if id == 0 {
                    0
                } else {
                    1 + owner(&scene.scene.list.draws[scene.scene.list.index_of(id)])
                }
            };
            Ok(Pixels::U32(ids()?.into_iter().map(of_id).collect()))
        };
        let pixels = match output.source() {
            Key(KeyOutput::Triangle) => Pixels::U32(ids()?),
            Key(KeyOutput::Instance) => owners(|draw| draw.instance)?,
            Key(KeyOutput::Material) => owners(|draw| draw.material)?,
            Key(KeyOutput::Object) => owners(|draw| draw.object_id - 1)?,
            Key(KeyOutput::Mask) => owners(|_| 0)?,
            Key(KeyOutput::RawDepth) => Pixels::F32(depths()?),
            Key(KeyOutput::Depth) => {
                let decoder = frame.cameras[view].depth_decoder();
                let distance = |raw| if raw > 0.0 { decoder.distance(raw) } else { 0.0 };
                Pixels::F32(depths()?.into_iter().map(distance).collect())
            }
            Count(_) => Pixels::U32(read_buffer(&self.gpu, &targets.counts[view].0)?),
            Color(_) | Surface(_) => {
                Pixels::F32(read_channels(&self.gpu, &targets.colors[view], output.channels())?)
            }
        };
        Image::new(frame.settings.size, output.channels(), pixels)
    }
}
