//! `rastrum view`: the interactive viewer.

use std::path::PathBuf;

use rastrum::{Error, Result, Settings};

use crate::Outcome;
use crate::console::Console;
use crate::options::{BackendChoice, DeviceArgs, ShotArgs};

#[derive(clap::Args)]
pub struct Args {
    /// A glTF, GLB, OBJ, PLY, STL or TOML scene file; without one, drop a file on the window
    scene: Option<PathBuf>,
    /// The back end to start with; auto takes CUDA where it works, else the CPU
    #[arg(long, default_value = "auto", value_parser = BackendChoice::parser())]
    backend: BackendChoice,
    #[command(flatten)]
    shot: ShotArgs,
    #[command(flatten)]
    device: DeviceArgs,
}

pub fn run(args: Args, console: Console) -> Result<Outcome> {
    if console.json {
        return Err(Error::Invalid("the viewer has no result to print as JSON".into()));
    }
    let Args { scene: path, backend, shot, device } = args;
    let (settings, views) = (shot.look.apply(Settings::default())?, shot.camera.file_views()?);
    rastrum_viewer::view(rastrum_viewer::Start {
        path: path.clone(),
        load: shot.scene.options(true),
        settings: settings.clone(),
        renderer: device.open(backend)?,
        aim: Box::new(move |scene| {
            Ok(shot.aim(scene, &path.unwrap_or_default(), views, settings)?.cameras[0])
        }),
    })?;
    Ok(Outcome::Success)
}
