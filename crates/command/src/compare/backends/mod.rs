//! One view of a scene on several back ends. Each is compared with the first.

mod bounds;
mod difference;
mod explanation;
mod pixel;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rastrum::unstable::{DrawList, SceneCache, fixed_function};
use rastrum::{BackendKind, Error, Output, Renderer, Result};
use rastrum_causes::causes::Inspector;
use rastrum_causes::rendering::Rendering;
use serde_json::json;

use super::finding::{Finding, Status, outcome};
use super::{Page, junit};
use crate::Outcome;
use crate::bench::{mesh_files, quick_time, read_workloads, scenes_folder};
use crate::console::{Console, grouped, milliseconds};
use crate::options::{BackendChoice, DeviceArgs, Shot, ShotArgs, idle, values};
use crate::table::Table;
use difference::Difference;
pub use explanation::{Explanation, Judge};
use pixel::PixelAccount;

#[derive(Default, PartialEq, clap::Args)]
#[group(id = "on_backends")]
#[command(next_help_heading = "Comparing back ends")]
pub struct Args {
    /// Render the scene on each of these, and compare the others with the first
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = BackendChoice::parser())]
    backends: Vec<BackendChoice>,
    /// Print the triangles, edge values and depths at this pixel; repeatable
    #[arg(long, value_name = "X,Y", value_parser = values::pixel)]
    pixel: Vec<[u32; 2]>,
    /// How many differing pixels to list [default: 10, or 10000 with --json]
    #[arg(long, value_name = "N")]
    list: Option<usize>,
    /// Compare and time ids and depth, without colour
    #[arg(long)]
    ids_only: bool,
    /// Which view to compare, where there are several [default: 0]
    #[arg(long, value_name = "N")]
    view: Option<usize>,
    /// Take the scene and camera from this workload of the file given, and compare ids only
    #[arg(long, value_name = "NAME")]
    workload: Option<String>,
    /// The folder of the workload's meshes [default: scenes, beside the workload file]
    #[arg(long, value_name = "DIR", requires = "workload")]
    scenes: Option<PathBuf>,
    #[command(flatten)]
    shot: ShotArgs,
    #[command(flatten)]
    device: DeviceArgs,
}

pub fn run(command: &super::Args, console: Console) -> Result<Outcome> {
    let args = &command.scene;
    if args.backends.len() < 2 && args.pixel.is_empty() {
        return Err(Error::Invalid("--backends needs two or more, such as cuda,cpu".into()));
    }
    command.check_diff_file()?;
    let title = args.workload.clone().unwrap_or_else(|| command.a.display().to_string());
    let mut page = Page::new(command.report.as_deref(), &title)?;
    idle::refuse(&args.backends)?;
    let renderers = args.device.open_each(&args.backends)?;
    let later = renderers.iter().skip(2).map(|renderer| renderer.device().backend.name());
    let heat_maps = later.filter_map(|name| Some(diff_path(command.diff.as_ref()?, name, false)));
    command.guard(heat_maps)?.spare(|| args.files(&command.a))?;
    page.name_devices(&renderers);
    let shot = args.shot(&command.a, &renderers)?;
    let renderings = renderers
        .into_iter()
        .enumerate()
        .map(|(index, renderer)| render(renderer, &shot, index == 0));
    let renderings: Vec<Rendering> = renderings.collect::<Result<_>>()?;

    let inspector = Inspector::new(shot.subject())?;
    let listed = args.list.unwrap_or(if console.json { 10_000 } else { 10 });
    let mut differences = Vec::new();
    for other in &renderings[1..] {
        let pair = [&renderings[0], other];
        let difference = Difference::new(pair, &inspector, &command.limits, listed)?;
        page.add(|| difference.entry(pair, &inspector))?;
        if let Some(path) = &command.diff {
            let path = diff_path(path, other.backend, differences.is_empty());
            difference.heat_map().write_png(path)?;
        }
        differences.push(difference);
    }
    page.write()?;
    let pixels = args.pixel.iter().map(|&pixel| PixelAccount::new(pixel, &renderings, &inspector));
    print(&title, &shot, &renderings, &differences, &pixels.collect::<Vec<_>>(), console)?;
    let findings: Vec<Finding> = differences.into_iter().map(|pair| pair.finding).collect();
    junit::write(command.junit.as_deref(), &title, &findings)?;
    outcome(&findings)
}

impl Args {
    /// All that is read for the scene or workload file at `path`, or named by what is.
    fn files(&self, path: &Path) -> Vec<PathBuf> {
        let folder = scenes_folder(self.scenes.as_deref(), Some(path));
        let meshes = match self.workload.as_ref().map(|_| read_workloads(path)) {
            Some(Ok(workloads)) => mesh_files(&workloads, &folder),
            _ => self.shot.scene.files(path),
        };
        [vec![path.into()], meshes, self.shot.files()].concat()
    }

