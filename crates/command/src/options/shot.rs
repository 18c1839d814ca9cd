//! A scene with its views, which a camera file may give sizes and lenses of their own.

use std::ops::Range;
use std::sync::Arc;

use rastrum::glam::DAffine3;
use rastrum::unstable::ViewLight;
use rastrum::{
    Batch, CalibratedCamera, Camera, DerivedOutput, Distortion, FrameStats, Image, Pixels,
    Renderer, Result, Scene, Settings, Size,
};

/// All that a renderer needs.
pub struct Shot {
    pub scene: Arc<Scene>,
    pub cameras: Vec<Camera>,
    pub settings: Settings,
    /// One for each camera, or none if all are undistorted and of the settings' size.
    pub optics: Vec<(Size, Option<Distortion>)>,
    /// One for each camera, or none if all see the same scene in the same light.
    pub variations: Vec<Variation>,
    /// One for each camera, or none if no flow is wanted.
    pub flow_targets: Vec<FlowTarget>,
}

/// The second state of one view.
pub struct FlowTarget {
    pub camera: Camera,
    pub distortion: Option<Distortion>,
    /// Views with the same variation agree in it.
    pub time: Option<f64>,
}

/// How the scene is posed and lit for one view.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Variation {
    pub time: Option<f64>,
    pub light: ViewLight,
    /// The only objects that show, each with its pose.
    pub placed: Option<Vec<(usize, DAffine3)>>,
}

impl Shot {
    pub fn new(scene: Arc<Scene>, cameras: Vec<Camera>, settings: Settings) -> Self {
        let (optics, variations, flow_targets) = Default::default();
        Self { scene, cameras, settings, optics, variations, flow_targets }
    }

    pub fn subject(&self) -> rastrum_causes::Subject<'_> {
        rastrum_causes::Subject {
            scene: &self.scene,
            cameras: &self.cameras,
            settings: &self.settings,
        }
    }

    pub fn of_views(scene: Arc<Scene>, views: &[CalibratedCamera], settings: Settings) -> Self {
        let optics = views
            .iter()
            .map(|view| (view.size.unwrap_or(settings.size), view.distortion))
            .collect();
        Self {
            optics,
            ..Self::new(scene, views.iter().map(|view| view.camera).collect(), settings)
        }
    }

    pub fn optics_of(&self, view: usize) -> (Size, Option<Distortion>) {
        self.optics.get(view).copied().unwrap_or((self.settings.size, None))
    }

    /// One view as a camera file has it, whose picture is `name`.
    pub fn calibrated(&self, view: usize, name: String) -> CalibratedCamera {
        let (size, distortion) = self.optics_of(view);
        let mut calibrated = CalibratedCamera::new(name, self.cameras[view], size);
        calibrated.distortion = distortion;
        calibrated
    }

    /// Splits the views into those that are drawn together: alike, and of about `samples` in all.
    pub fn batches(&self, samples: usize) -> impl Iterator<Item = Range<usize>> {
        let per_pixel = (self.settings.msaa * self.settings.ssaa.pow(2)) as usize;
        // Shading holds a matrix for each draw of each view, which weighs as much as 8 samples.
        let draws: usize = self.scene.instances.iter().map(|each| each.primitives.len()).sum();
        let batch_from = move |first: usize| {
            let (size, _) = self.optics_of(first);
            let is_plain = |&view: &usize| {
                self.optics_of(view) == (size, None)
                    && self.variations.get(view) == self.variations.get(first)
            };
            let alike = (first..self.cameras.len()).take_while(is_plain);
            let count = alike
                .take(samples / (size.pixel_count() * per_pixel).max(8 * draws))
                .count()
                .max(1);
            (first < self.cameras.len()).then_some(first..first + count)
        };
        std::iter::successors(batch_from(0), move |last| batch_from(last.end))
    }

    /// Puts the scene that `renderer` holds into the pose of `view`.
    pub fn pose(&self, renderer: &mut Renderer, view: usize) -> Result<()> {
        let Some(Variation { time, placed, .. }) = self.variations.get(view) else { return Ok(()) };
        if let Some(time) = time.filter(|_| !self.scene.rigs.is_empty()) {
            renderer.set_time(None, time)?;
        }
        let Some(placed) = placed else { return Ok(()) };
        renderer.set_visible(0, &vec![false; self.scene.instances.len()])?;
        placed.iter().try_for_each(|&(object, pose)| {
            renderer.set_object_pose(object, pose)?;
            renderer.set_object_visible(object, true)
        })
    }

    /// Draws one view, or one of the `batches`. Its variation is for the caller to apply.
    pub fn draw(
        &self,
        renderer: &mut Renderer,
        views: Range<usize>,
        settings: &Settings,
    ) -> Result<FrameStats> {
        let (mut settings, (size, distortion)) = (settings.clone(), self.optics_of(views.start));
        settings.size = size;
        match distortion {
            Some(distortion) => {
                renderer.draw_distorted(&self.cameras[views.start], distortion, &settings)
            }
            None => renderer.draw(&self.cameras[views], &settings),
        }
        .inspect(super::warn_of)
    }

    /// Like [`draw`](Self::draw) for `outputs` alone. Gives each one's image of each view.
    pub fn derive(
        &self,
        renderer: &mut Renderer,
        views: Range<usize>,
        settings: &Settings,
        outputs: &[DerivedOutput],
    ) -> Result<(Vec<Vec<Image>>, FrameStats)> {
        let (mut settings, (size, distortion)) = (settings.clone(), self.optics_of(views.start));
        (settings.size, settings.outputs) = (size, Vec::new());
        let targets = self.flow_targets.get(views.clone()).unwrap_or_default();
        let (cameras, lenses): (Vec<_>, Vec<_>) =
            targets.iter().map(|target| (target.camera, target.distortion)).unzip();
        let own_lenses = vec![distortion; views.len()];
        let mut batch = Batch::new(&self.cameras[views.clone()], &settings);
        (batch.distortions, batch.derived) = (&own_lenses, outputs);
        (batch.flow_to.cameras, batch.flow_to.distortions) = (&cameras, &lenses);
        batch.flow_to.time = targets.first().and_then(|target| target.time);
        let array = |output| Ok(vec![0; renderer.derived_words(&batch, output)?]);
        let mut arrays = outputs.iter().map(array).collect::<Result<Vec<_>>>()?;
        let mut words = Vec::from_iter(arrays.iter_mut().map(Vec::as_mut_slice));
        let stats = renderer.render(&batch, &mut words)?;
        let images = |values: Vec<u32>| {
            let channels = values.len() / views.len() / size.pixel_count();
            let floats = |view: &[u32]| view.iter().copied().map(f32::from_bits).collect();
            let image = |view| Image::new(size, channels as u32, Pixels::F32(floats(view)));
            values.chunks(values.len() / views.len()).map(image).collect()
        };
        Ok((arrays.into_iter().map(images).collect::<Result<_>>()?, stats))
    }
}
