//! Options that would have no effect.
//!
//! One that asks for what the command will not do is refused. One that is for an output which this
//! run happens not to save is a warning, so that one set of options can serve several runs.

use std::fmt::Display;
use std::sync::{LazyLock, Once};

use clap::parser::ValueSource;
use clap::{ArgMatches, Args, Command, CommandFactory};
use rastrum::unstable::ignored_options;
use rastrum::{BackendKind, Error, Output, Result};

use super::{BackendChoice, DeviceArgs, LightingArgs, ShotArgs};
use crate::console;
use crate::render::{Save, drawn};

/// Beside the library's own list. Other back ends refuse `--shader` and `--stage` themselves.
const CUDA_ONLY: [&str; 8] = [
    "emulate",
    "pipeline",
    "write-order",
    "sampler",
    "tile-size",
    "bin-size",
    "small-triangle",
    "check",
];

/// The first has no effect without one of the others. The parser's own `requires` will not do, as it is
/// waived whenever a third option conflicts with the second.
const NEEDS: &[(&str, &[&str])] = &[
    ("seed", &["views", "environments", "random-lights"]),
    ("undo-applied-transform", &["cameras"]),
    ("bop-color", &["save-bop"]),
    ("filter", &["ssaa"]),
    ("all-views", &["save-ids"]),
    ("save-chart", &["sweep"]),
    ("title", &["save-chart"]),
];

/// The first has no effect beside the second.
const EXCLUDED_BY: [(&str, &str); 1] = [("scenes", "triangle-size")];

type Heeds = fn(Output, bool) -> bool;

/// Options, what they are for, and whether that is a given output in a file of 8-bit colour or not.
const FOR_OUTPUTS: [(&[&str], &str, Heeds); 6] = [
    (&["depth-scale"], "depth in a PNG", |output, is_png| output == Output::Depth && is_png),
    (&["tonemap"], "colour in a PNG, JPEG, WebP or video", |output, is_png| {
        output == Output::Color && is_png
    }),
    (&["normal-space"], "normals", |output, _| output == Output::Normal),
    (
        &["shading", "lights", "environments", "random-lights", "exposure", "wireframe"],
        "colour",
        |output, _| output.is_lit(),
    ),
    (&["background", "ssaa", "transparency"], "colour and albedo", |output, _| output.is_color()),
    (&["msaa"], "colour, albedo and counts", |output, _| output.is_color() || output.is_count()),
];

/// The options of this process's command.
static LINE: LazyLock<ArgMatches> = LazyLock::new(|| {
    let matches = crate::Cli::command().get_matches_from(crate::Invocation::current().line());
    matches.subcommand().map(|(_, own)| own.clone()).unwrap_or_default()
});

/// Fails for an option of the command line that none of `backends`, or nothing at all, would heed.
pub fn refuse(backends: &[BackendChoice]) -> Result<()> {
    let may_use = |kind: fn(BackendKind) -> bool| {
        is_swept("backend") || backends.iter().any(|it| it.0.is_none_or(kind))
    };
    let has_cuda = may_use(|kind| kind == BackendKind::Cuda);
    let fault = match cuda_options().next().filter(|_| !has_cuda) {
        Some(name) => Some(format!("--{name} is only for the cuda back end")),
        None if is_typed(&LINE, "device")
            && !may_use(|kind| !ignored_options(kind).contains(&"device")) =>
        {
            Some("--device is only for the cuda and wgpu back ends".into())
        }
        None => unpaired(|name| is_typed(&LINE, name) || is_swept(name)),
    };
    fault.map_or(Ok(()), |fault| Err(Error::Invalid(fault)))
}

/// What is amiss with the keys of a suite's test, which `matches` holds.
pub fn in_suite(matches: &ArgMatches) -> Option<String> {
    unpaired(|name| is_typed(matches, name))
}

/// For when `auto` has taken the CPU.
pub fn warn_without_cuda() {
    static WARNED: Once = Once::new();
    WARNED.call_once(|| warn(cuda_options(), "without the cuda back end"));
}

