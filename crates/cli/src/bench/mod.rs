//! `rastrum bench`: times workloads by the method of `docs/benchmarks.md`.

mod baseline;
mod measure;
mod report;

use std::path::{Path, PathBuf};

use rastrum::unstable::image::{check_path, write_atomically, write_npy_stack};
use rastrum::unstable::{SceneCache, Workload, Workloads};
use rastrum::{BackendKind, Error, Output, Pipeline, Renderer, Result, Settings, Shading};
use rastrum::{Sampler, Transparency, WriteOrder};

use crate::Outcome;
use crate::console::{self, Console, milliseconds};
use crate::files::{check_spared, create_folder};
use crate::options::values::one_of;
use crate::options::{BackendChoice, DeviceArgs, Shot};
use baseline::Baseline;
pub use measure::quick_time;
use measure::{Measurement, Method};
use report::{Report, Run};

const BLEND_ALPHA: f32 = 0.3;

#[derive(clap::Args)]
pub struct Args {
    /// A workload file [default: the built-in bench/workloads.json]
    workloads: Option<PathBuf>,
    /// The folder of the meshes [default: scenes, beside the workload file]
    #[arg(long, value_name = "DIR")]
    scenes: Option<PathBuf>,
    /// Time only these workloads; repeat it or use commas
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    only: Vec<String>,
    /// The back ends to time; repeat it or use commas
    #[arg(long, alias = "backends", default_value = "auto", value_delimiter = ',')]
    #[arg(value_parser = BackendChoice::parser())]
    backend: Vec<BackendChoice>,
    /// The CUDA pipelines to time; repeat it or use commas
    #[arg(long, default_value = "hybrid", value_delimiter = ',')]
    #[arg(value_parser = one_of(Pipeline::ALL, Pipeline::name))]
    pipeline: Vec<Pipeline>,
    /// Use the materials, and time the frame up to the finished colour image
    #[arg(long, value_parser = one_of(Shading::ALL, Shading::name))]
    shading: Option<Shading>,
    /// Samples in a pixel; times the frame up to the finished colour image
    #[arg(long, value_name = "N")]
    msaa: Option<u32>,
    /// Blend every triangle at alpha 0.3 in draw order; times the frame up to the colour image
    #[arg(long)]
    blend: bool,
    /// How CUDA orders writes to one pixel
    #[arg(long, value_name = "ORDER", value_parser = one_of(WriteOrder::ALL, WriteOrder::name))]
    write_order: Option<WriteOrder>,
    /// How CUDA filters textures
    #[arg(long, value_parser = one_of(Sampler::ALL, Sampler::name))]
    sampler: Option<Sampler>,
    #[command(flatten)]
    method: Method,
    /// Show the change from the JSON of an earlier run
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Write the JSON to a file, whatever is printed
    #[arg(long, value_name = "FILE")]
    save_json: Option<PathBuf>,
    /// Write NAME.npy: the triangle ids of view 0 of the last timed frame
    #[arg(long, value_name = "DIR")]
    save_ids: Option<PathBuf>,
    /// Save the ids of all views, as [views, height, width]
    #[arg(long, requires = "save_ids")]
    all_views: bool,
    #[command(flatten)]
    device: DeviceArgs,
}

/// A back end with a pipeline, and its results so far.
struct Contender {
    backend: BackendKind,
    pipeline: Pipeline,
    ids_folder: Option<PathBuf>,
    run: Run,
}

pub fn run(args: &Args, console: Console) -> Result<Outcome> {
    let file = args.workloads.as_ref().map_or_else(|| Ok(Workloads::builtin()), Workloads::read)?;
    let workloads = args.select(&file)?;
    let mut scenes = args.scene_cache();
    let with_hint = |error| Error::Invalid(format!("{error}; --scenes names the meshes' folder"));
    workloads.iter().try_for_each(|workload| scenes.check(workload)).map_err(with_hint)?;
    let baseline = args.baseline.as_deref().map(Baseline::read).transpose()?;
    args.save_json.iter().try_for_each(check_path)?;
    check_spared(&args.workloads, [&args.save_json])?;
    // These stay open, so that a driver is not started anew for each workload.
    let idle = args.device.open_each(&args.backend)?;
    let mut contenders = args.contenders(&idle)?;

    for workload in workloads {
        let settings = args.settings(workload)?;
        let mut shot = Shot::new(scenes.scene(workload)?, workload.cameras()?, settings);
        for contender in &mut contenders {
            shot.settings.pipeline = contender.pipeline;
            let result = args.time(contender, &workload.name, &shot);
            contender.record(&workload.name, result);
        }
    }

    let report = Report::new(contenders.into_iter().map(|entry| entry.run), baseline.as_ref());
    if let Some(path) = &args.save_json {
        write_atomically(path, console::to_json(&report) + "\n")?;
    }
    console.result(&report, &report)?;
    report.first_failure().map_or(Ok(Outcome::Success), Err)
}