    /// The one view to compare, with the outputs that are timed.
    fn shot(&self, path: &Path, renderers: &[Renderer]) -> Result<Shot> {
        let mut shot = match &self.workload {
            Some(name) => self.workload_shot(path, name)?,
            None => self.shot.prepare(path, renderers)?.0,
        };
        if self.ids_only {
            shot.settings.outputs = vec![Output::Triangle, Output::RawDepth];
        }
        if renderers.iter().any(|renderer| renderer.device().backend == BackendKind::Wgpu) {
            keep_to_what_wgpu_has(&mut shot);
        }
        let (view, count) = (self.view.unwrap_or(0), shot.cameras.len());
        if view >= count {
            return Err(Error::Invalid(format!(
                "there is no view {view}: the last is {}",
                count - 1
            )));
        }
        if count > 1 {
            crate::console::note(format_args!("comparing view {view} of {count}; see --view"));
        }
        let (size, None) = shot.optics_of(view) else {
            let advice = "render it on each and compare the images";
            return Err(Error::Invalid(format!(
                "a distorted view cannot be traced across back ends: {advice}"
            )));
        };
        shot.settings.size = size;
        shot = Shot::new(shot.scene, vec![shot.cameras[view]], shot.settings);
        match self.pixel.iter().find(|[x, y]| *x >= size.width || *y >= size.height) {
            Some([x, y]) => {
                Err(Error::Invalid(format!("pixel {x},{y} is outside the {size} image")))
            }
            None => Ok(shot),
        }
    }

    fn workload_shot(&self, file: &Path, name: &str) -> Result<Shot> {
        if self.shot != (ShotArgs { look: self.shot.look.clone(), ..ShotArgs::default() }) {
            return Err(Error::Invalid("a workload has its own scene and camera".into()));
        }
        let workloads = read_workloads(file)?;
        let workload = workloads.get(name)?;
        let mut scenes = SceneCache::new(scenes_folder(self.scenes.as_deref(), Some(file)));
        let settings = self.shot.look.apply(workload.settings())?;
        Ok(Shot::new(scenes.scene(workload)?, workload.cameras()?, settings))
    }
}

fn keep_to_what_wgpu_has(Shot { scene, settings, .. }: &mut Shot) {
    let mut lacking = fixed_function::reduce_settings(settings);
    let extensions = fixed_function::ignored_extensions(&scene.materials, settings);
    if !extensions.is_empty() {
        fixed_function::reduce_materials(Arc::make_mut(scene));
    }
    lacking.extend(extensions.into_iter().map(String::from));
    if !lacking.is_empty() {
        let lacking = lacking.join(", ");
        crate::console::warn(format_args!("comparing without what wgpu lacks: {lacking}"));
    }
}

/// The first pair's heat map has the name given, and a later one's has its back end's name added.
fn diff_path(given: &Path, backend: &str, is_first: bool) -> PathBuf {
    if is_first { given.into() } else { given.with_extension(format!("{backend}.png")) }
}

fn print(
    title: &str,
    shot: &Shot,
    renderings: &[Rendering],
    differences: &[Difference],
    pixels: &[PixelAccount],
    console: Console,
) -> Result<()> {
    let mut times = Table::new(2);
    times.row(["back end", "device", "ms"]);
    for Rendering { backend, device, ms, .. } in renderings {
        times.row([backend, device.as_str(), &milliseconds(*ms)]);
    }
    let (size, triangles) = (shot.settings.size, grouped(shot.scene.triangle_count()));
    let title = crate::console::one_line(title);
    let mut sections = vec![format!("{title}: {triangles} triangles at {size}\n{times}")];
    sections.extend(differences.iter().map(ToString::to_string));
    sections.extend(pixels.iter().map(ToString::to_string));
    let worst = differences.iter().map(|pair| pair.finding.status).max();
    let summary = json!({
        "status": worst.unwrap_or(Status::Passed),
        "size": [size.width, size.height],
        "backends": renderings,
        "comparisons": differences,
        "pixels": pixels,
    });
    console.result(&summary, sections.join("\n"))
}

/// Times the outputs of `shot` alone, then draws them with the ids and depth that explain them.
fn render(mut renderer: Renderer, shot: &Shot, is_first: bool) -> Result<Rendering> {
    DrawList::new(&shot.scene)?.check_narrow("comparing back ends")?;
    renderer.set_scene(shot.scene.clone())?;
    let ms = quick_time(&mut renderer, &shot.cameras, &shot.settings)?;
    if shot.settings.outputs.contains(&Output::Color) {
        let mut settings = shot.settings.clone();
        settings.outputs.extend([Output::Triangle, Output::RawDepth]);
        crate::options::warn_of(&renderer.draw(&shot.cameras, &settings)?);
    }
    Rendering::read(renderer, shot.subject(), ms, is_first)
}
