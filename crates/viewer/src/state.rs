//! Everything that the user has chosen, and the frame that follows from it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use glam::DVec2;
use rastrum::CalibratedCamera;
use rastrum_core::{
    BackendKind, Bounds, Camera, Lighting, Output, Result, SceneLighting, Settings, Transparency,
    fixed_function, srgb,
};
pub use rastrum_image::figure::Layer;

use crate::code::{Code, Uniforms};
use crate::frozen::Frozen;
use crate::model::Model;
use crate::orbit::Orbit;
use crate::pace::{Allowed, Effort};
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

/// Where a scene is first seen from.
#[derive(Clone, Copy, Debug)]
pub enum FirstView {
    /// Through this camera.
    Through(Camera),
    /// From this camera's direction and with its lens, but far enough to turn the scene in view.
    Like(Camera),
}

pub struct State {
    pub model: Option<Arc<Model>>,
    /// Those of the pose that was loaded first, so that steering keeps one scale.
    pub bounds: Bounds,
    pub orbit: Orbit,
    /// Looks through one of the scene's cameras instead of `orbit`.
    pub scene_camera: Option<usize>,
    /// Those of a camera file that was opened, and the one that `orbit` last took over from.
    pub views: Vec<CalibratedCamera>,
    pub view: usize,
    /// Whether each instance is drawn.
    pub visible: Arc<Vec<bool>>,
    /// The objects whose instances the tree lists.
    pub unfolded: BTreeSet<usize>,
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
    /// The view whose culling is shown, in place of `layer`.
    pub frozen: Option<Frozen>,
    pub timeline: Timeline,
    pub turntable: bool,
    pub continuous: bool,
    /// Whether a moving picture may be drawn smaller, and a resting one with more samples.
    pub drafts: bool,
    pub refines: bool,
    pub tiles: bool,
    pub axes: bool,
    pub magnifier: bool,
    pub help: bool,
}

/// All that decides a frame.
#[derive(Clone)]
pub struct Request {
    pub model: Arc<Model>,
    pub visible: Arc<Vec<bool>>,
    pub camera: Camera,
    pub settings: Settings,
    /// What the settings have been changed by.
    pub effort: Effort,
    /// What went into the settings, unless the back end cannot run it.
    pub code: Option<Code>,
    pub backend: BackendKind,
    pub layer: Layer,
    pub versus: Versus,
    pub frozen: Option<Frozen>,
    /// Whether ids and depth are wanted on the host too.
    pub with_surfaces: bool,
}

