//! One run of the workloads on each back end and pipeline.

use std::path::{Path, PathBuf};

use rastrum::unstable::image::write_npy_stack;
use rastrum::unstable::{Arrangements, SceneCache, Workload};
use rastrum::{BackendKind, Batch, DeviceInfo, Error, Image, Output, Pipeline, Renderer, Result};
use rastrum::{Settings, Worlds};

use super::Args;
use super::baseline::Baseline;
use super::measure::Measurement;
use super::model::Model;
use super::report::{Report, Run};
use crate::console::{self, milliseconds};
use crate::files::create_folder;
use crate::guard::Guard;
use crate::options::{self, BackendChoice, Shot};

/// A run whose options, files and devices have been checked.
pub struct Plan<'a> {
    args: &'a Args,
    jobs: Vec<Job<'a>>,
    baseline: Option<Baseline>,
    devices: Vec<DeviceInfo>,
}

/// One thing to time.
struct Job<'a> {
    name: String,
    settings: Settings,
    source: Source<'a>,
}

enum Source<'a> {
    Workload(Box<Workload>),
    Model(Box<Model<'a>>),
}

impl<'a> Job<'a> {
    fn all(args: &'a Args) -> Result<Vec<Self>> {
        args.check_kind()?;
        if let Some(model) = args.model() {
            let (name, settings) = (model.name(), args.settings(model.settings())?);
            return Ok(vec![Self { name, settings, source: Source::Model(model.into()) }]);
        }
        let scenes = args.scene_cache();
        let with_hint =
            |error| Error::Invalid(format!("{error}; --scenes names the meshes' folder"));
        let job = |workload: Workload| {
            scenes.check(&workload).map_err(with_hint)?;
            let (name, settings) = (workload.name.clone(), args.settings(workload.settings())?);
            Ok(Self { name, settings, source: Source::Workload(workload.into()) })
        };
        args.selected_workloads()?.into_iter().map(job).collect()
    }

    fn load(&self, scenes: &mut SceneCache) -> Result<Shot> {
        match &self.source {
            Source::Model(model) => model.load(&self.settings),
            Source::Workload(workload) => {
                Ok(Shot::new(scenes.scene(workload)?, workload.cameras()?, self.settings.clone()))
            }
        }
    }

    fn arrangements(&self) -> Option<Arrangements> {
        match &self.source {
            Source::Model(_) => None,
            Source::Workload(workload) => workload.arrangements(),
        }
    }
}

fn as_worlds(Arrangements { count, poses, tints }: &Arrangements) -> Worlds<'_> {
    let mut worlds = Worlds::new(*count);
    worlds.poses = Some(rastrum::Source::Host(poses));
    worlds.tints = Some(rastrum::Source::Host(tints));
    worlds
}

/// A back end with a pipeline, and its results so far.
struct Contender {
    backend: BackendKind,
    pipeline: Pipeline,
    ids_folder: Option<PathBuf>,
    run: Run,
}

impl<'a> Plan<'a> {
    /// One renderer on each device stays in `idle`, so that no driver starts anew for a workload.
    pub fn new(args: &'a Args, idle: &mut Vec<Renderer>) -> Result<Self> {
        let jobs = Job::all(args)?;
        let baseline = args.baseline.as_deref().map(Baseline::read).transpose()?;
        for Job { name, settings, .. } in &jobs {
            baseline.iter().try_for_each(|old| old.check(name, settings))?;
        }
        options::idle::refuse(&args.backend)?;
        let mut devices = Vec::new();
        for renderer in args.device.open_each(&args.backend)? {
            let device = renderer.device();
            idle.extend(idle.iter().all(|open| open.device() != device).then_some(renderer));
            devices.push(device);
        }
        let plan = Self { args, jobs, baseline, devices };
        plan.check_files()?;
        Ok(plan)
    }

    fn check_files(&self) -> Result<()> {
        let mut outputs: Vec<PathBuf> = self.args.outputs().cloned().collect();
        for folder in self.contenders().into_iter().filter_map(|entry| entry.ids_folder) {
            outputs.extend(self.jobs.iter().map(|it| ids_file(&folder, &it.name)));
        }
        Guard::new(outputs)?.spare(|| self.args.inputs())
    }

