//! `rastrum view`: the interactive viewer.

use std::path::PathBuf;

use rastrum::{Error, Result};
use rastrum_viewer::FirstView;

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
        aim: Box::new(move |scene| {
            let (viewpoint, size) = (shot.camera.viewpoint(), settings.size);
            let camera = shot.aim(scene.clone(), &path, views, settings)?.cameras[0];
            // `render` frames a scene for one direction, and the viewer has to for all of them.
            let is_free = viewpoint.eye.or(viewpoint.target).is_none() && !camera.is_orthographic();
            let is_framed = is_free && viewpoint.frame(&scene, size)?[0] == camera;
            Ok(if is_framed { FirstView::Like(camera) } else { FirstView::Through(camera) })
        }),
    })?;
    Ok(Outcome::Success)
}