impl Request {
    /// Whether the frame of this request serves for `other` too.
    pub fn covers(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.model, &other.model)
            && Arc::ptr_eq(&self.visible, &other.visible)
            && (self.camera, self.backend, self.layer, self.versus)
                == (other.camera, other.backend, other.layer, other.versus)
            && (&self.settings, self.frozen) == (&other.settings, other.frozen)
            && self.with_surfaces >= other.with_surfaces
    }

    /// Whether this shows the scene of `before` from another place or in another pose.
    pub fn has_moved_from(&self, before: &Self) -> bool {
        Arc::ptr_eq(&self.model.scene, &before.model.scene)
            && (self.camera != before.camera || !Arc::ptr_eq(&self.model, &before.model))
    }

    /// This request, which must be a full one, with another effort.
    pub fn with(&self, effort: Effort) -> Self {
        Self { settings: effort.settings(&self.settings), effort, ..self.clone() }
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
            views: Vec::new(),
            view: 0,
            visible: Arc::default(),
            unfolded: BTreeSet::new(),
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
            frozen: None,
            timeline: Timeline::default(),
            turntable: false,
            continuous: false,
            drafts: true,
            refines: true,
            tiles: false,
            axes: false,
            magnifier: false,
            help: false,
        }
    }

    /// Shows a new file, from `first` or else framed.
    pub fn open(&mut self, model: Arc<Model>, first: Option<FirstView>) {
        self.take_lighting_of(&model);
        let own = |camera| model.scene.cameras.iter().position(|own| own.camera == camera);
        (self.bounds, self.timeline) = (model.bounds, Timeline::of(&model));
        self.visible = model.visible_at_first.clone();
        self.unfolded = (model.objects.len() == 1).then_some(0).into_iter().collect();
        (self.model, self.scene_camera, self.orbit) = (Some(model.clone()), None, Orbit::default());
        self.orbit.set_up(self.settings.up.normalize());
        (self.views, self.frozen) = (Vec::new(), None);
        if let Some(FirstView::Through(camera) | FirstView::Like(camera)) = &first {
            self.orbit = Orbit::from_camera(camera, self.bounds, self.settings.up);
        }
        match first {
            Some(FirstView::Through(camera)) => self.scene_camera = own(camera),
            _ => self.frame_scene(),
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

    /// Puts the orbit where one of `views` is.
    pub fn go_to_view(&mut self, index: usize) {
        let Some(view) = self.views.get(index) else { return };
        let camera = view.camera_at(self.settings.size);
        self.orbit = Orbit::from_camera(&camera, self.bounds, self.settings.up);
        (self.view, self.scene_camera) = (index, None);
    }

    /// Frames what is not hidden.
    pub fn frame_scene(&mut self) {
        let bounds = self.model.as_ref().map_or(self.bounds, |it| it.bounds_of(&self.visible));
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

    /// Freezes the culling of the present view, or lets it follow the camera again.
    pub fn toggle_frozen(&mut self) {
        let view = self.request().and_then(Result::ok).filter(|_| self.frozen.is_none());
        self.frozen = view.map(|it| Frozen { camera: it.camera, size: it.settings.size });
    }

    /// Hardware does not tell what it culls.
    fn shown_frozen(&self) -> Option<Frozen> {
        self.frozen.filter(|_| self.backend != BackendKind::Wgpu)
    }

    fn shown_layer(&self) -> Layer {
        self.shown_frozen().map_or(self.layer, |_| Layer::Output(Output::Color))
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
            && self.frozen.is_none()
            && matches!(self.layer, Layer::Output(output) if fixed_function::has_output(output))
    }

    /// Whatever counts or measures pixels needs the frame just as it was asked for.
    pub fn allowed_efforts(&self) -> Allowed {
        let compares = self.can_compare() && self.versus != Versus::Off;
        let is_plain = !(compares || self.tiles || self.magnifier || self.continuous);
        let Layer::Output(output) = self.shown_layer() else {
            return Allowed { drafts: false, more_samples: false };
        };
        let has_shadows = output.is_lit() && self.settings.lighting != Lighting::Direct;
        Allowed {
            drafts: is_plain && self.drafts && !output.is_count(),
            more_samples: is_plain && self.refines && has_shadows && self.frozen.is_none(),
        }
    }

    /// The frame to show, if there is a scene.
    pub fn request(&self) -> Option<Result<Request>> {
        let model = self.model.clone()?;
        let versus = if self.can_compare() { self.versus } else { Versus::Off };
        let mut settings = self.settings.clone();
        settings.outputs = vec![self.shown_layer().output()];
        let [red, green, blue] =
            self.background_srgb.map(|code| srgb::to_linear(f32::from(code) / 255.0));
        settings.background = [red, green, blue, 1.0];
        if versus != Versus::Off || self.backend == BackendKind::Wgpu {
            settings.transparency = Transparency::Ordered;
            fixed_function::reduce_settings(&mut settings);
        }
        settings.ground &= settings.lighting != Lighting::Direct;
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
        let (backend, layer, with_surfaces) =
            (self.backend, self.shown_layer(), self.magnifier || self.axes);
        Some(camera.map(|camera| Request {
            model,
            visible: self.visible.clone(),
            camera,
            settings,
            effort: Effort::Full,
            code,
            backend,
            layer,
            versus,
            frozen: self.shown_frozen(),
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
