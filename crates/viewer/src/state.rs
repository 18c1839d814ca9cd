//! Everything that the user has chosen, and the frame that follows from it.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::DVec2;
use rastrum_core::{
    BackendKind, Bounds, Camera, Output, Result, SceneLighting, Settings, Transparency,
    fixed_function, srgb,
};
pub use rastrum_image::figure::Layer;

use crate::code::{Code, Uniforms};
use crate::model::Model;
use crate::orbit::Orbit;
use crate::timeline::Timeline;

const DEFAULT_BACKGROUND: [u8; 3] = [0x24, 0x27, 0x2e];
const TURNTABLE_RADIANS_PER_SECOND: f64 = 0.6;

/// How the hardware's picture is shown beside the software's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Versus {
    Off,
    Split,
    Difference,
}

pub struct State {
    pub model: Option<Arc<Model>>,
    /// Those of the pose that was loaded first, so that steering keeps one scale.
    pub bounds: Bounds,
    pub orbit: Orbit,
    /// Looks through one of the scene's cameras instead of `orbit`.
    pub scene_camera: Option<usize>,
    pub backend: BackendKind,
    /// The flags that chose a back end's device.
    pub device_words: BTreeMap<BackendKind, Vec<String>>,
    /// Their size is the viewport's. Their outputs, background and code follow from other fields.
    pub settings: Settings,
    /// What the command's options said, which a scene's own lighting does not change.
    pub given_lighting: SceneLighting,
    pub code: Code,
    pub uniforms: Uniforms,
    pub background_srgb: [u8; 3],
    pub layer: Layer,
    pub versus: Versus,
    /// Where the hardware's side starts, as a share of the width.
    pub split: f32,
    pub timeline: Timeline,
    pub turntable: bool,
    pub continuous: bool,
    pub grid: bool,
    pub magnifier: bool,
    pub help: bool,
}

/// All that decides a frame.
#[derive(Clone)]
pub struct Request {
    pub model: Arc<Model>,
    pub camera: Camera,
    pub settings: Settings,
    /// What went into the settings, unless the back end cannot run it.
    pub code: Option<Code>,
    pub backend: BackendKind,
    pub layer: Layer,
    pub versus: Versus,
    /// Whether ids and depth are wanted on the host too.
    pub with_surfaces: bool,
}

impl Request {
    /// Whether the frame of this request serves for `other` too.
    pub fn covers(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.model, &other.model)
            && (self.camera, self.backend, self.layer, self.versus)
                == (other.camera, other.backend, other.layer, other.versus)
            && self.settings == other.settings
            && self.with_surfaces >= other.with_surfaces
    }
}

impl State {
    /// A background that is not opaque gives way to the default one.
    pub fn new(backend: BackendKind, mut settings: Settings) -> Self {
        let (code, uniforms) = Code::take_from(&mut settings);
        let [red, green, blue, alpha] = settings.background;
        Self {
            model: None,
            bounds: Bounds { min: glam::DVec3::NEG_ONE, max: glam::DVec3::ONE },
            orbit: Orbit::default(),
            scene_camera: None,
            backend,
            device_words: BTreeMap::new(),
            settings,
            given_lighting: SceneLighting::default(),
            code,
            uniforms,
            background_srgb: if alpha < 1.0 {
                DEFAULT_BACKGROUND
            } else {
                [red, green, blue].map(srgb::to_byte)
            },
            layer: Layer::Output(Output::Color),
            versus: Versus::Off,
            split: 0.5,
            timeline: Timeline::default(),
            turntable: false,
            continuous: false,
            grid: false,
            magnifier: false,
            help: false,
        }
    }

    /// Shows a new file, through `camera` or else framed.
    pub fn open(&mut self, model: Arc<Model>, camera: Option<Camera>) {
        self.take_lighting_of(&model);
        let own = model.scene.cameras.iter().position(|own| Some(own.camera) == camera);
        (self.bounds, self.timeline) = (model.bounds, Timeline::of(&model));
        (self.model, self.scene_camera, self.orbit) = (Some(model), None, Orbit::default());
        self.orbit.set_up(self.settings.up.normalize());
        self.frame_scene();
        if let Some(camera) = camera {
            self.orbit = Orbit::from_camera(&camera, self.bounds, self.settings.up);
            self.scene_camera = own;
        }
    }

