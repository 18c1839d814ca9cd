//! Reads the states of release 0.1, which list a folder's files but not what each of them holds.
//!
//! In place of that they have one hash, of the options as they were typed.

use std::collections::BTreeMap;
use std::path::Path;

use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Args, Command};
use rastrum::{BackendKind, CalibratedCamera, Distortion, Output, Scene, Size};
use serde_json::{Value, json};

use super::fingerprint::without_paths;
use super::state::{ImageSet, State, entry_name, read_camera_file};
use crate::options::DeviceArgs;
use crate::render::{Recipe, RecipeArgs};

/// The sets of a folder that 0.1 made with this very command, which asks for `wanted`.
pub fn sets_as_typed(old: &State, wanted: &[ImageSet], scene: &Scene) -> Vec<ImageSet> {
    // 0.1 could show the wrong one of two faces that lie back to back.
    let is_doubled = scene.primitives.iter().any(|primitive| primitive.front_only);
    let set = |wanted: &ImageSet| {
        // 0.1 had no exposure, and the one that is chosen today depends on a scene's own lights.
        let is_exposed = wanted.output == Output::Color.name() && !scene.lights.is_empty();
        let settings =
            if is_doubled || is_exposed { String::new() } else { wanted.settings.clone() };
        ImageSet { settings, empty_views: old.remarks.empty_views.clone(), ..wanted.clone() }
    };
    wanted.iter().map(set).collect()
}

/// The sets that the camera file of `folder` lists. What they were made with is not known.
pub fn sets_as_listed(folder: &Path) -> Vec<ImageSet> {
    let root = read_camera_file(folder);
    let files = |key: &str| -> Option<Vec<String>> {
        let frames = root["frames"].as_array()?.iter();
        frames.map(|frame| Some(entry_name(frame[key].as_str()?.as_ref()))).collect()
    };
    let set = |output: Output, files| ImageSet {
        output: output.name().into(),
        depth_scale: root["depth_scale"].as_f64().filter(|_| output == Output::Depth),
        files,
        ..ImageSet::default()
    };
    let keyed = Output::ALL.iter().filter_map(|&output| {
        Some(set(output, files(&format!("{}_file_path", output.name().replace('-', "_")))?))
    });
    let mut sets: Vec<ImageSet> = keyed.collect();
    // Without colour, this key repeats another.
    let color = files("file_path").filter(|files| sets.iter().all(|set| set.files != *files));
    sets.extend(color.map(|files| set(Output::Color, files)));
    sets
}

/// These count by what they lead to, so that a file may move and `auto` equals what it chose.
const INDIRECT_OPTIONS: [&str; 4] = ["backend", "cameras", "shader", "stage"];

/// The hash that 0.1 would have stored for this command line.
pub fn settings_hash(matches: &ArgMatches, recipe: &Recipe, backend: BackendKind) -> String {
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
