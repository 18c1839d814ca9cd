//! `rastrum batch`: many scenes, each into a folder of its own. `docs/reference/batch.md` is its manual.
//!
//! The command is a *supervisor*, which never opens a scene or a device. It starts itself again as
//! a *worker*, and hands that the assets. Each of the worker's *lanes* takes one asset at a time
//! from file to folder. There are twice as many lanes as renderers, so some load while others draw.

mod asset;
mod child;
mod claims;
mod earlier;
mod fingerprint;
mod first_release;
mod folder;
mod images;
mod inputs;
mod log;
mod messages;
mod names;
mod progress;
mod renderers;
mod shard;
mod sheet;
mod sources;
mod state;
mod supervisor;
mod tally;
mod worker;

use std::path::{Path, PathBuf};
use std::time::Instant;

use rastrum::unstable::image::check_path;
use rastrum::unstable::stable_hash;
use rastrum::{Error, Output, Result};

use crate::Outcome;
use crate::console::{self, Console};
use crate::files::create_folder;
use crate::guard::{Guard, check_distinct};
use crate::options::{idle, values};
use crate::render::{Recipe, RecipeArgs, Save, all_paths};
use inputs::Asset;
use log::Log;
use shard::Shard;
use supervisor::{Halt, Supervisor};

const DEFAULT_PICTURE: &str = "color_{view:03}.png";
const DEFAULT_FRAME: &str = "color_{view:03}_{frame:04}.png";

#[derive(clap::Args)]
pub struct Args {
    /// Scene files, folders to search for models, lists (.txt, .lst, .list) or - for a piped list
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// The folder for the assets' folders, in which the paths of -o and --save lie
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Skip the assets that are finished, with the same settings and inputs
    #[arg(long)]
    resume: bool,
    /// Render an asset even if a texture or material library that an output needs is missing
    #[arg(long)]
    allow_incomplete: bool,
    /// Render only share I of N, counting from 0
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Also save a PNG with small, captioned pictures of the assets
    #[arg(long, value_name = "FILE")]
    contact_sheet: Option<PathBuf>,
    /// How many assets are drawn at once, while as many load [default: half the cores, from 2 to 8]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=64))]
    jobs: Option<u8>,
    /// Give up on an asset that makes no progress for this long
    #[arg(long, value_name = "SECONDS", default_value = "300", value_parser = values::positive)]
    asset_timeout: f64,
    /// The most main memory that rendering may take [default: three quarters of what there is]
    #[arg(long, value_name = "SIZE", value_parser = values::byte_count)]
    job_memory: Option<u64>,
    #[command(flatten)]
    recipe: RecipeArgs,
}

pub fn run(args: &Args, console: Console) -> Result<Outcome> {
    if std::env::var_os(child::WORKER_VARIABLE).is_some() {
        worker::run(args);
    }
    let start = Instant::now();
    let recipe = args.recipe()?;
    let views = recipe.view_count()?;
    idle::refuse(&[args.recipe.draw.backend])?;
    let mut assets = inputs::find(&args.inputs)?;
    let is_ours = |asset: &Asset| args.shard.is_none_or(|shard| shard.holds(&asset.shard_key));
    claims::settle(&mut assets, &args.out, is_ours);
    args.check_files(&recipe, &assets)?;
    assets.retain(is_ours);
    recipe.warnings.iter().for_each(console::warn);
    idle::warn_for(&recipe.saves);
    create_folder(&args.out)?;
    args.contact_sheet.iter().try_for_each(check_path)?;
    let log = Log::open(&args.out, args.shard)?;

    let mut supervisor = Supervisor::new(args, &assets, views, log)?;
    let ended = supervisor.run();
    let tally = supervisor.finish();
    let outcome = match ended {
        Err(Halt::Error(error)) => return Err(error),
        Err(Halt::Signal(signal)) => {
            console::note("stopped: the same command with --resume does the rest");
            Outcome::Interrupted(signal)
        }
        Ok(()) => {
            if let Some(path) = &args.contact_sheet {
                sheet::write(path, &args.out, &assets, &tally)?;
            }
            let is_whole = tally.failed.is_empty() && tally.incomplete.is_empty();
            if is_whole { Outcome::Success } else { Outcome::Differences }
        }
    };

    let log = Log::path(&args.out, args.shard);
    tally.print(&assets, start.elapsed().as_secs_f64(), &log, console)?;
    Ok(outcome)
}

impl Args {
    /// Fails for whatever would fail every asset and shows in the options alone.
    fn recipe(&self) -> Result<Recipe> {
        let mut recipe = Recipe::new(&self.recipe)?;
        if recipe.saves.is_empty() {
            let frames = recipe.shot.scene.time_range().map(|range| range.frames);
            let pattern = if frames.is_some() { DEFAULT_FRAME } else { DEFAULT_PICTURE };
            recipe.saves.push(Save { frames, ..Save::new(Output::Color, pattern.into()) });
        }
        for save @ Save { pattern, .. } in &recipe.saves {
            save.check_format(&recipe.options)?;
            check_inside(pattern)?;
        }
        recipe.annotations.iter().try_for_each(|annotations| check_inside(&annotations.folder))?;
        check_distinct(all_paths(&recipe.saves, recipe.view_count()?)?, state::entry_name)?;
        Ok(recipe)
    }

    /// For the job's own files.
    fn guard(&self) -> Result<Guard> {
        Guard::new(self.contact_sheet.iter().chain([&Log::path(&self.out, self.shard)]))
    }

    /// The worker does the same for the files that each asset names.
    fn check_files(&self, recipe: &Recipe, assets: &[Asset]) -> Result<()> {
        if let Some(path) = &self.contact_sheet {
            sheet::check(path, &recipe.saves)?;
            let images: Vec<_> = all_paths(&recipe.saves, recipe.view_count()?)?.collect();
            sheet::check_place(path, &self.out, assets, &images)?;
        }
        let guard = self.guard()?;
        guard.spare(|| self.inputs.iter().chain(assets.iter().map(|asset| &asset.path)))?;
        guard.spare(|| recipe.files())
    }
}

fn check_inside(path: &Path) -> Result<()> {
    if path.to_str().is_some_and(folder::stays_inside) {
        return Ok(());
    }
    let reason = "a batch saves inside each asset's folder, so give a relative path in UTF-8 and \
                  without ..";
    Err(Error::File { path: path.into(), reason: reason.into() })
}
