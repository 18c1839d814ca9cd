//! `rastrum compare`: two images, two folders, or one scene on several back ends.

mod backends;
mod files;
pub mod finding;
pub mod junit;
mod layers;
mod limits;
mod page;
mod patterns;

use std::path::{Path, PathBuf};

use rastrum::unstable::image::check_path;
use rastrum::{Error, Result};

pub use backends::Judge;
pub use limits::Limits;
pub use page::Page;
use patterns::PatternLimits;

use crate::Outcome;
use crate::console::Console;
use crate::guard::Guard;

#[derive(clap::Args)]
pub struct Args {
    /// An image (PNG, EXR or NPY) or a folder of them; with --backends, a scene
    a: PathBuf,
    /// The image or folder to compare it with
    #[arg(required_unless_present = "backends", conflicts_with = "backends")]
    b: Option<PathBuf>,
    /// Write a heat map of the differences as a PNG; for folders, name a folder
    #[arg(long, value_name = "FILE")]
    diff: Option<PathBuf>,
    /// Write one self-contained page with the pictures and figures
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Compare only this layer of an EXR that has several; repeatable
    #[arg(long, value_name = "NAME", conflicts_with = "backends")]
    layer: Vec<String>,
    #[command(flatten)]
    limits: Limits,
    /// In folders, other limits for the files that match, as in '*.exr:max-error=0.001,min-psnr=60';
    /// repeatable, and the last match counts
    #[arg(long, value_name = "PATTERN:LIMITS", value_parser = PatternLimits::parse)]
    limits_for: Vec<PatternLimits>,
    #[command(flatten)]
    scene: backends::Args,
}

pub fn run(args: &Args, console: Console) -> Result<Outcome> {
    args.guard([])?.spare(|| [&args.a].into_iter().chain(&args.b))?;
    args.junit.iter().try_for_each(check_path)?;
    if !args.limits_for.is_empty() && args.a.is_file() {
        return Err(Error::Invalid("--limits-for is only for folders".into()));
    }
    let Some(b) = &args.b else { return backends::run(args, console) };
    if args.scene != backends::Args::default() {
        let advice = "rendering options need a scene: write `compare SCENE --backends A,B`";
        return Err(Error::Invalid(advice.into()));
    }
    let is_folder = |path: &PathBuf| match path.metadata() {
        Ok(metadata) => Ok(metadata.is_dir()),
        Err(cause) => Err(Error::Read { path: path.clone(), cause }),
    };
    match (is_folder(&args.a)?, is_folder(b)?) {
        (false, false) => files::compare_images(&args.a, b, args, console),
        (true, true) => files::compare_folders(&args.a, b, args, console),
        _ => {
            let (a, b) = (args.a.display(), b.display());
            Err(Error::Invalid(format!("only one of {a} and {b} is a folder")))
        }
    }
}

impl Args {
    /// For `--diff`, the reports and the `heat_maps` that are named after `--diff`.
    fn guard(&self, heat_maps: impl IntoIterator<Item = PathBuf>) -> Result<Guard> {
        let own = [&self.diff, &self.report, &self.junit].into_iter().flatten().cloned();
        Guard::new(own.chain(heat_maps))
    }

    /// The limits for a `file` of the folders.
    fn limits_of(&self, file: &Path) -> &Limits {
        let last = self.limits_for.iter().rfind(|rule| rule.matches(file));
        last.map_or(&self.limits, |rule| &rule.limits)
    }

    /// Fails unless `--diff`, if given, names a PNG file that can be written.
    fn check_diff_file(&self) -> Result<()> {
        let Some(path) = &self.diff else { return Ok(()) };
        if !crate::files::is_png(path) {
            let reason = "a heat map's name must end in .png".into();
            return Err(Error::File { path: path.clone(), reason });
        }
        check_path(path)
    }
}
