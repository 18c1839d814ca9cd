//! The views of a render as a transforms.json.

use std::path::Path;

use rastrum::unstable::{FlowGoal, Normalization, Placement};
use rastrum::{DerivedOutput, Light, LightKind, Output, Result};
use serde_json::{Map, Value, json};

use super::{Aimed, Recipe, Save};
use crate::console::to_json;
use crate::files::{absolute, is_png};
use crate::options::Variation;

/// The text of a camera file in `folder`, for the images that `recipe` saves of the scene `source`.
pub fn transforms(
    recipe: &Recipe,
    Aimed { shot, normalization, seed, placements }: &Aimed,
    source: &str,
    folder: &Path,
) -> Result<String> {
    let name = |save: &Save, view| {
        let picture = absolute(&save.path(view));
        picture.strip_prefix(absolute(folder)).unwrap_or(&picture).to_string_lossy().into_owned()
    };
    let stills = || recipe.saves.iter().filter(|save| save.video().is_none());
    let saved = |output| stills().find(|save| save.is(output));
    let mut others = Vec::from_iter(stills().filter(|save| !save.is(Output::Color)));
    others.sort_by_key(|save| &save.content);
    others.dedup_by_key(|save| &save.content);
    let main = saved(Output::Color).or(stills().next()).or(recipe.saves.first());
    let frame = |view| shot.calibrated(view, main.map(|save| name(save, view)).unwrap_or_default());
    let frames: Vec<_> = (0..shot.cameras.len()).map(frame).collect();
    let standard: Map<String, Value> =
        serde_json::from_str(&rastrum::transforms_json(&frames)?).expect("it is a JSON object");

    let Normalization { scale, offset } = normalization;
    let mut root = json!({
        "source": source,
        "normalization": { "scale": scale, "offset": offset.to_array() },
    });
    if let Some(seed) = seed {
        // Many readers of JSON would round a number of 64 bits.
        root["seed"] = seed.to_string().into();
    }
    standard.into_iter().for_each(|(key, value)| root[key] = value);
    if let Some(scale) = recipe.options.depth_scale
        && saved(Output::Depth).is_some_and(|save| is_png(&save.pattern))
    {
        root["depth_scale"] = scale.into();
    }
    if let Some(goal) = recipe.flow_goal()? {
        root["flow_to"] = match goal {
            FlowGoal::Time(seconds) => seconds.into(),
            word => word.to_string().into(),
        };
    }
    for view in 0..frames.len() {
        let frame = &mut root["frames"][view];
        for save in &others {
            let stem = match save.content.derived() {
                Some(DerivedOutput::Channel(channel)) => format!("channel_{channel}"),
                _ => save.content.to_string().replace('-', "_"),
            };
            frame[format!("{stem}_file_path")] = name(save, view).into();
        }
        record(frame, recipe, placements.get(view), shot.variations.get(view));
    }
    Ok(to_json(&root) + "\n")
}

/// Notes in `frame` what its view has drawn.
fn record(
    frame: &mut Value,
    recipe: &Recipe,
    placement: Option<&Placement>,
    variation: Option<&Variation>,
) {
    let mut note = |key: &str, value: Option<Value>| value.map(|value| frame[key] = value);
    if let Some(&Placement { azimuth, elevation, distance, fov }) = placement {
        note("azimuth", Some(azimuth.into()));
        note("elevation", Some(elevation.into()));
        note("distance", Some(distance.into()));
        note("fov", fov.map(Value::from));
    }
    if let Some(Variation { time, light, .. }) = variation {
        let environment = recipe.light.environments.as_ref().zip(light.environment);
        let turn = light.environment_turn.unwrap_or(recipe.settings.environment_turn);
        note("time", time.map(Value::from));
        note("environment", environment.map(|(all, index)| all.name(index).into()));
        note("environment_turn", environment.map(|_| turn.into()));
        note("lights", light.lights.as_ref().map(|lights| lights.iter().map(describe).collect()));
    }
}

/// With the keys of a TOML scene's light.
fn describe(&Light { kind, intensity, .. }: &Light) -> Value {
    let LightKind::Directional { direction } = kind else { return Value::Null };
    let most = intensity.into_iter().fold(0.0, f32::max);
    let color = intensity.map(|channel| channel / most);
    json!({ "type": "directional", "direction": direction.to_array(), "color": color, "intensity": most })
}
