//! `rastrum render`: views of a scene into files.

mod cameras;
mod saves;

use std::ops::Range;
use std::path::PathBuf;

use rastrum::unstable::image::check_path;
use rastrum::{Error, Output, Renderer, Result, WriteOptions};
use rayon::prelude::*;
use serde_json::json;

pub use saves::{Pass, Save, check_distinct};

use crate::Outcome;
use crate::console::{Console, one_line};
use crate::options::{BackendChoice, DeviceArgs, Shot, ShotArgs, announce, values};

/// Views are drawn in batches of about this many samples, so that memory stays bounded.
const BATCH_SAMPLES: usize = 1 << 24;

#[derive(clap::Args)]
pub struct Args {
    /// A glTF, GLB, OBJ, PLY, STL or TOML scene file
    scene: PathBuf,
    /// Save the colour image: short for --save color=FILE
    #[arg(short, long, value_name = "FILE")]
    output: Vec<PathBuf>,
    #[arg(long, value_name = "NAME=PATH", help = saves::help())]
    save: Vec<Save>,
    /// Save the views' cameras as a transforms.json, which names the first of the saved images
    #[arg(long, value_name = "FILE")]
    save_cameras: Option<PathBuf>,
    /// What depth is multiplied by in a 16-bit PNG: 1000 turns metres into millimetres
    #[arg(long, value_name = "FACTOR", value_parser = values::finite)]
    depth_scale: Option<f64>,
    /// Auto takes CUDA where it works, else the CPU; a named one never falls back
    #[arg(long, default_value = "auto", value_parser = BackendChoice::parser())]
    backend: BackendChoice,
    #[command(flatten)]
    shot: ShotArgs,
    #[command(flatten)]
    device: DeviceArgs,
}

pub fn run(args: &Args, console: Console) -> Result<Outcome> {
    let saves = args.saves()?;
    let mut options = WriteOptions::default();
    options.depth_scale = args.depth_scale;
    saves.iter().try_for_each(|save| save.check(&options))?;
    args.save_cameras.iter().try_for_each(check_path)?;
    let mut renderer = args.device.open(args.backend)?;
    let shot = args.shot.prepare(&args.scene, std::slice::from_ref(&renderer))?;
    check_distinct(&saves, shot.cameras.len())?;
    renderer.set_scene(shot.scene.clone())?;

    let mut ms = 0.0;
    for pass in Pass::plan(&saves, &shot.settings) {
        for views in shot.batches(BATCH_SAMPLES) {
            ms += draw_and_save(&mut renderer, &shot, &pass, views, &options)?;
        }
    }
    if let Some(path) = &args.save_cameras {
        cameras::save(path, &shot, &saves[0])?;
    }
    announce(args.backend, &renderer);

    let paths = (0..shot.cameras.len()).flat_map(|view| saves.iter().map(move |to| to.path(view)));
    let files: Vec<String> = paths.map(|path| path.display().to_string()).collect();
    let device = renderer.device();
    let summary = json!({
        "backend": device.backend.name(),
        "device": device.name,
        "files": files,
        "views": shot.cameras.len(),
        "ms": ms,
    });
    console.result(&summary, files.iter().map(one_line).collect::<Vec<_>>().join("\n"))?;
    Ok(Outcome::Success)
}

impl Args {
    fn saves(&self) -> Result<Vec<Save>> {
        let colors = self.output.iter().map(|path| Save::new(Output::Color, path.clone()));
        let saves: Vec<Save> = colors.chain(self.save.iter().cloned()).collect();
        if saves.is_empty() {
            return Err(Error::Invalid("nothing to save: give -o FILE or --save NAME=PATH".into()));
        }
        Ok(saves)
    }
}

/// Returns the milliseconds that drawing took.
fn draw_and_save(
    renderer: &mut Renderer,
    shot: &Shot,
    pass: &Pass,
    views: Range<usize>,
    options: &WriteOptions,
) -> Result<f64> {
    let stats = shot.draw(renderer, views.clone(), &pass.settings)?;
    for save in &pass.saves {
        let images = (0..views.len()).map(|place| renderer.read(save.output, place));
        (images.collect::<Result<Vec<_>>>()?.into_par_iter().zip(views.clone()))
            .try_for_each(|(image, view)| save.write(view, &image, options))?;
    }
    Ok(stats.ms)
}