    /// What the user has chosen stays, unless `model` asks for other lighting than the last one.
    fn take_lighting_of(&mut self, model: &Model) {
        let last = self.model.as_ref().map(|last| last.scene.lighting.clone());
        if last.unwrap_or_default() != model.scene.lighting {
            let mut fresh = Settings::default();
            self.given_lighting.or(&model.scene.lighting).apply(&mut fresh);
            self.settings.environment = None;
            SceneLighting::of(&fresh).apply(&mut self.settings);
        }
    }

    pub fn frame_scene(&mut self) {
        let bounds = self.model.as_ref().map_or(self.bounds, |model| model.bounds);
        let size = self.settings.size;
        self.steer().frame(bounds, f64::from(size.width) / f64::from(size.height));
    }

    /// The orbit, to change it. It first takes over from a camera of the scene.
    pub fn steer(&mut self) -> &mut Orbit {
        if let Some(camera) = self.chosen_camera() {
            self.orbit = Orbit::from_camera(&camera, self.bounds, self.settings.up);
        }
        self.scene_camera = None;
        &mut self.orbit
    }

    fn chosen_camera(&self) -> Option<Camera> {
        Some(self.model.as_ref()?.cameras.get(self.scene_camera?)?.camera)
    }

    /// Whether the picture changes by itself.
    pub fn is_moving(&self) -> bool {
        self.model.is_some() && (self.turntable || self.timeline.playing)
    }

    /// Lets `seconds` pass.
    pub fn advance(&mut self, seconds: f64) {
        if let Some(model) = &self.model {
            self.timeline.advance(seconds, model);
        }
        if self.turntable {
            self.steer().turn(DVec2::X * TURNTABLE_RADIANS_PER_SECOND * seconds);
        }
    }

    /// Only an output of a software back end's own shaders has a counterpart in hardware.
    pub fn can_compare(&self) -> bool {
        let is_users = self.backend == BackendKind::Cuda && self.code.shader.is_some();
        self.backend != BackendKind::Wgpu
            && !is_users
            && matches!(self.layer, Layer::Output(output) if fixed_function::has_output(output))
    }

    /// The frame to show, if there is a scene.
    pub fn request(&self) -> Option<Result<Request>> {
        let model = self.model.clone()?;
        let versus = if self.can_compare() { self.versus } else { Versus::Off };
        let mut settings = self.settings.clone();
        settings.outputs = vec![self.layer.output()];
        let [red, green, blue] =
            self.background_srgb.map(|code| srgb::to_linear(f32::from(code) / 255.0));
        settings.background = [red, green, blue, 1.0];
        if versus != Versus::Off || self.backend == BackendKind::Wgpu {
            settings.transparency = Transparency::Ordered;
            fixed_function::reduce_settings(&mut settings);
        }
        let code = (self.backend == BackendKind::Cuda).then(|| self.code.clone());
        if let Some(code) = &code {
            settings.shader = code.shader_with(&self.uniforms);
            settings.experiment.stages = code.stages.clone();
        } else {
            settings.experiment = Default::default();
        }
        // In the copied command, one `--up` serves both the camera and the lighting.
        if self.scene_camera.is_none() {
            settings.up = self.orbit.up;
        }
        let camera = self.chosen_camera().map_or_else(|| self.orbit.camera(model.bounds), Ok);
        let (backend, layer, with_surfaces) = (self.backend, self.layer, self.magnifier);
        Some(camera.map(|camera| Request {
            model,
            camera,
            settings,
            code,
            backend,
            layer,
            versus,
            with_surfaces,
        }))
    }
}

impl std::fmt::Display for Versus {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.pad(match self {
            Self::Off => "off",
            Self::Split => "split",
            Self::Difference => "difference",
        })
    }
}
