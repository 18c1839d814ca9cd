//! Someone else's renderer: a command that is given a scene and a camera, and writes a picture.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use rastrum::glam::DMat4;
use rastrum::unstable::image::write_atomically;
use rastrum::{Error, Output, Result};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::file::Test;
use super::process::Running;
use crate::console::to_json;
use crate::files::absolute;
use crate::interrupt::Interrupt;
use crate::options::Shot;
use crate::render::Save;

const IMAGE_FIELD: &str = "{image}";

pub struct Program {
    name: OsString,
    arguments: Vec<OsString>,
    time_limit: Duration,
    /// For the camera and the picture.
    folder: TempDir,
    running: Running,
}

impl Program {
    /// There is none if `words` is empty.
    pub fn new(words: &[OsString], time_limit: Duration) -> Result<Option<Self>> {
        let Some((name, arguments)) = words.split_first() else { return Ok(None) };
        if !arguments.iter().filter_map(|word| word.to_str()).any(|it| it.contains(IMAGE_FIELD)) {
            let advice = format!("put {IMAGE_FIELD} where the program takes the file to write");
            return Err(Error::Invalid(advice));
        }
        let folder = TempDir::with_prefix("rastrum-test-")
            .map_err(|cause| Error::Write { path: std::env::temp_dir(), cause })?;
        let running = Running::default();
        let (to_stop, to_remove) = (running.clone(), folder.path().to_owned());
        Interrupt::watch()?.end_after(move || {
            to_stop.stop_for_good();
            _ = std::fs::remove_dir_all(&to_remove);
        });
        Ok(Some(Self {
            name: name.clone(),
            arguments: arguments.into(),
            time_limit,
            folder,
            running,
        }))
    }

    /// The content of the file that the program makes for one view of a test's `reference`.
    pub fn draw(
        &self,
        test: &Test,
        shot: &Shot,
        view: usize,
        (output, reference): (Output, &Save),
    ) -> Result<Vec<u8>> {
        // A new folder holds no picture of an earlier run.
        let folder = TempDir::new_in(&self.folder)
            .map_err(|cause| Error::Write { path: self.folder.path().into(), cause })?;
        let ending = reference.pattern.extension().unwrap_or_default();
        let image = folder.path().join(output.name()).with_extension(ending);
        let camera = folder.path().join("camera.json");
        write_atomically(&camera, camera_json(test, shot, view, &image)?)?;
        let size = shot.optics_of(view).0;
        let fields: [(&str, PathBuf); 6] = [
            ("{scene}", absolute(&test.scene)),
            ("{camera}", camera),
            (IMAGE_FIELD, image.clone()),
            ("{output}", output.name().into()),
            ("{width}", size.width.to_string().into()),
            ("{height}", size.height.to_string().into()),
        ];
        let mut command = Command::new(&self.name);
        command.args(self.arguments.iter().map(|word| fill(word, &fields)));
        let failure = |fault: String| Error::Invalid(format!("{} {fault}", self.name.display()));
        self.running.run(command, self.time_limit).map_err(failure)?;
        if !image.is_file() {
            return Err(failure(format!("wrote no picture to {IMAGE_FIELD}")));
        }
        std::fs::read(&image).map_err(|cause| Error::Read { path: image, cause })
    }
}

/// A transforms.json of one view, with the rules' matrices and the test's keys beside it.
fn camera_json(test: &Test, shot: &Shot, view: usize, image: &Path) -> Result<String> {
    let (camera, size) = (shot.cameras[view], shot.optics_of(view).0);
    let name = image.file_name().unwrap_or_default().to_string_lossy();
    let calibrated = shot.calibrated(view, name.into());
    let mut root: Value = serde_json::from_str(&rastrum::transforms_json(&[calibrated])?)
        .expect("it is a JSON object");
    let rows = |matrix: DMat4| json!(matrix.transpose().to_cols_array_2d());
    root["view_from_world"] = rows(camera.view_from_world.into());
    root["clip_from_view"] = rows(camera.clip_from_view(size));
    (root["near"], root["far"]) = (camera.near.into(), camera.far.into());
    root["test"] = json!({"name": test.name, "view": view, "options": test.option_keys});
    Ok(to_json(&root) + "\n")
}

/// Replaces each field of `word`. What replaces one is not searched for others.
fn fill(word: &OsStr, fields: &[(&str, PathBuf)]) -> OsString {
    let Some(mut rest) = word.to_str() else { return word.into() };
    let mut filled = OsString::new();
    while let Some((start, (field, value))) = (fields.iter())
        .filter_map(|entry| Some((rest.find(entry.0)?, entry)))
        .min_by_key(|found| found.0)
    {
        filled.extend([rest[..start].as_ref(), value.as_os_str()]);
        rest = &rest[start + field.len()..];
    }
    filled.push(rest);
    filled
}

#[test]
fn a_value_stays_text() {
    let fields = [("{scene}", "{image} $(a).obj".into()), ("{image}", "b.png".into())];
    let filled = fill("{x}={scene},{image},{image}".as_ref(), &fields);
    assert_eq!(filled, "{x}={image} $(a).obj,b.png,b.png");
}
