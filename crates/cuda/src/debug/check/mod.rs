//! `--check`: holds a frame's stages to their contracts. See `docs/reference/stages.md`.
//!
//! The `tiled` pipeline's lists are checked on the host as each stage leaves them. What the stages
//! leave in the end must be what the other pipeline's built-in stages do.

mod lists;
mod pixels;

use std::cell::RefCell;

use rastrum_core::inspect::ids_only;
use rastrum_core::{
    Camera, Error, Experiment, Image, Output, Pipeline, Result, Sampler, Settings, Stage,
    split_supersampled,
};
use rastrum_gpu::{Device, Launch};
use rastrum_kernels::layouts::{Frame, TiledParams};
use rastrum_kernels::{Cells, Span};

use crate::frame::{Run, is_among};
use crate::output::{Chain, Job};

/// Every byte of what a stage must write is this beforehand, so that nothing stale can pass.
const UNWRITTEN: u8 = 0x7e;

/// Fails if a stage breaks its contract in any frame of `job`.
pub(crate) fn check(chain: &mut Chain, Job { cameras, settings, lens, .. }: Job) -> Result<()> {
    settings.validate()?;
    if let Some(map) = lens {
        return map.faces.iter().try_for_each(|face| {
            check(chain, Job::new(&[face.camera(&cameras[0])], &face.settings(settings)))
        });
    }
    if settings.ssaa > 1 {
        let mut halves =
            split_supersampled(settings).into_iter().filter(|it| !it.outputs.is_empty());
        return halves.try_for_each(|half| check(chain, Job::new(cameras, &half)));
    }
    // Ids come first, as a stage that shades wrong ids would fault.
    check_frame(chain, cameras, &ids_and_depth(settings))?;
    let mut rest = settings.clone();
    // A memory limit could otherwise force this on one of the two frames alone.
    rest.sampler = Sampler::Exact;
    rest.outputs.retain(|output| output.is_shaded() || output.is_count());
    if rest.outputs.is_empty() { Ok(()) } else { check_frame(chain, cameras, &rest) }
}

fn check_frame(chain: &mut Chain, cameras: &[Camera], settings: &Settings) -> Result<()> {
    let is_tiled = settings.pipeline == Pipeline::Tiled;
    let pipeline = if is_tiled { Pipeline::Hybrid } else { Pipeline::Tiled };
    let mut reference = settings.clone();
    (reference.pipeline, reference.experiment) = (pipeline, Experiment::default());
    chain.draw(Job::new(cameras, &reference))?;
    let views = 0..cameras.len();
    let expected: Vec<_> =
        views.map(|view| read_all(chain, settings, view)).collect::<Result<_>>()?;

    let (device, cells) = (chain.state.heap.device.clone(), Cells::of(&settings.experiment));
    let (is_ids, blamed) = (settings.outputs[0] == Output::Triangle, RefCell::default());
    let run = |launches: &[Launch]| {
        if is_ids {
            blank_keys(&*device, launches)?;
        }
        blamed.replace(suspects(launches, settings));
        launches.iter().try_for_each(|launch| run_checked(&*device, launch, cells))
    };
    chain.draw(Job { run: Run::By(&run), ..Job::new(cameras, settings) })?;
    for (view, expected) in expected.iter().enumerate() {
        let found = read_all(chain, settings, view)?;
        if let Some(fault) = pixels::first_difference(&settings.outputs, expected, &found) {
            return Err(broken(&blamed.take(), format_args!("in view {view}, {fault}")));
        }
    }
    Ok(())
}

fn read_all(chain: &mut Chain, settings: &Settings, view: usize) -> Result<Vec<Image>> {
    settings.outputs.iter().map(|&output| chain.read(output, view)).collect()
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

/// Marks the keys as unwritten. The first stage of either pipeline knows where they are.
fn blank_keys(device: &dyn Device, launches: &[Launch]) -> Result<()> {
    let is_first = |launch: &&Launch| matches!(launch.kernel.stage(), "setup" | "cull" | "rounds");
    let Some(launch) = launches.iter().find(is_first) else { return Ok(()) };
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
