//! One try at a batch of cameras: records its passes, runs them, and sees if a queue was full.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::Zeroable;
use rastrum_core::{Camera, Edit, Error, Result, Scene, Settings, rules};
use rastrum_gpu::{Buffer, Heap, Launch, Role, Uploads};
use rastrum_kernels::Span;
use rastrum_kernels::layouts::{self, Frame, Surfaces, Tally, View, Winner};
use rastrum_lighting::Backdrop;

use super::plan::{Load, Plan};
use super::request::{Batch, Cost, Request, Run};
use super::rescue::Rescue;
use super::schedule::{Shape, Views};
use super::user_code::ShaderBuffer;
use super::worlds::DeviceWorlds;
use super::{schedule, user_code};
use crate::geometry::{DeviceScene, Motion};
use crate::passes::{Capacities, Demand, Images, Pass, Recording, record_backdrop};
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
    pub worlds: DeviceWorlds,
    pub keys: Buffer<u64>,
    /// In a wide scene, one for each key.
    pub winners: Buffer<Winner>,
    pub images: Images,
    /// The last frame, if it is whole.
    pub last: Option<(Vec<Camera>, Settings)>,
    /// The last frame's counts, if it was asked to keep them.
    pub tally: Buffer<Tally>,
    pub plan: Plan,
    /// The frame's cameras that `keys` and `images` hold: all, unless it is drawn in batches.
    pub held: Range<usize>,
    /// What the kernels were told of those.
    frame: Frame,
    views: Buffer<View>,
    shader: ShaderBuffer,
    passes: Vec<Box<dyn Pass>>,
    passes_for: Option<Shape>,
    /// Whether a frame has fitted the queues of `passes`.
    queues_have_fitted: bool,
    /// What recent frames asked of the queues. New passes start with room for it.
    demand: Demand,
    rescue: Rescue,
}

