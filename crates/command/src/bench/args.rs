//! The options of `rastrum bench`, and the frames that they ask for.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rastrum::unstable::{SceneCache, Workload, Workloads};
use rastrum::{Error, Output, Pipeline, Result, Settings, Shading, Size, Transparency};

use super::measure::Method;
use super::model::Model;
use super::sweep::Sweep;
use crate::chart::svg_path;
use crate::files::read_text;
use crate::options::values::one_of;
use crate::options::{
    BackendChoice, CameraArgs, DeviceArgs, LightingArgs, SamplingArgs, SceneArgs, ShotArgs,
};

const BLEND_ALPHA: f32 = 0.3;

#[derive(clap::Args)]
pub struct Args {
    /// A workload file, or a scene file to time as it is [default: the built-in bench/workloads.json]
    #[arg(value_name = "FILE")]
    pub(super) workloads: Option<PathBuf>,
    /// The folder of the meshes [default: scenes, beside the workload file]
    #[arg(long, value_name = "DIR")]
    scenes: Option<PathBuf>,
    /// Time only these workloads; repeat it or use commas
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    only: Vec<String>,
    /// In place of the workloads, cover a 3840x2160 image with triangles of this area
    #[arg(long, value_name = "PIXELS", conflicts_with_all = ["workloads", "only"])]
    triangle_size: Option<f64>,
    /// The size of each view [default: the workload's, or 1280x720 for a scene]
    #[arg(long, value_name = "WxH")]
    size: Option<Size>,
    /// The back ends to time; repeat it or use commas
    #[arg(long, default_value = "auto", value_delimiter = ',')]
    #[arg(value_parser = BackendChoice::parser())]
    pub(super) backend: Vec<BackendChoice>,
    /// The CUDA pipelines to time; repeat it or use commas [default: hybrid]
    #[arg(long, value_delimiter = ',')]
    #[arg(value_parser = one_of(Pipeline::ALL, Pipeline::name))]
    pipeline: Vec<Pipeline>,
    /// Use the materials, and time the frame up to the finished colour image
    #[arg(long, value_parser = one_of(Shading::ALL, Shading::name))]
    shading: Option<Shading>,
    /// Blend every triangle at alpha 0.3 in draw order; times the frame up to the colour image
    #[arg(long)]
    blend: bool,
    #[command(flatten)]
    pub(super) method: Method,
    /// Run once for each value of another option, as in tile-size=8,16,32 or blend=off,on
    #[arg(long, value_name = "OPTION=A,B,C", value_parser = Sweep::parse, conflicts_with = "save_ids")]
    pub(super) sweep: Vec<Sweep>,
    /// Show the change from the JSON of an earlier run
    #[arg(long, value_name = "FILE")]
    pub(super) baseline: Option<PathBuf>,
    /// Write the JSON to a file, whatever is printed
    #[arg(long, value_name = "FILE")]
    pub(super) save_json: Option<PathBuf>,
    /// Write the figures as CSV, a row for each workload, back end and value of the sweep
    #[arg(long, value_name = "FILE")]
    pub(super) save_csv: Option<PathBuf>,
    /// Draw the sweep's times as an SVG chart
    #[arg(long, value_name = "FILE", requires = "sweep", value_parser = svg_path)]
    pub(super) save_chart: Option<PathBuf>,
    /// The chart's title
    #[arg(long, value_name = "TEXT", requires = "save_chart")]
    pub(super) title: Option<String>,
    /// Write NAME.npy: the triangle ids of view 0 of the last timed frame
    #[arg(long, value_name = "DIR")]
    pub(super) save_ids: Option<PathBuf>,
    /// Save the ids of all views, as [views, height, width]
    #[arg(long, requires = "save_ids")]
    pub(super) all_views: bool,
    #[command(flatten)]
    sampling: SamplingArgs,
    #[command(flatten)]
    light: LightingArgs,
    #[command(flatten)]
    pub(super) device: DeviceArgs,
    #[command(flatten)]
    camera: CameraArgs,
    #[command(flatten)]
    scene: SceneArgs,
}

