//! `rastrum view`: the interactive viewer.

use std::path::PathBuf;

use rastrum::{Error, Result};

use crate::Outcome;
use crate::console::{self, Console};
use crate::options::{DrawArgs, idle};

#[derive(clap::Args)]
pub struct Args {
    /// A glTF, GLB, OBJ, PLY, STL or TOML scene file; drop another on the window to open it
    #[arg(default_value = rastrum::DEMO_SCENE)]
    scene: PathBuf,
    #[command(flatten)]
    draw: DrawArgs,
}

pub fn run(args: Args, console: Console) -> Result<Outcome> {
    if console.json {
        return Err(Error::Invalid("the viewer has no result to print as JSON".into()));
    }
    let (path, shot) = (args.scene, args.draw.shot.clone());
    let (settings, views) = (shot.settings(None)?, shot.camera.file_views()?);
    idle::refuse(&[args.draw.backend])?;
    if shot.camera.view_count(views.as_deref(), settings.size)? > 1 {
        console::note("the viewer starts at the first of the views");
    }
    rastrum_viewer::view(rastrum_viewer::Start {
        path: path.clone(),
        load: shot.scene.options(true),
        settings: settings.clone(),
        lighting: shot.look.lighting(&settings),
        renderer: args.draw.open()?,
        device_words: args.draw.device.words(),
        aim: Box::new(move |scene| Ok(shot.aim(scene, &path, views, settings)?.cameras[0])),
    })?;
    Ok(Outcome::Success)
}
