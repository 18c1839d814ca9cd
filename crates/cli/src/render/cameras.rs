//! The views of a render as a transforms.json.

use std::path::Path;

use rastrum::unstable::Normalization;
use rastrum::{CalibratedCamera, Output, Result};
use serde_json::{Map, Value, json};

use super::{Recipe, Save};
use crate::console::to_json;
use crate::files::{is_png, whole};
use crate::options::Shot;

/// The text of a camera file in `folder`, for the images that `recipe` saves of the scene `source`.
pub fn transforms(
    recipe: &Recipe,
    (shot, normalization): (&Shot, Normalization),
    source: &str,
    folder: &Path,
) -> Result<String> {
    let name = |save: &Save, view| {
        let picture = whole(&save.path(view));
        picture.strip_prefix(whole(folder)).unwrap_or(&picture).to_string_lossy().into_owned()
    };
    let saved = |output| recipe.saves.iter().find(|save| save.output == output);
    let frame = |(view, &camera)| {
        let (size, distortion) = shot.optics_of(view);
        let picture = name(saved(Output::Color).unwrap_or(&recipe.saves[0]), view);
        let mut frame = CalibratedCamera::new(picture, camera, size);
        frame.distortion = distortion;
        frame
    };
    let frames: Vec<_> = shot.cameras.iter().enumerate().map(frame).collect();
    let standard: Map<String, Value> =
        serde_json::from_str(&rastrum::transforms_json(&frames)?).expect("it is a JSON object");

    let Normalization { scale, offset } = normalization;
    let mut root = json!({
        "source": source,
        "normalization": { "scale": scale, "offset": offset.to_array() },
    });
    standard.into_iter().for_each(|(key, value)| root[key] = value);
    if let Some(scale) = recipe.options.depth_scale
        && saved(Output::Depth).is_some_and(|save| is_png(&save.pattern))
    {
        root["depth_scale"] = scale.into();
    }
    for view in 0..frames.len() {
        let frame = &mut root["frames"][view];
        for save in Output::ALL.iter().filter_map(|&output| saved(output)) {
            if save.output != Output::Color {
                let key = format!("{}_file_path", save.output.name().replace('-', "_"));
                frame[key] = name(save, view).into();
            }
        }
    }
    Ok(to_json(&root) + "\n")
}