impl Args {
    /// The scene file, if one is named in place of workloads.
    pub(super) fn model(&self) -> Option<Model<'_>> {
        let path = self.workloads.as_deref().filter(|path| Model::is_at(path))?;
        let (camera, scene) = (self.camera.clone(), self.scene.clone());
        let mut options = ShotArgs { camera, scene, ..ShotArgs::default() };
        options.look.size = self.size;
        Some(Model { path, options })
    }

    /// Fails for an option that is for the other kind of file.
    pub(super) fn check_kind(&self) -> Result<()> {
        let fault = match self.model() {
            Some(_) if self.scenes.is_some() || !self.only.is_empty() => {
                "--only and --scenes are for a workload file, not a scene"
            }
            None if self.camera != CameraArgs::default() || self.scene != SceneArgs::default() => {
                "a workload has its own scene and camera"
            }
            _ => return Ok(()),
        };
        Err(Error::Invalid(fault.into()))
    }

    pub(super) fn selected_workloads(&self) -> Result<Vec<Workload>> {
        if let Some(area) = self.triangle_size {
            let size = self.size.unwrap_or(Size::new(3840, 2160));
            return Ok(vec![Workload::of_triangle_size(area, size)?]);
        }
        let file = self.workload_file()?;
        self.only.iter().try_for_each(|name| file.get(name).map(drop))?;
        (file.iter())
            .filter(|it| self.only.contains(&it.name) || (self.only.is_empty() && !it.on_request))
            .map(|workload| workload.resized(self.size.unwrap_or(workload.size())))
            .collect()
    }

    fn workload_file(&self) -> Result<Workloads> {
        self.workloads.as_deref().map_or_else(|| Ok(Workloads::builtin()), read_workloads)
    }

    /// All that is read, or named by what is.
    pub(super) fn inputs(&self) -> Vec<PathBuf> {
        let folder = scenes_folder(self.scenes.as_deref(), self.workloads.as_deref());
        let meshes = match self.model() {
            Some(model) => Ok(model.files()),
            None => self.workload_file().map(|file| mesh_files(&file, &folder)),
        };
        let own =
            self.workloads.iter().chain(&self.baseline).chain(&self.light.environment).cloned();
        own.chain(meshes.unwrap_or_default()).chain(self.sampling.code.files()).collect()
    }

    /// The files that hold the figures.
    pub(super) fn outputs(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.save_json, &self.save_csv, &self.save_chart].into_iter().flatten()
    }

    pub(super) fn scene_cache(&self) -> SceneCache {
        let folder = scenes_folder(self.scenes.as_deref(), self.workloads.as_deref());
        if self.shading().is_some() {
            SceneCache::textured(folder)
        } else {
            SceneCache::new(folder)
        }
    }

    /// Any option of lighting implies lit materials.
    fn shading(&self) -> Option<Shading> {
        self.shading.or((self.light != LightingArgs::default()).then_some(Shading::Pbr))
    }

    pub(super) fn pipelines(&self) -> Vec<Pipeline> {
        match self.pipeline[..] {
            [] => vec![self.sampling.pipeline().unwrap_or(Pipeline::Hybrid)],
            _ => self.pipeline.clone(),
        }
    }

    /// The `settings` of a workload or a model, as the options change them.
    pub(super) fn settings(&self, mut settings: Settings) -> Result<Settings> {
        let has_color = settings.outputs.contains(&Output::Color);
        let shading = self.shading().or(has_color.then_some(settings.shading));
        settings.materials = shading.is_some();
        settings.shading = shading.unwrap_or(Shading::Unlit);
        // This is the order that every back end has.
        settings.transparency = Transparency::Ordered;
        settings.opacity = self.blend.then_some(BLEND_ALPHA);
        self.sampling.apply(&mut settings)?;
        self.light.apply(&mut settings)?;
        let is_shaded = self.shading().is_some() || settings.shader.is_some();
        if !has_color && (is_shaded || self.sampling.names_sample_count() || self.blend) {
            settings.outputs = vec![Output::Color];
        }
        settings.validate()?;
        Ok(settings)
    }
}

pub fn read_workloads(path: &Path) -> Result<Workloads> {
    let text = read_text(path)?;
    let describe = |fault| match text.trim_start().starts_with(['{', '/']) {
        true => fault,
        false => "it is not a workload file, which is a JSON object".into(),
    };
    Workloads::parse(&text)
        .map_err(|fault| Error::File { path: path.into(), reason: describe(fault) })
}

/// The meshes of `workloads`, and the files that they name.
pub fn mesh_files(workloads: &Workloads, folder: &Path) -> Vec<PathBuf> {
    let meshes = BTreeSet::from_iter(workloads.iter().filter_map(Workload::mesh_file));
    meshes.into_iter().flat_map(|mesh| SceneArgs::default().files(&folder.join(mesh))).collect()
}

/// Where the meshes of a workload file are.
pub fn scenes_folder(given: Option<&Path>, workload_file: Option<&Path>) -> PathBuf {
    let beside =
        || workload_file.unwrap_or("bench/workloads.json".as_ref()).with_file_name("scenes");
    given.map_or_else(beside, Path::to_owned)
}