    pub fn uses_cuda(&self) -> bool {
        self.devices.iter().any(|device| device.backend == BackendKind::Cuda)
    }

    pub fn run(&self) -> Result<Report> {
        let (mut scenes, mut contenders) = (self.args.scene_cache(), self.contenders());
        contenders
            .iter()
            .filter_map(|entry| entry.ids_folder.as_deref())
            .try_for_each(create_folder)?;
        for job in &self.jobs {
            let (mut shot, arrangements) = (job.load(&mut scenes)?, job.arrangements());
            let worlds = arrangements.as_ref().map(as_worlds);
            for contender in &mut contenders {
                shot.settings.pipeline = contender.pipeline;
                let result = self.time(contender, &job.name, &shot, worlds.as_ref());
                contender.record(&job.name, result);
            }
        }
        Ok(Report::new(contenders.into_iter().map(|entry| entry.run), self.baseline.as_ref()))
    }

    fn contenders(&self) -> Vec<Contender> {
        let mut contenders: Vec<Contender> = Vec::new();
        for device in &self.devices {
            for pipeline in self.args.pipelines() {
                let run = Run::new(device, pipeline);
                let label = run.label();
                if contenders.iter().any(|earlier| earlier.run.label() == label) {
                    continue;
                }
                let mut ids_folder = self.args.save_ids.clone();
                if let Some(folder) = &mut ids_folder {
                    folder.extend((!contenders.is_empty()).then_some(label));
                }
                contenders.push(Contender { backend: device.backend, pipeline, ids_folder, run });
            }
        }
        contenders
    }

    /// A new renderer for each workload holds no memory that an earlier one made it take.
    fn time(
        &self,
        contender: &Contender,
        name: &str,
        shot: &Shot,
        worlds: Option<&Worlds>,
    ) -> Result<Measurement> {
        let mut renderer = self.args.device.open(BackendChoice(Some(contender.backend)))?;
        let measurement = self.args.method.measure(&mut renderer, shot, worlds)?;
        if let Some(folder) = &contender.ids_folder {
            self.save_ids(&mut renderer, shot, worlds, &ids_file(folder, name))?;
        }
        Ok(measurement)
    }

    fn save_ids(
        &self,
        renderer: &mut Renderer,
        shot: &Shot,
        worlds: Option<&Worlds>,
        path: &Path,
    ) -> Result<()> {
        let count = if self.args.all_views { shot.cameras.len() } else { 1 };
        let ids: Result<Vec<_>> = if shot.settings.outputs.contains(&Output::Triangle) {
            (0..count).map(|view| renderer.read(Output::Triangle, view)).collect()
        } else {
            // Asking a colour frame for ids too would change its time.
            let mut settings = shot.settings.clone();
            settings.outputs = vec![Output::Triangle];
            let mut batch = Batch::new(&shot.cameras, &settings);
            (batch.worlds, batch.wide_ids) = (worlds, renderer.has_wide_ids());
            let mut words = vec![0; batch.words(Output::Triangle)];
            renderer.render(&batch, &mut [&mut words])?;
            let views = words.chunks(words.len() / shot.cameras.len()).take(count);
            views
                .map(|ids| Image::from_words(settings.size, Output::Triangle, ids.into()))
                .collect()
        };
        if self.args.all_views {
            write_npy_stack(path, &ids?)
        } else {
            rastrum::save(path, &ids?[0], Output::Triangle, &Default::default())
        }
    }
}

fn ids_file(folder: &Path, workload: &str) -> PathBuf {
    folder.join(format!("{workload}.npy"))
}

impl Contender {
    /// One workload that fails does not cost the others their figures.
    fn record(&mut self, name: &str, result: Result<Measurement>) {
        let label = self.run.label();
        match result {
            Ok(measured) => {
                console::note(format_args!("{name} on {label}: {} ms", milliseconds(measured.ms)));
                measured
                    .warning
                    .iter()
                    .for_each(|warning| console::warn(format_args!("{name}: {warning}")));
                self.run.workloads.push((name.into(), measured));
            }
            Err(error) => {
                console::note(format_args!("{name} on {label} failed"));
                self.run.failures.push((name.into(), error.to_string()));
            }
        }
    }
}
