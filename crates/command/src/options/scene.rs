//! How a scene file is read.

use std::path::{Path, PathBuf};

use rastrum::{Error, LoadOptions, LoadedScene, Result};

use super::time::{Time, TimeRange};
use crate::files::has_extension;

#[derive(Clone, Debug, Default, PartialEq, clap::Args)]
#[command(next_help_heading = "Scene")]
pub struct SceneArgs {
    /// Which scene of a glTF file that has several [default: the one that it names]
    #[arg(long, value_name = "NAME|INDEX")]
    gltf_scene: Option<String>,
    /// Which of a glTF file's material variants, which `info` lists
    #[arg(long, value_name = "NAME|INDEX")]
    variant: Option<String>,
    /// The animation to pose the scene by, which `info` lists
    #[arg(long, value_name = "NAME|INDEX")]
    animation: Option<String>,
    /// The moment of the animation; render and batch also take FROM:TO:FRAMES, where TO may be end
    #[arg(long, value_name = "SECONDS", allow_hyphen_values = true)]
    time: Option<Time>,
    /// Refuse to read files outside the scene's own folder
    #[arg(long)]
    confine: bool,
}

impl SceneArgs {
    pub fn load(&self, path: &Path, textures: bool) -> Result<LoadedScene> {
        rastrum::load(path, &self.options(textures))
    }

    /// The scene file at `path`, and as far as it loads, the files that it names.
    pub fn files(&self, path: &Path) -> Vec<PathBuf> {
        self.load(path, false).map_or_else(|_| vec![path.into()], |it| named_files(path, &it))
    }

    pub fn is_posed(&self) -> bool {
        self.time.is_some() || self.animation.is_some()
    }

    pub fn time_range(&self) -> Option<TimeRange> {
        self.time?.range
    }

    /// For commands that take one moment.
    pub fn refuse_time_range(&self) -> Result<()> {
        let fault = "only render and batch play a range of times: give --time one moment";
        self.time_range().map_or(Ok(()), |_| Err(Error::Invalid(fault.into())))
    }

    pub fn options(&self, textures: bool) -> LoadOptions {
        let mut options = LoadOptions::default();
        options.textures = textures;
        options.scene = self.gltf_scene.clone();
        options.variant = self.variant.clone();
        options.animation = self.animation.clone();
        options.time = self.time.map(|time| time.from);
        options.confine = self.confine;
        options.keep_animations = self.time_range().is_some();
        options
    }
}

/// The scene file at `path` and all the files that it names, whether or not they were read.
pub fn named_files(path: &Path, loaded: &LoadedScene) -> Vec<PathBuf> {
    [&[path.into()], &loaded.files[..], &loaded.unread_files[..]].concat()
}

/// Whether the scene at `path` is seen through its own camera, unless the options place another.
pub fn is_staged(path: &Path) -> bool {
    has_extension(path, &["toml"])
}