impl Args {
    fn select<'a>(&self, file: &'a Workloads) -> Result<Vec<&'a Workload>> {
        self.only.iter().try_for_each(|name| file.get(name).map(drop))?;
        let wanted = |name| self.only.is_empty() || self.only.contains(name);
        Ok(file.iter().filter(|workload| wanted(&workload.name)).collect())
    }

    fn scene_cache(&self) -> SceneCache {
        let folder = scenes_folder(self.scenes.as_deref(), self.workloads.as_deref());
        if self.shading.is_some() { SceneCache::textured(folder) } else { SceneCache::new(folder) }
    }

    fn contenders(&self, renderers: &[Renderer]) -> Result<Vec<Contender>> {
        let mut contenders: Vec<Contender> = Vec::new();
        for device in renderers.iter().map(Renderer::device) {
            for &pipeline in &self.pipeline {
                let run = Run::new(&device, pipeline);
                let label = run.label();
                if contenders.iter().any(|earlier| earlier.run.label() == label) {
                    continue;
                }
                let mut ids_folder = self.save_ids.clone();
                if let Some(folder) = &mut ids_folder {
                    folder.extend((!contenders.is_empty()).then_some(label));
                    create_folder(folder)?;
                }
                contenders.push(Contender { backend: device.backend, pipeline, ids_folder, run });
            }
        }
        Ok(contenders)
    }

    fn settings(&self, workload: &Workload) -> Result<Settings> {
        let mut settings = workload.settings();
        settings.materials = self.shading.is_some();
        settings.shading = self.shading.unwrap_or(Shading::Unlit);
        settings.msaa = self.msaa.unwrap_or(1);
        settings.write_order = self.write_order.unwrap_or(settings.write_order);
        settings.sampler = self.sampler.unwrap_or(settings.sampler);
        // This is the order that every back end has.
        settings.transparency = Transparency::Ordered;
        settings.opacity = self.blend.then_some(BLEND_ALPHA);
        if self.shading.is_some() || self.msaa.is_some() || self.blend {
            settings.outputs = vec![Output::Color];
        }
        settings.validate()?;
        Ok(settings)
    }

    /// A new renderer for each workload holds no memory that an earlier one made it take.
    fn time(&self, contender: &Contender, name: &str, shot: &Shot) -> Result<Measurement> {
        let mut renderer = self.device.open(BackendChoice(Some(contender.backend)))?;
        let measurement = self.method.measure(&mut renderer, shot)?;
        if let Some(folder) = &contender.ids_folder {
            self.save_ids(&mut renderer, shot, &folder.join(format!("{name}.npy")))?;
        }
        Ok(measurement)
    }

    fn save_ids(&self, renderer: &mut Renderer, shot: &Shot, path: &Path) -> Result<()> {
        // Asking a colour frame for ids too would change its time.
        if !shot.settings.outputs.contains(&Output::Triangle) {
            let mut settings = shot.settings.clone();
            settings.outputs = vec![Output::Triangle];
            renderer.draw(&shot.cameras, &settings)?;
        }
        let mut ids = |view| renderer.read(Output::Triangle, view);
        if self.all_views {
            write_npy_stack(path, &(0..shot.cameras.len()).map(ids).collect::<Result<Vec<_>>>()?)
        } else {
            rastrum::save(path, &ids(0)?, Output::Triangle, &Default::default())
        }
    }
}

impl Contender {
    /// One workload that fails does not cost the others their figures.
    fn record(&mut self, name: &str, result: Result<Measurement>) {
        let label = self.run.label();
        match result {
            Ok(measured) => {
                console::note(format_args!("{name} on {label}: {} ms", milliseconds(measured.ms)));
                self.run.workloads.push((name.into(), measured));
            }
            Err(error) => {
                console::note(format_args!("{name} on {label} failed"));
                self.run.failures.push((name.into(), error.to_string()));
            }
        }
    }
}

/// Where the meshes of a workload file are.
pub fn scenes_folder(given: Option<&Path>, workload_file: Option<&Path>) -> PathBuf {
    let beside =
        || workload_file.unwrap_or("bench/workloads.json".as_ref()).with_file_name("scenes");
    given.map_or_else(beside, Path::to_owned)
}
