//! One try at a batch of cameras: records its passes, runs them, and sees if a queue was full.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::Zeroable;
use rastrum_core::{Camera, Result, Scene, Settings, rules};
use rastrum_gpu::{Buffer, Heap, Launch};
use rastrum_kernels::layouts::{self, Frame, Surfaces, Tally, View};

use super::plan::{Load, Plan};
use super::schedule::Views;
use super::user_code::ShaderBuffer;
use super::{schedule, user_code};
use crate::geometry::{DeviceScene, Motion};
use crate::output::extract;
use crate::passes::{Capacities, Images, Pass, Recording};
use crate::shading::ShadingTables;

const _: () = {
    assert!(layouts::SUBPIXEL_BITS as u32 == rules::SUBPIXEL_BITS);
    assert!(
        layouts::GUARD_BAND_SUBPIXELS as u32 == rules::GUARD_BAND_PIXELS << rules::SUBPIXEL_BITS
    );
    assert!(layouts::MIN_CLIP_W == rules::MIN_CLIP_W);
    assert!(layouts::MIN_VERTEX_DEPTH == rules::MIN_VERTEX_DEPTH);
};

/// What stays on the device from one frame to the next.
pub(crate) struct FrameState {
    pub heap: Arc<Heap>,
    pub scene: DeviceScene,
    pub shading: ShadingTables,
    pub motion: Motion,
    pub keys: Buffer<u64>,
    pub images: Images,
    /// Where outputs pass through to be read.
    pub staging: Buffer<u32>,
    /// The last frame's counts, if it was asked to keep them.
    pub tally: Buffer<Tally>,
    pub plan: Plan,
    /// The frame's cameras that `keys` and `images` hold: all, unless it is drawn in batches.
    pub held: Range<usize>,
    views: Buffer<View>,
    shader: ShaderBuffer,
    passes: Vec<Box<dyn Pass>>,
    /// The number of cameras and the settings that `passes` were made for.
    passes_for: Option<(usize, Settings)>,
}

/// What to draw.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub cameras: &'a [Camera],
    pub settings: &'a Settings,
    pub keep_tally: bool,
}

impl FrameState {
    pub fn new(heap: &Arc<Heap>, capacities: Capacities) -> Result<Self> {
        Ok(Self {
            heap: heap.clone(),
            scene: DeviceScene::new(heap, Arc::default())?,
            shading: ShadingTables::new(heap),
            motion: Motion::new(heap),
            keys: Buffer::empty(heap),
            images: Images::default(),
            staging: Buffer::empty(heap),
            tally: Buffer::empty(heap),
            views: Buffer::empty(heap),
            plan: Plan::new(Load::default(), capacities),
            held: 0..0,
            shader: ShaderBuffer::new(heap),
            passes: Vec::new(),
            passes_for: None,
        })
    }

    pub fn set_scene(&mut self, scene: Arc<Scene>) -> Result<()> {
        self.scene = DeviceScene::new(&self.heap, scene)?;
        self.shading = ShadingTables::new(&self.heap);
        self.plan = self.plan.restart(Load::default());
        self.motion = Motion::new(&self.heap);
        self.drop_passes();
        Ok(())
    }

    /// Lets go of the queues and images, which may be larger than the next frame needs.
    pub fn release(&mut self) {
        self.drop_passes();
        (self.keys, self.staging) = (Buffer::empty(&self.heap), Buffer::empty(&self.heap));
        (self.images, self.held) = (Images::default(), 0..0);
        self.views = Buffer::empty(&self.heap);
        self.shading.release();
    }

    /// Returns what `run` made of the launches, or None if a queue was full.
    pub fn try_to_draw<T>(
        &mut self,
        request: Request,
        capacities: Capacities,
        run: impl Fn(&[Launch]) -> Result<T>,
    ) -> Result<Option<T>> {
        self.make_passes(request, capacities)?;
        let uniforms = self.shading.prepare(&self.scene, request.cameras, request.settings)?;
        self.motion.settle(&mut self.scene, self.shading.geometry())?;
        let views = Views::new(&self.scene, request.cameras.len() as u32, request.settings);
        let frame = self.begin(request, &views, uniforms.surfaces)?;
        // They come last, as they get only the memory that is left.
        self.consider_clusters(request)?;
        let mut recording = Recording {
            frame,
            uniforms,
            images: &self.images,
            heap: &self.heap,
            scene: &self.scene,
            keeps_tally: request.keep_tally,
            launches: Vec::from_iter(self.shading.compose(&frame, views.step())),
        };
        self.shader.bind(&mut recording, views.step(), request.settings)?;
        for pass in &mut self.passes {
            pass.record(&mut recording)?;
        }
        user_code::edit(&mut recording.launches, request.settings);
        let result = run(&recording.launches)?;
        let mut fitted = true;
        for pass in &mut self.passes {
            fitted &= pass.fitted()?;
        }
        Ok(fitted.then_some(result))
    }

    fn make_passes(&mut self, request: Request, capacities: Capacities) -> Result<()> {
        let (count, settings) = (request.cameras.len(), request.settings);
        if !self.passes_for.as_ref().is_some_and(|made| made.0 == count && made.1 == *settings) {
            self.drop_passes();
            self.passes =
                schedule::passes(&self.heap, &self.scene, count as u32, settings, capacities)?;
            self.passes_for = Some((count, settings.clone()));
        }
        Ok(())
    }

    pub fn drop_passes(&mut self) {
        // New passes may make new tables of draws.
        self.motion.unsettle();
        (self.passes, self.passes_for) = (Vec::new(), None);
    }

    /// Uploads what changes with every frame.
    fn begin(&mut self, request: Request, views: &Views, surfaces: Surfaces) -> Result<Frame> {
        let Request { cameras, settings, keep_tally } = request;
        self.keys.resize(views.keyed_count().saturating_mul(settings.size.pixel_count()))?;
        self.images.prepare(&self.heap, cameras.len(), settings)?;
        self.staging.resize(settings.size.pixel_count().min(extract::STAGED_PIXELS))?;
        self.views.assign(&views.records(cameras, settings))?;
        self.tally.assign(&[Tally::zeroed()][..usize::from(keep_tally)])?;
        Ok(Frame {
            keys: self.keys.span(),
            views: self.views.span(),
            draws: self.scene.draws.span(),
            tally: self.tally.span(),
            width: settings.size.width as i32,
            height: settings.size.height as i32,
            half_viewport: rules::half_viewport(settings.size),
            guard_band: rules::guard_band(settings.size),
            surfaces,
        })
    }
}
