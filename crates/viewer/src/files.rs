//! Files that are opened together, sorted by what they are for.

use std::path::{Path, PathBuf};

use rastrum::{CalibratedCamera, Environment, LoadOptions};
use rastrum_core::Result;
use rastrum_scene::{MODEL_EXTENSIONS, Progress};

use crate::model::{Model, file_name};

const ENVIRONMENT_EXTENSIONS: [&str; 2] = ["hdr", "exr"];
const CAMERA_EXTENSIONS: [&str; 4] = ["json", "yaml", "yml", "xml"];
/// Several such files make one model.
const COLMAP_EXTENSIONS: [&str; 2] = ["txt", "bin"];

/// The extensions of all that can be opened.
pub fn extensions() -> Vec<&'static str> {
    [
        &MODEL_EXTENSIONS[..],
        &["toml"],
        &ENVIRONMENT_EXTENSIONS,
        &CAMERA_EXTENSIONS,
        &COLMAP_EXTENSIONS,
    ]
    .concat()
}

#[derive(Debug, Default, PartialEq)]
pub struct Files {
    pub scene: Option<PathBuf>,
    environment: Option<PathBuf>,
    cameras: Option<PathBuf>,
    /// Each second file of a kind.
    left_out: Vec<PathBuf>,
}

/// What the files held.
pub struct Opened {
    pub model: Option<Model>,
    pub environment: Option<Environment>,
    pub views: Option<Vec<CalibratedCamera>>,
    /// A sentence for each thing that was given and is not used.
    pub complaints: Vec<String>,
}

impl Files {
    pub fn of_scene(path: PathBuf) -> Self {
        Self { scene: Some(path), ..Self::default() }
    }

    /// Whatever could be a buffer or a texture of a scene among them is taken to be one.
    pub fn sort(paths: &[PathBuf]) -> Self {
        let mut left_out = Vec::new();
        let mut take = |extensions: &[&str]| {
            let mut found = paths.iter().filter(|path| ends_in(path, extensions)).cloned();
            let first = found.next();
            left_out.extend(found.filter(|other| Some(other) != first.as_ref()));
            first
        };
        // A scene file names its models itself.
        let scene = take(&["toml"]).or_else(|| take(&MODEL_EXTENSIONS));
        let environment = take(if scene.is_some() { &["hdr"] } else { &ENVIRONMENT_EXTENSIONS });
        let is_colmap = |path: &&PathBuf| path.is_dir() || ends_in(path, &COLMAP_EXTENSIONS);
        let colmap = paths.iter().find(is_colmap).filter(|_| scene.is_none());
        let cameras = take(&CAMERA_EXTENSIONS).or(colmap.cloned());
        match (&scene, &environment, &cameras) {
            // The loader says what is wrong with it.
            (None, None, None) => Self { scene: paths.first().cloned(), ..Self::default() },
            _ => Self { scene, environment, cameras, left_out },
        }
    }

    /// What the window calls them, unless there are none.
    pub fn name(&self) -> Option<String> {
        Some(file_name(
            self.scene.as_ref().or(self.environment.as_ref()).or(self.cameras.as_ref())?,
        ))
    }

    /// Only a bad scene fails the whole.
    pub fn load(self, options: LoadOptions, progress: &Progress) -> Result<Opened> {
        let model = self.scene.map(|path| Model::load(&path, options, progress)).transpose()?;
        let mut complaints = Vec::new();
        if !self.left_out.is_empty() {
            let names: Vec<_> = self.left_out.iter().map(|path| file_name(path)).collect();
            complaints.push(format!(
                "Not opened: {}. The viewer takes one scene, one environment and one camera file \
                 at a time. A TOML scene can hold several models.",
                names.join(", ")
            ));
        }
        let environment = usable(self.environment.map(rastrum::load_environment), &mut complaints);
        let views = usable(self.cameras.map(rastrum::load_cameras), &mut complaints);
        Ok(Opened { model, environment, views, complaints })
    }
}

fn usable<T>(loaded: Option<Result<T>>, complaints: &mut Vec<String>) -> Option<T> {
    loaded?.map_err(|error| complaints.push(error.to_string())).ok()
}

fn ends_in(path: &Path, extensions: &[&str]) -> bool {
    let ending = path.extension().unwrap_or_default();
    extensions.iter().any(|known| ending.eq_ignore_ascii_case(known))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The scene, the environment, the cameras and then those that are left out.
    fn sorted(names: &str) -> String {
        let Files { scene, environment, cameras, left_out } =
            Files::sort(&names.split(' ').map(PathBuf::from).collect::<Vec<_>>());
        let used = [scene, environment, cameras].map(|path| path.unwrap_or("-".into()));
        used.iter().chain(&left_out).map(|path| file_name(path)).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn each_file_finds_its_use_or_is_named() {
        assert_eq!(sorted("a.bin t.exr a.GLTF b.obj a.GLTF"), "a.GLTF - - b.obj");
        assert_eq!(sorted("a.obj s.toml v.json sky.hdr"), "s.toml sky.hdr v.json");
        assert_eq!(sorted("sky.exr night.hdr"), "- sky.exr - night.hdr");
        assert_eq!(sorted("cameras.bin images.bin"), "- - cameras.bin");
        assert_eq!(sorted("photo.png"), "photo.png - -");
    }
}
