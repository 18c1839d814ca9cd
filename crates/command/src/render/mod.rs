//! `rastrum render`: views of a scene into files.

mod aim;
mod annotations;
mod cameras;
mod content;
mod figures;
mod flow;
mod recipe;
mod saves;
mod videos;
mod views;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rastrum::unstable::image::{Delivery, check_path};
use rastrum::{Error, Result};
use serde_json::json;

pub use aim::Aimed;
pub use cameras::transforms;

pub use content::Content;
pub use recipe::{Recipe, RecipeArgs};
pub use saves::{Save, all_paths, drawn, frame_settings};
pub use views::{Cost, EncodedFile, ms_since, save_views};

use crate::Outcome;
use crate::console::{self, Console, one_line};
use crate::files::{create_parent, outermost_missing};
use crate::guard::Guard;
use crate::interrupt::Interrupt;
use crate::options::{announce, idle, named_files};
use figures::Figure;

#[derive(clap::Args)]
pub struct Args {
    /// A glTF, GLB, OBJ, PLY, STL or TOML scene file, or a BOP scene's scene_gt.json
    #[arg(default_value = rastrum::DEMO_SCENE)]
    scene: PathBuf,
    /// Save the views' cameras as a transforms.json, which names the saved images
    #[arg(long, value_name = "FILE")]
    save_cameras: Option<PathBuf>,
    #[arg(long, value_name = "NAME=PATH", help = figures::help())]
    figure: Vec<Figure>,
    #[command(flatten)]
    recipe: RecipeArgs,
}

pub fn run(args: &Args, console: Console) -> Result<Outcome> {
    let recipe = Recipe::new(&args.recipe)?;
    let recipe = recipe.for_scene(&args.scene)?.unwrap_or(recipe);
    let saves = args.saves(&recipe)?;
    let guard = args.check(&recipe, Vec::new())?;
    idle::refuse(&[args.recipe.draw.backend])?;
    let mut renderer = args.recipe.draw.open()?;
    let loaded = recipe.load(&args.scene)?;
    let inputs = named_files(&args.scene, &loaded);
    guard.spare(|| &inputs)?;
    let aimed = recipe.aim(loaded.scene, &args.scene, 0)?;
    let (shot, mut annotation_files) = (&aimed.shot, Vec::new());
    if let Some(annotations) = &recipe.annotations {
        annotation_files = annotations.other_files(&recipe, shot)?;
        annotation_files.push(annotations.main_file());
        args.check(&recipe, annotation_files.clone())?.spare(|| &inputs)?;
    }
    recipe.decode_environments(shot)?;
    recipe.warnings.iter().chain(&loaded.warnings).for_each(console::warn);

    let delivery = Arc::new(Delivery::default());
    let waiting = Arc::downgrade(&delivery);
    Interrupt::watch()?.end_after(move || waiting.upgrade().iter().for_each(|it| it.abandon()));
    if let Some(path) = &args.save_cameras {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
        let (source, folder) = (args.scene.to_string_lossy(), folder.unwrap_or(Path::new(".")));
        delivery.add(path, transforms(&recipe, &aimed, &source, folder)?)?;
    }
    let is_all_derived = drawn(&recipe.saves).next().is_none();
    let shows = AtomicBool::new(is_all_derived && recipe.annotations.is_none());
    let store = |EncodedFile { save, view, bytes, is_blank }: EncodedFile| {
        shows.fetch_or(!is_blank && save.content.drawn().is_some(), Ordering::Relaxed);
        let Some(bytes) = bytes else { return Ok(()) };
        save.create_folders(view)?;
        delivery.add(save.path(view), bytes)
    };
    let cost = save_views(&mut renderer, &recipe, shot, store)?;
    for (figure, save) in args.figure.iter().zip(&saves) {
        for view in 0..shot.cameras.len() {
            let bytes = Some(figure.draw(&mut renderer, (&recipe, shot), view)?);
            store(EncodedFile { save, view, bytes, is_blank: true })?;
        }
    }
    if let Some(annotations) = &recipe.annotations {
        let store =
            |path: &Path, bytes| create_parent(path).and_then(|()| delivery.add(path, bytes));
        let empty_views = annotations.save(&mut renderer, (&recipe, shot), store)?;
        shows.fetch_or(empty_views.len() < shot.cameras.len(), Ordering::Relaxed);
    }
    delivery.complete()?;
    if !shows.into_inner() {
        console::warn("every pixel has the background's value");
    }
    idle::warn_for(&saves);
    if args.scene.as_os_str() == rastrum::DEMO_SCENE {
        console::note("this is the built-in demo scene: name a file to render your own");
    }
    announce(args.recipe.draw.backend, &renderer);

    let of_view = |view| saves.iter().map(move |save| save.path(view).display().to_string());
    let (all, mut listed) = ((0..shot.cameras.len()).flat_map(of_view), HashSet::new());
    let all = all.chain(annotation_files.iter().map(|path| path.display().to_string()));
    let files: Vec<String> = all.filter(|file| listed.insert(file.clone())).collect();
    let device = renderer.device();
    let summary = json!({
        "backend": device.backend.name(),
        "device": device.name,
        "files": files,
        "views": shot.cameras.len(),
        "ms": cost.frames.ms,
    });
    console.result(&summary, files.iter().map(one_line).collect::<Vec<_>>().join("\n"))?;
    Ok(Outcome::Success)
}

impl Args {
    /// Those of the figures, and then the recipe's.
    fn saves(&self, recipe: &Recipe) -> Result<Vec<Save>> {
        let figures = self.figure.iter().map(|figure| figure.save.clone()).collect();
        Ok([recipe.named(figures, recipe.view_count()?), recipe.saves.clone()].concat())
    }

    /// Fails for a file that could not be written, before any time is spent.
    fn check(&self, recipe: &Recipe, other_files: Vec<PathBuf>) -> Result<Guard> {
        let saves = self.saves(recipe)?;
        if recipe.saves.is_empty() && recipe.annotations.is_none() {
            let advice = "give -o FILE or --save NAME=PATH";
            if saves.is_empty() {
                return Err(Error::Invalid(format!("nothing to save: {advice}")));
            } else if self.save_cameras.is_some() {
                return Err(Error::Invalid(format!("--save-cameras names saved images: {advice}")));
            }
        }
        saves[..self.figure.len()].iter().try_for_each(Save::check_place)?;
        recipe.saves.iter().try_for_each(|save| save.check(&recipe.options))?;
        self.save_cameras.iter().try_for_each(check_path)?;
        if let Some(annotations) = &recipe.annotations {
            check_path(outermost_missing(&annotations.folder).unwrap_or(&annotations.main_file()))?;
        }
        let images = all_paths(&saves, recipe.view_count()?)?.chain(other_files);
        let guard = Guard::new(self.save_cameras.clone().into_iter().chain(images))?;
        guard.spare(|| recipe.files())?;
        Ok(guard)
    }
}