/// Names the options that none of `saves` heeds.
pub fn warn_for(saves: &[Save]) {
    // A shader may make any output depend on any option.
    if is_typed(&LINE, "shader") {
        return;
    }
    let lighting = LightingArgs::augment_args(Command::new(""));
    let lighting = || lighting.get_arguments().filter_map(|arg| arg.get_long());
    if !drawn(saves).any(|(output, _)| output.is_lit()) {
        warn(lighting(), "on what is saved: it is for colour");
    }
    // Light still shows on the ground and in the background.
    let has_backdrop =
        is_typed(&LINE, "ground") || values("background").any(|value| value == "environment");
    if values("shading").any(|value| value == "unlit") && !has_backdrop {
        let names = ["lights", "exposure", "tonemap"].into_iter().chain(lighting());
        warn(names, "with --shading unlit");
    }
    if !saves.iter().any(Save::is_jpeg) {
        warn(["jpeg-quality"].into_iter(), "on what is saved: it is for JPEG");
    }
    if saves.iter().all(|save| save.video().is_none()) {
        warn(["fps"].into_iter(), "on what is saved: it is for video");
    }
    if !saves.iter().any(Save::is_flow) {
        warn(["flow-to"].into_iter(), "on what is saved: it is for flow");
    }
    for (names, purpose, heeds) in FOR_OUTPUTS {
        if !drawn(saves).any(|(output, save)| heeds(output, save.is_srgb8())) {
            warn(names.iter().copied(), &format!("on what is saved: it is for {purpose}"));
        }
    }
}

/// For `info`, when it draws nothing.
pub fn warn_without_frame() {
    let scene = super::SceneArgs::augment_args(Command::new(""));
    let all = DeviceArgs::augment_args(ShotArgs::augment_args(Command::new("")));
    let others = all.get_arguments().filter(|arg| scene.get_arguments().all(|own| own != *arg));
    warn(others.filter_map(|arg| arg.get_long()), "without --memory");
}

fn warn(names: impl Iterator<Item = impl AsRef<str> + Display>, when: &str) {
    for name in names.filter(|name| is_typed(&LINE, name.as_ref())) {
        console::warn(format_args!("--{name} has no effect {when}"));
    }
}

/// The options that no other back end heeds.
pub fn cuda_only() -> impl Iterator<Item = String> {
    let names = CUDA_ONLY.iter().chain(ignored_options(BackendKind::Wgpu));
    names.map(|name| name.replace('_', "-"))
}

fn cuda_options() -> impl Iterator<Item = String> {
    // The other back ends sample exactly, which is all that `--sampler exact` asks.
    let is_met = |name: &str| name == "sampler" && values("sampler").all(|value| value == "exact");
    cuda_only().filter(move |name| is_typed(&LINE, name) && !is_met(name))
}

fn unpaired(is_given: impl Fn(&str) -> bool) -> Option<String> {
    let lone =
        NEEDS.iter().find(|(name, any)| is_given(name) && !any.iter().any(|it| is_given(it)));
    let excluded = EXCLUDED_BY.iter().find(|(name, other)| is_given(name) && is_given(other));
    (lone.map(|(name, any)| format!("--{name} has no effect without --{}", any.join(" or --"))))
        .or(excluded.map(|(name, other)| format!("--{name} has no effect with --{other}")))
}

fn is_typed(matches: &ArgMatches, name: &str) -> bool {
    let id = name.replace('-', "_");
    matches.ids().any(|own| *own == *id)
        && matches.value_source(&id) == Some(ValueSource::CommandLine)
}

fn is_swept(name: &str) -> bool {
    values("sweep").any(|sweep| sweep.trim_start_matches('-').split('=').next() == Some(name))
}

fn values(id: &str) -> impl Iterator<Item = &'static str> {
    LINE.try_get_raw(id).ok().flatten().into_iter().flatten().filter_map(|value| value.to_str())
}

#[test]
fn every_name_is_an_option() {
    let cli = crate::Cli::command();
    let options = || cli.get_subcommands().flat_map(Command::get_arguments);
    let needs = NEEDS.iter().flat_map(|(name, any)| any.iter().chain([name]).copied());
    let pairs = needs.chain(EXCLUDED_BY.iter().flat_map(|&(name, other)| [name, other]));
    let for_outputs = FOR_OUTPUTS.iter().flat_map(|(names, ..)| names.iter().copied());
    for name in pairs.chain(for_outputs).map(String::from).chain(cuda_only()) {
        assert!(options().any(|arg| *arg.get_id() == *name.replace('-', "_")), "{name}");
    }
}
