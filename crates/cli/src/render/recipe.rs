//! What `render` and `batch` both make of a scene file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rastrum::unstable::Normalization;
use rastrum::{
    BackendKind, CalibratedCamera, LoadedScene, Output, Result, SaveOptions, Scene, Settings,
};

use super::saves::{self, Save};
use crate::options::{DrawArgs, Shot, ShotArgs, values};

#[derive(clap::Args)]
pub struct RecipeArgs {
    /// Save the colour image: short for --save color=FILE
    #[arg(short, long, value_name = "FILE")]
    output: Vec<PathBuf>,
    #[arg(long, value_name = "NAME=PATH", help = saves::help())]
    save: Vec<Save>,
    /// What depth is multiplied by in a 16-bit PNG: 1000 turns metres into millimetres
    #[arg(long, value_name = "FACTOR", value_parser = values::finite)]
    depth_scale: Option<f64>,
    /// Centre the scene on the origin and scale its longest side to 1, before cameras are placed
    #[arg(long)]
    normalize: bool,
    #[command(flatten)]
    pub draw: DrawArgs,
}

/// The options, with the files that they name read.
#[derive(Clone)]
pub struct Recipe {
    pub saves: Vec<Save>,
    pub options: SaveOptions,
    pub settings: Settings,
    /// Those of `--cameras`.
    pub file_views: Option<Vec<CalibratedCamera>>,
    pub normalize: bool,
    pub shot: ShotArgs,
    /// The one that was named.
    pub backend: Option<BackendKind>,
}

impl Recipe {
    pub fn new(args: &RecipeArgs) -> Result<Self> {
        let colors = args.output.iter().map(|path| Save::new(Output::Color, path.clone()));
        let mut options = SaveOptions::default();
        options.depth_scale = args.depth_scale;
        let file_views = args.draw.shot.camera.file_views()?;
        let names = saves::view_names(file_views.as_deref().unwrap_or_default());
        let saves = colors.chain(args.save.iter().cloned());
        Ok(Self {
            saves: saves.map(|save| Save { names: names.clone(), ..save }).collect(),
            options,
            settings: args.draw.shot.settings(args.draw.backend.0)?,
            file_views,
            normalize: args.normalize,
            shot: args.draw.shot.clone(),
            backend: args.draw.backend.0,
        })
    }

    /// How many views each scene gets.
    pub fn view_count(&self) -> Result<usize> {
        self.shot.camera.view_count(self.file_views.as_deref(), self.settings.size)
    }

    pub fn load(&self, path: &Path) -> Result<LoadedScene> {
        self.shot.scene.load(path, self.settings.materials)
    }

    /// Aims the cameras at `scene`, which came from `path`. The seed is mixed with `salt`.
    pub fn aim(&self, mut scene: Scene, path: &Path, salt: u64) -> Result<(Shot, Normalization)> {
        let mut normalization = Normalization::NONE;
        if self.normalize {
            normalization = Normalization::of(&scene);
            normalization.apply(&mut scene);
        }
        let mut args = self.shot.clone();
        args.camera.seed = args.camera.seed.map(|seed| seed ^ salt);
        let mut settings = self.settings.clone();
        args.light(&scene, self.backend, &mut settings);
        let shot = args.aim(Arc::new(scene), path, self.file_views.clone(), settings)?;
        Ok((shot, normalization))
    }
}
