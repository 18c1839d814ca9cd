//! What `render` and `batch` both make of a scene file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rastrum::unstable::image::VideoFormat;
use rastrum::unstable::{Environments, RandomLight};
use rastrum::{
    BackendKind, CalibratedCamera, Error, LoadedScene, Output, Result, SaveOptions, Settings,
};

use super::saves::{self, Save};
use crate::options::{DrawArgs, ShotArgs, values};

/// As many as there may be cameras.
const MAX_VIEWS: u64 = 1 << 20;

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
    /// The quality of JPEG files, from 1 to 100 [default: 95]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=100))]
    jpeg_quality: Option<u8>,
    /// A video's frames a second [default: real time for a range of --time, else 24]
    #[arg(long, value_name = "RATE", value_parser = frame_rate)]
    fps: Option<f64>,
    /// Light each view by one of this folder's HDR and EXR pictures, drawn and turned at random
    #[arg(long, value_name = "DIR", conflicts_with = "environment", help_heading = "Lighting")]
    environments: Option<PathBuf>,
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
    /// Of that file.
    pub warnings: Vec<String>,
    pub fps: Option<f64>,
    pub light: RandomLight,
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
        options.jpeg_quality = args.jpeg_quality;
        let (file_views, warnings) = args.draw.shot.camera.file_views_and_warnings()?;
        let frames = args.draw.shot.scene.time_range().map(|range| range.frames);
        let environments = args.environments.as_deref().map(Environments::find).transpose()?;
        let turns = args.draw.shot.look.light.given(None).environment_turn.is_none();
        let names = saves::view_names(file_views.as_deref().unwrap_or_default());
        let saves = colors.chain(args.save.iter().cloned());
        Ok(Self {
            saves: saves.map(|save| Save { names: names.clone(), frames, ..save }).collect(),
            options,
            settings: args.draw.shot.settings(args.draw.backend.0)?,
            file_views,
            warnings,
            fps: args.fps,
            light: RandomLight { environments: environments.map(Arc::new), turns },
            normalize: args.normalize,
            shot: args.draw.shot.clone(),
            backend: args.draw.backend.0,
        })
    }

    /// How many views each scene gets: one for each camera at each time.
    pub fn view_count(&self) -> Result<usize> {
        let cameras =
            self.shot.camera.view_count(self.file_views.as_deref(), self.settings.size)?;
        let Some(range) = self.shot.scene.time_range() else { return Ok(cameras) };
        let count = cameras.saturating_mul(range.frames);
        Error::check_limit("views times frames", count as u64, MAX_VIEWS).map(|()| count)
    }

    pub fn load(&self, path: &Path) -> Result<LoadedScene> {
        self.shot.scene.load(path, self.settings.materials)
    }

    /// What is read for every scene.
    pub fn files(&self) -> Vec<PathBuf> {
        let environments = self.light.environments.iter().flat_map(|all| all.files());
        environments.cloned().chain(self.shot.files()).collect()
    }
}

fn frame_rate(text: &str) -> Result<f64, String> {
    let [least, most] = VideoFormat::RATES;
    let rate = values::finite(text).ok().filter(|rate| (least..=most).contains(rate));
    rate.ok_or(format!("write a number from {least} to {most}"))
}
