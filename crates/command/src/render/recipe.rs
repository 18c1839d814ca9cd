//! What `render` and `batch` both make of a scene file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rastrum::unstable::image::VideoFormat;
use rastrum::unstable::{BopScene, Environments, FlowGoal, RandomLight, is_bop_scene};
use rastrum::{
    BackendKind, CalibratedCamera, DerivedOutput, Error, Lights, LoadedScene, Output, Result,
    SaveOptions, Settings,
};

use super::annotations::{AnnotationArgs, Annotations};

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
    /// Where flow leads: next-frame, previous-frame, next-view, previous-view, or a time in seconds
    /// [default: next-frame for a range of --time, else next-view]
    #[arg(long, value_name = "STATE", allow_hyphen_values = true)]
    flow_to: Option<FlowGoal>,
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
    /// Light each view by this many directional lights of random direction, strength and tint
    #[arg(long, value_name = "MIN:MAX", value_parser = values::count_range)]
    #[arg(conflicts_with = "lights", help_heading = "Lighting")]
    random_lights: Option<[u32; 2]>,
    /// The models of a BOP scene_gt.json [default: the dataset's own folder, models]
    #[arg(long, value_name = "DIR", help_heading = "Scene")]
    bop_models: Option<PathBuf>,
    #[command(flatten)]
    annotations: AnnotationArgs,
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
    pub flow_to: Option<FlowGoal>,
    pub light: RandomLight,
    pub annotations: Option<Annotations>,
    pub bop_models: Option<PathBuf>,
    /// The scene that this recipe was made for, if it is BOP's.
    pub bop: Option<Arc<BopScene>>,
    pub normalize: bool,
    pub shot: ShotArgs,
    /// The one that was named.
    pub backend: Option<BackendKind>,
}

impl Recipe {
    pub fn new(args: &RecipeArgs) -> Result<Self> {
        let colors = args.output.iter().map(|path| Save::new(Output::Color, path.clone()));
        let mut options = SaveOptions::default();
        let annotations = args.annotations.resolve();
        options.depth_scale =
            args.depth_scale.or(annotations.as_ref().and_then(Annotations::depth_scale));
        options.jpeg_quality = args.jpeg_quality;
        let (file_views, warnings) = args.draw.shot.camera.file_views_and_warnings()?;

        let environments = args.environments.as_deref().map(Environments::find).transpose()?;
        let turns = args.draw.shot.look.light.given(None).environment_turn.is_none();

        let saves = colors.chain(args.save.iter().cloned()).chain(args.annotations.saves());
        let (lights, environments) = (args.random_lights, environments.map(Arc::new));
        let light = RandomLight { lights, environments, turns };
        light.validate()?;
        let mut settings = args.draw.shot.settings(args.draw.backend.0)?;
        if light.lights.is_some() {
            settings.lights = Lights::File;
        }
        let mut recipe = Self {
            saves: saves.collect(),
            options,
            settings,
            file_views,
            warnings,
            fps: args.fps,
            flow_to: args.flow_to,
            light,
            annotations,
            bop_models: args.bop_models.clone(),
            bop: None,
            normalize: args.normalize,
            shot: args.draw.shot.clone(),
            backend: args.draw.backend.0,
        };
        recipe.saves = recipe.named(recipe.saves.clone(), recipe.view_count()?);
        recipe.flow_goal().map(|_| recipe)
    }

    /// The recipe for the scene at `path`, if that brings views of its own.
    pub fn for_scene(&self, path: &Path) -> Result<Option<Self>> {
        if !is_bop_scene(path) {
            let reason = "--bop-models is only for a BOP scene, whose file is scene_gt.json".into();
            let refusal = Error::File { path: path.into(), reason };
            return self.bop_models.as_ref().map_or(Ok(None), |_| Err(refusal));
        }
        if self.shot.camera.places_a_camera() || self.normalize || self.shot.scene.is_posed() {
            let reason = "a BOP scene has its own cameras and poses: leave out the options that \
                          place a camera, --time and --normalize";
            return Err(Error::File { path: path.into(), reason: reason.into() });
        }
        let bop = BopScene::read(path, self.shot.look.size, self.bop_models.as_deref())?;
        let views: Vec<_> = bop.images.iter().map(|image| image.view.clone()).collect();
        let count = views.len();
        let mut recipe = Self { file_views: Some(views), bop: Some(bop.into()), ..self.clone() };
        recipe.saves = recipe.named(self.saves.clone(), count);
        saves::all_paths(&recipe.saves, count).map(drop)?;
        Ok(Some(recipe))
    }

    /// `saves`, with the names and numbers of the recipe's views, of which there are `count`.
    pub fn named(&self, mut saves: Vec<Save>, count: usize) -> Vec<Save> {
        let names = saves::view_names(self.file_views.as_deref().unwrap_or_default());
        let frames = self.shot.scene.time_range().map(|range| range.frames);
        let images = self.bop.iter().flat_map(|bop| &bop.images);
        let numbers: Arc<[usize]> = images.map(|image| image.id).collect();
        for save in &mut saves {
            (save.names, save.frames, save.numbers) = (names.clone(), frames, numbers.clone());
            save.set_view_count(count);
        }
        saves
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
        let mut options = self.shot.scene.options(self.settings.materials);
        options.channels.extend(self.saves.iter().filter_map(
            |save| match save.content.derived() {
                Some(DerivedOutput::Channel(name)) => Some(name.clone()),
                _ => None,
            },
        ));
        let has_second_time = matches!(self.flow_goal()?, Some(FlowGoal::Time(_)));
        options.keep_animations |= has_second_time;
        let mut loaded = match &self.bop {
            Some(bop) => bop.load_models(&options)?,
            None => rastrum::load(path, &options)?,
        };
        if has_second_time && loaded.animations.is_empty() {
            loaded.warnings.push("the flow is 0, because there is no animation".into());
        }
        Ok(loaded)
    }

    /// What is read for every scene, and the pictures that its views were made from.
    pub fn files(&self) -> Vec<PathBuf> {
        let environments = self.light.environments.iter().flat_map(|all| all.files());
        let pictures = self.bop.iter().flat_map(|bop| bop.pictures());
        environments.cloned().chain(pictures).chain(self.shot.files()).collect()
    }
}

fn frame_rate(text: &str) -> Result<f64, String> {
    let [least, most] = VideoFormat::RATES;
    let rate = values::finite(text).ok().filter(|rate| (least..=most).contains(rate));
    rate.ok_or(format!("write a number from {least} to {most}"))
}
