//! A hash of all that decides an asset's files, besides the asset.
//!
//! States outlive releases, so it is made of what a release keeps: the options as they were typed,
//! and the content of the files that they name.

use std::collections::BTreeMap;

use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Args, Command};
use rastrum::{BackendKind, CalibratedCamera, Distortion, Size};
use serde_json::{Value, json};

use crate::options::DeviceArgs;
use crate::render::{Recipe, RecipeArgs};

/// These count by what they lead to, so that a file may move and `auto` equals what it chose.
const INDIRECT_OPTIONS: [&str; 4] = ["backend", "cameras", "shader", "stage"];

pub fn of(matches: &ArgMatches, recipe: &Recipe, backend: BackendKind) -> String {
    let settings = &recipe.settings;
    let stages = settings.experiment.stages.iter();
    let parts = json!([
        backend.name(),
        typed_options(matches),
        Vec::from_iter(recipe.file_views.iter().flatten().map(view)),
        settings.shader.as_ref().map(|shader| without_paths(shader.code())),
        Vec::from_iter(stages.map(|(stage, file)| (stage.name(), without_paths(file.text())))),
    ]);
    blake3::hash(parts.to_string().as_bytes()).to_string()
}

fn typed_options(matches: &ArgMatches) -> BTreeMap<String, Vec<String>> {
    let device = DeviceArgs::augment_args(Command::new(""));
    let typed = |option: &Arg| {
        let (id, name) = (option.get_id().as_str(), option.get_long()?);
        let counts = matches.value_source(id) == Some(ValueSource::CommandLine)
            && !INDIRECT_OPTIONS.contains(&name)
            && device.get_arguments().all(|other| other.get_id() != id);
        let values = matches.get_raw(id)?.map(|value| value.to_string_lossy().into_owned());
        counts.then(|| (name.into(), values.collect()))
    };
    RecipeArgs::augment_args(Command::new("")).get_arguments().filter_map(typed).collect()
}

fn view(view: &CalibratedCamera) -> Value {
    let lens = view.camera.clip_from_view(Size::new(1, 1)).to_cols_array();
    let distortion = match view.distortion {
        Some(Distortion::RadialTangential { radial, rational, tangential }) => {
            json!([radial, rational, tangential])
        }
        Some(Distortion::Fisheye { radial }) => json!([radial]),
        other => json!(other.map(|model| format!("{model:?}"))),
    };
    let size = view.size.map(|size| [size.width, size.height]);
    json!([view.name, view.camera.view_from_world.to_cols_array(), lens, size, distortion])
}

fn without_paths(code: &str) -> Vec<&str> {
    code.lines().filter(|line| !line.starts_with("#line")).collect()
}
