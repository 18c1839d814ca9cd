//! The options of whatever renders. A suite file's keys are these same options.

mod camera;
mod camera_file;
mod code;
mod device;
pub mod idle;
mod lighting;
mod look;
mod sampling;
mod scene;
mod shot;
mod time;
pub mod values;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rastrum::unstable::{fixed_function, load_cameras_and_files};
use rastrum::{
    BackendKind, Bounds, CalibratedCamera, Error, Missing, Renderer, Result, Scene, Settings,
    Transparency,
};

pub use camera::CameraArgs;
pub use device::{BackendChoice, DeviceArgs, announce, warn_of};
pub use lighting::LightingArgs;
pub use sampling::SamplingArgs;
pub use scene::{SceneArgs, is_staged, named_files};
pub use shot::{FlowTarget, Shot, Variation};
pub use time::TimeRange;

/// A shot, and the one back end that draws it.
#[derive(Clone, Debug, clap::Args)]
pub struct DrawArgs {
    /// Auto takes CUDA where it works, else the CPU; a named one never falls back
    #[arg(long, default_value = "auto", value_parser = BackendChoice::parser())]
    pub backend: BackendChoice,
    #[command(flatten)]
    pub shot: ShotArgs,
    #[command(flatten)]
    pub device: DeviceArgs,
}

impl DrawArgs {
    pub fn open(&self) -> Result<Renderer> {
        self.device.open(self.backend)
    }
}

/// What to draw of a scene file, from where and how.
#[derive(Clone, Debug, Default, PartialEq, clap::Args)]
pub struct ShotArgs {
    #[command(flatten)]
    pub camera: camera::CameraArgs,
    #[command(flatten)]
    pub look: look::LookArgs,
    #[command(flatten)]
    pub scene: SceneArgs,
}

impl ShotArgs {
    /// Loads the scene at `path` and aims the cameras at it, for all of `renderers` to draw alike.
    pub fn prepare(&self, path: &Path, renderers: &[Renderer]) -> Result<(Shot, Vec<Missing>)> {
        let backends = || renderers.iter().map(|renderer| renderer.device().backend);
        let mut settings = self.settings(backends())?;
        let views = self.camera.file_views()?;
        let loaded = self.scene.load(path, settings.materials)?;
        self.light(&loaded.scene, backends(), &mut settings);
        let shot = self.aim(Arc::new(loaded.scene), path, views, settings)?;
        loaded.warnings.iter().for_each(crate::console::warn);
        Ok((shot, loaded.missing))
    }

    /// The camera file, the environment and the code, with the files that they name.
    pub fn files(&self) -> Vec<PathBuf> {
        let cameras = self.camera.cameras.iter().flat_map(|path| load_cameras_and_files(path));
        let files = cameras.flat_map(|(_, files)| files).chain(self.look.light.environment.clone());
        files.chain(self.look.sampling.code.files()).collect()
    }

    /// The settings that all of `backends` draw alike.
    pub fn settings(&self, backends: impl IntoIterator<Item = BackendKind>) -> Result<Settings> {
        self.camera.check_ranges()?;
        let mut defaults = Settings::default();
        defaults.up = self.camera.viewpoint().up;
        if backends.into_iter().any(|backend| backend == BackendKind::Wgpu) {
            defaults.transparency = Transparency::Ordered;
        }
        self.look.apply(defaults)
    }

    /// Adds to `settings` the lighting that `scene` asks for, where no option says otherwise.
    /// wgpu refuses an option that it lacks, but only warns of a scene's wish.
    pub fn light(
        &self,
        scene: &Scene,
        backends: impl IntoIterator<Item = BackendKind>,
        settings: &mut Settings,
    ) {
        let mut lit = settings.clone();
        self.look.lighting(settings).or(&scene.lighting).apply(&mut lit);
        if backends.into_iter().all(|backend| backend != BackendKind::Wgpu) {
            *settings = lit;
        } else if fixed_function::reduce_settings(&mut settings.clone()).is_empty() {
            for what in fixed_function::reduce_settings(&mut lit) {
                crate::console::warn(format_args!("the scene asks for {what}, which wgpu lacks"));
            }
        }
    }

    /// Aims the `views` of a camera file, or else the options' cameras, at the scene from `path`.
    pub fn aim(
        &self,
        scene: Arc<Scene>,
        path: &Path,
        views: Option<Vec<CalibratedCamera>>,
        settings: Settings,
    ) -> Result<Shot> {
        self.scene.refuse_time_range()?;
        self.aim_within(None, scene, path, views, settings)
    }

    /// The same for a scene that will move within the bounds `moving`, if there are any.
    pub fn aim_within(
        &self,
        moving: Option<Bounds>,
        scene: Arc<Scene>,
        path: &Path,
        views: Option<Vec<CalibratedCamera>>,
        settings: Settings,
    ) -> Result<Shot> {
        let (viewpoint, size) = (self.camera.viewpoint(), settings.size);
        let bounds = || moving.or_else(|| scene.bounds());
        if let Some(mut views) = views {
            camera_file::fit(&mut views, self.look.size, &viewpoint, bounds())?;
            return Ok(Shot::of_views(scene, &views, settings));
        }
        let cameras = match self.camera.own_camera(&scene.cameras, bounds, is_staged(path))? {
            Some(camera) => vec![camera],
            None if moving.is_some() => viewpoint.cameras(moving, size)?,
            None => viewpoint.frame(&scene, size)?,
        };
        Ok(Shot::new(scene, cameras, settings))
    }
}

/// Changes a setting if its option was given.
fn set<T>(setting: &mut T, given: Option<T>) {
    if let Some(value) = given {
        *setting = value;
    }
}

/// The fault and the hint of a parser's message, on one line and without the usage.
pub fn usage_error(error: &clap::Error) -> Error {
    let text = error.render().to_string();
    // That tip would make a misplaced option into a file's name.
    let is_advice = |line: &str| {
        line.contains("use '-- ") || line.starts_with("Usage:") || line.starts_with("For more")
    };
    let lines = text.lines().take_while(|line| !is_advice(line)).map(str::trim);
    let line = lines.filter(|line| !line.is_empty()).collect::<Vec<_>>().join(" ");
    Error::Invalid(line.trim_start_matches("error: ").replace(" tip: ", "; "))
}
