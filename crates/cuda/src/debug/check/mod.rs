//! `--check`: holds a frame's stages to their contracts. See `docs/stages.md`.
//!
//! The `tiled` pipeline's lists are checked on the host as each stage leaves them. What the stages
//! leave in the end must be what the other pipeline's built-in stages do.

mod lists;
mod pixels;

use rastrum_core::inspect::ids_only;
use rastrum_core::{
    Backend, Camera, Error, Experiment, Image, Output, Pipeline, Result, Sampler, Settings, Stage,
};
use rastrum_gpu::{Device, Launch};
use rastrum_kernels::layouts::{Frame, TiledParams};
use rastrum_kernels::{Cells, Span};

use crate::CudaBackend;
use crate::frame::{Request, is_among};

/// Every byte of what a stage must write is this beforehand, so that nothing stale can pass.
const UNWRITTEN: u8 = 0x7e;

impl CudaBackend {
    /// Fails if a stage breaks its contract in this frame.
    pub(crate) fn check(&mut self, cameras: &[Camera], settings: &Settings) -> Result<()> {
        settings.validate()?;
        // Ids come first, as a stage that shades wrong ids would fault.
        self.check_frame(cameras, &ids_and_depth(settings))?;
        let mut rest = settings.clone();
        // A memory limit could otherwise force this on one of the two frames alone.
        rest.sampler = Sampler::Exact;
        rest.outputs.retain(|output| output.is_shaded() || output.is_count());
        if rest.outputs.is_empty() { Ok(()) } else { self.check_frame(cameras, &rest) }
    }

    fn check_frame(&mut self, cameras: &[Camera], settings: &Settings) -> Result<()> {
        let is_tiled = settings.pipeline == Pipeline::Tiled;
        let pipeline = if is_tiled { Pipeline::Hybrid } else { Pipeline::Tiled };
        let mut reference = settings.clone();
        (reference.pipeline, reference.experiment) = (pipeline, Experiment::default());
        self.draw(cameras, &reference)?;
        let views = 0..cameras.len();
        let expected: Vec<_> =
            views.map(|view| self.read_all(settings, view)).collect::<Result<_>>()?;

        let (device, cells) = (self.state.heap.device.clone(), Cells::of(&settings.experiment));
        let is_ids = settings.outputs[0] == Output::Triangle;
        let request = Request { cameras, settings, keep_tally: false };
        let drawn = self.draw_with(request, |launches| {
            launches
                .iter()
                .filter(|_| is_ids)
                .take(2)
                .try_for_each(|it| blank_keys(&*device, it))?;
            launches.iter().try_for_each(|launch| run_checked(&*device, launch, cells))?;
            Ok(suspects(launches, settings))
        })?;
        for (view, expected) in expected.iter().enumerate() {
            let found = self.read_all(settings, view)?;
            if let Some(fault) = pixels::first_difference(&settings.outputs, expected, &found) {
                return Err(broken(&drawn.results[0], format_args!("in view {view}, {fault}")));
            }
        }
        Ok(())
    }

    fn read_all(&mut self, settings: &Settings, view: usize) -> Result<Vec<Image>> {
        settings.outputs.iter().map(|&output| self.read(output, view)).collect()
    }
}

pub(crate) fn not_run(stage: Stage) -> Error {
    let reason = "this pipeline and these settings skip it";
    Error::Contract(format!("the {stage} stage cannot be checked: {reason}"))
}

fn ids_and_depth(settings: &Settings) -> Settings {
    let mut settings = ids_only(settings);
    settings.outputs.push(Output::RawDepth);
    settings
}

fn broken(stage: &str, fault: impl std::fmt::Display) -> Error {
    Error::Contract(format!("the {stage} stage broke its contract: {fault}"))
}

/// The stages that may be to blame for a wrong pixel once the lists have passed.
fn suspects(launches: &[Launch], settings: &Settings) -> String {
    let replaced = settings.experiment.stages.keys().filter(|&&stage| is_among(stage, launches));
    let replaced = replaced.map(|stage| stage.name());
    let (sorting, others): (Vec<_>, Vec<_>) =
        replaced.partition(|&name| name == "bin" || name == "coarse");
    let names = if others.is_empty() { sorting } else { others };
    if names.is_empty() {
        format!("{} pipeline's last", settings.pipeline)
    } else {
        names.join(" or ")
    }
}

/// Marks the keys as unwritten, if `launch` is the first stage of either pipeline.
fn blank_keys(device: &dyn Device, launch: &Launch) -> Result<()> {
    if !matches!(launch.kernel.stage(), "setup" | "cull") {
        return Ok(());
    }
    let frame: Frame = bytemuck::pod_read_unaligned(&launch.params[..size_of::<Frame>()]);
    blank(device, frame.keys)
}

fn blank<T: Copy>(device: &dyn Device, span: Span<T>) -> Result<()> {
    match span.count() * size_of::<T>() {
        0 => Ok(()),
        bytes => device.upload(span.address(), &vec![UNWRITTEN; bytes]),
    }
}

fn run_checked(device: &dyn Device, launch: &Launch, cells: Cells) -> Result<()> {
    let run = || device.run(&[Launch { starts_early: false, ..launch.clone() }]).map(drop);
    let stage = launch.kernel.stage();
    if !matches!(stage, "setup" | "bin" | "coarse") {
        return run();
    }
    let params: TiledParams = bytemuck::pod_read_unaligned(&launch.params);
    let runs = match stage {
        "setup" => params.chunk_runs,
        "bin" => params.bin_runs,
        _ => params.tile_runs,
    };
    blank(device, runs)?;
    run()?;
    lists::check(device, stage, &params, cells)?.map_err(|fault| broken(stage, fault))
}