impl FrameState {
    pub fn new(heap: &Arc<Heap>, capacities: Capacities) -> Result<Self> {
        Ok(Self {
            heap: heap.clone(),
            scene: DeviceScene::new(heap, Arc::default(), capacities.span_ids)?,
            shading: ShadingTables::new(heap),
            motion: Motion::new(heap),
            worlds: DeviceWorlds::new(heap),
            keys: Buffer::empty(heap),
            winners: Buffer::empty(heap),
            images: Images::default(),
            last: None,
            frame: Frame::zeroed(),
            queues_have_fitted: false,
            demand: Demand::default(),
            rescue: Rescue::new(heap),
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
        self.scene = DeviceScene::new(&self.heap, scene, self.plan.capacities.span_ids)?;
        self.last = None;
        self.shading = ShadingTables::new(&self.heap);
        self.plan = self.plan.restart(Load::default());
        self.motion = Motion::new(&self.heap);
        self.drop_passes();
        Ok(())
    }

    pub fn edit(&mut self, edit: Edit) -> Result<()> {
        self.last = None;
        let changes_kind = self.scene.edit(edit)?;
        self.shading.forget(edit, changes_kind);
        match edit {
            Edit::Visibility { .. } => self.motion.unsettle(),
            // Passes that keep order hold the colours of flat materials.
            Edit::Material(..) | Edit::Tints { .. } if changes_kind || self.has_ordered_pass() => {
                self.drop_passes();
            }
            _ => {}
        }
        Ok(())
    }

    fn has_ordered_pass(&self) -> bool {
        self.passes_for.as_ref().is_some_and(|shape| shape.is_ordered(&self.scene))
    }

    /// Lets go of the queues and images, which may be larger than the next frame needs.
    pub fn release(&mut self) {
        self.drop_passes();
        self.keys = Buffer::empty(&self.heap);
        self.winners = Buffer::empty(&self.heap);
        (self.images, self.held) = (Images::default(), 0..0);
        self.views = Buffer::empty(&self.heap);
        self.shading.release();
        self.worlds.release();
    }

    /// The cameras that the device holds.
    pub fn batch(&self) -> Batch<'_> {
        let Self { frame, images, scene, .. } = self;
        Batch { cameras: self.held.clone(), frame: *frame, images, scene }
    }

    /// Draws the cameras `held`, which are those of `request`. Returns false if a queue was full.
    pub(super) fn try_to_draw(&mut self, request: Request, cost: &mut Cost) -> Result<bool> {
        self.make_passes(request)?;
        let skips_wait = matches!(request.run, Run::Queue)
            && self.queues_have_fitted
            && !self.plan.is_tight()
            && self.rescue.is_enough(&self.heap, &self.passes, request.settings)?;
        let mut launches = self.record(request, skips_wait)?;
        let ending = (request.ending)(&self.batch())?;
        launches.extend(ending.finishing);
        let device = &self.heap.device;
        match request.run {
            _ if skips_wait => {
                launches.extend(ending.delivering);
                return device.queue(&launches).map(|()| true);
            }
            Run::Wait | Run::Queue => device.start(&launches)?,
            Run::By(run) => run(&launches)?,
        }
        device.queue(&ending.delivering)?;
        let mut fitted = true;
        for pass in &mut self.passes {
            fitted &= pass.fitted()?;
        }
        let ms = device.finish()?;
        self.queues_have_fitted = fitted;
        if fitted {
            cost.ms += ms;
            cost.idle_stage =
                cost.idle_stage.or(user_code::idle_stage(&launches, request.settings));
            self.note_demand();
        }
        Ok(fitted)
    }

    fn record(&mut self, request: Request, skips_wait: bool) -> Result<Vec<Launch>> {
        let Request { cameras, settings, .. } = request;
        let mut uploads = Uploads::default();
        let own_lights = self.worlds.has_lights();
        let mut uniforms =
            self.shading.prepare(&self.scene, (cameras, own_lights), settings, &mut uploads)?;
        self.motion.settle(&mut self.scene, self.shading.geometry())?;
        let camera_draws = self.worlds.place(&self.scene, self.held.clone(), &mut uniforms)?;
        let views = Views::new(&self.scene, cameras.len() as u32, settings);
        self.frame = self.begin(request, &views, uniforms.surfaces, &mut uploads)?;
        self.frame.camera_draws = camera_draws;
        uniforms.surfaces.winners = self.prepare_winners(settings)?;
        self.frame.surfaces.winners = uniforms.surfaces.winners;
        // They come last, as they get only the memory that is left.
        self.consider_clusters(request)?;
        let backdrop = self.shading.shared.and_then(|shared| shared.backdrop);
        let mut picking = request.picker.map(|picker| picker(&self.batch())).transpose()?;
        // A backdrop reads every sample's colour.
        picking.iter_mut().for_each(|picking| picking.covers_colors &= backdrop.is_none());
        let mut recording = Recording {
            settings: &Backdrop::frame_settings(backdrop.as_ref(), settings),
            cameras,
            frame: self.frame,
            uniforms,
            images: &self.images,
            heap: &self.heap,
            scene: &self.scene,
            keeps_tally: request.keep_tally,
            uploads,
            picking,
            launches: Vec::from_iter(self.shading.compose(&self.frame, views.step())),
        };
        self.shader.bind(&mut recording, views.step(), settings)?;
        for pass in &mut self.passes {
            pass.record(&mut recording)?;
            if skips_wait {
                self.rescue.record(&**pass, &mut recording)?;
            }
        }
        recording.pick();
        if let Some(backdrop) = &backdrop {
            record_backdrop(backdrop, settings, &mut recording);
        }
        user_code::edit(&mut recording.launches, settings);
        recording.uploads.queue(&*self.heap.device)?;
        Ok(recording.launches)
    }

    fn prepare_winners(&mut self, settings: &Settings) -> Result<Span<Winner>> {
        if settings.shader.is_some() {
            self.scene.list.check_narrow("a shader")?;
        }
        let count = if self.scene.list.is_wide() { self.keys.len() } else { 0 };
        let what = "the number of samples in a view of over 2^32 - 1 triangles";
        Error::check_limit(what, count as u64, u32::MAX.into())?;
        self.winners.resize(count).map(|()| self.winners.span())
    }

    fn make_passes(&mut self, Request { cameras, settings, .. }: Request) -> Result<()> {
        let shape = Some(Shape::of(&self.scene, cameras.len(), settings));
        if self.passes_for != shape {
            self.drop_passes();
            let (count, capacities) = (cameras.len() as u32, self.plan.capacities);
            self.passes = schedule::passes(&self.heap, &self.scene, count, settings, capacities)?;
            if !self.plan.is_tight() {
                self.passes.iter_mut().for_each(|pass| pass.expect(self.demand));
            }
            (self.passes_for, self.queues_have_fitted) = (shape, false);
        }
        Ok(())
    }

    /// An old demand fades, but slowly enough to last from one face of a lens to its next turn.
    fn note_demand(&mut self) {
        let most = |of: fn(Demand) -> u64| {
            let faded = of(self.demand) - of(self.demand) / 32;
            self.passes.iter().map(|pass| of(pass.demand())).fold(faded, u64::max)
        };
        self.demand =
            Demand { triangles: most(|it| it.triangles), clip_jobs: most(|it| it.clip_jobs) };
    }

    fn drop_passes(&mut self) {
        // New passes may make new tables of draws.
        self.motion.unsettle();
        (self.passes, self.passes_for) = (Vec::new(), None);
    }

    /// Uploads what changes with every frame.
    fn begin(
        &mut self,
        request: Request,
        views: &Views,
        surfaces: Surfaces,
        uploads: &mut Uploads,
    ) -> Result<Frame> {
        let Request { cameras, settings, keep_tally, .. } = request;
        self.keys.resize(views.keyed_count().saturating_mul(settings.size.pixel_count()))?;
        let pixels = cameras.len().saturating_mul(settings.size.pixel_count());
        self.images.prepare((&self.heap, Role::Frame), Images::drawn_for(settings), pixels)?;
        uploads.assign(&mut self.views, &views.records(cameras, settings))?;
        self.tally.assign(&[Tally::zeroed()][..usize::from(keep_tally)])?;
        Ok(Frame {
            keys: self.keys.span(),
            views: self.views.span(),
            draws: self.scene.draws.span(),
            camera_draws: self.scene.draws.span(),
            tally: self.tally.span(),
            width: settings.size.width as i32,
            height: settings.size.height as i32,
            half_viewport: rules::half_viewport(settings.size),
            guard_band: rules::guard_band(settings.size),
            surfaces,
        })
    }
}
