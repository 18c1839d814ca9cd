//! A scene file in place of a workload file.

use std::path::{Path, PathBuf};

use rastrum::unstable::MODEL_EXTENSIONS;
use rastrum::{Error, Output, Result, Settings, Size};

use crate::console;
use crate::files::has_extension;
use crate::options::{Shot, ShotArgs, is_staged};

/// A scene file, and the options that pose it and aim its cameras.
pub struct Model<'a> {
    pub path: &'a Path,
    pub options: ShotArgs,
}

impl Model<'_> {
    /// Whether `path` names a scene.
    pub fn is_at(path: &Path) -> bool {
        has_extension(path, &MODEL_EXTENSIONS)
            || is_staged(path)
            || path.as_os_str() == rastrum::DEMO_SCENE
    }

    pub fn name(&self) -> String {
        self.path.file_stem().unwrap_or_default().display().to_string()
    }

    /// For ids and depth, as a workload's are.
    pub fn settings(&self) -> Settings {
        let mut settings = Settings::default();
        settings.size = self.options.look.size.unwrap_or(settings.size);
        settings.up = self.options.camera.viewpoint().up;
        settings.outputs = vec![Output::Triangle, Output::RawDepth];
        settings
    }

    /// All that is read for it, or named by what is.
    pub fn files(&self) -> Vec<PathBuf> {
        [self.options.scene.files(self.path), self.options.files()].concat()
    }

    pub fn load(&self, settings: &Settings) -> Result<Shot> {
        let views = self.options.camera.file_views()?;
        let loaded = self.options.scene.load(self.path, settings.materials)?;
        loaded.warnings.iter().for_each(console::warn);
        let shot = self.options.aim(loaded.scene.into(), self.path, views, settings.clone())?;
        check_optics(&shot, settings.size)?;
        Ok(shot)
    }
}

/// All views are timed as one frame.
fn check_optics(shot: &Shot, size: Size) -> Result<()> {
    let fault = match shot.optics.iter().find(|&&optics| optics != (size, None)) {
        Some((_, Some(_))) => "a distorted view cannot be timed".into(),
        Some((own, None)) => {
            format!("a view of --cameras is {own}: give --size to time all at one")
        }
        None => return Ok(()),
    };
    Err(Error::Invalid(fault))
}
