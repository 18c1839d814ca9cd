//! How a frame is made to fit: smaller queues, then views in batches, then no clusters, then pages
//! of the scene on the host, and last the software sampler. `docs/reference/limits.md` tells users the same.

use std::borrow::Cow;
use std::ops::Range;

use rastrum_core::{Effects, Sampler, Settings};
use rastrum_kernels::layouts::{ShadeView, SurfaceMatrix, View, Winner};

use super::schedule::Views;
use super::worlds::DeviceWorlds;
use crate::geometry::DeviceScene;
use crate::passes::{BehindPass, Capacities, Images};
use crate::shading;

/// When memory is short, queues get an eighth of it, up to this.
const MAX_QUEUE_SHARE: u64 = 1 << 30;

/// What a frame asks for besides the scene and the queues. A plan lasts while this stays the same.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Load {
    pub cameras: usize,
    /// The keys, images and tables of one camera.
    pub camera_bytes: u64,
    /// The matrices of one camera.
    matrices: usize,
    /// Whether it wants textures in mipmapped arrays.
    pub wants_arrays: bool,
}

impl Load {
    pub fn of(scene: &DeviceScene, cameras: usize, settings: &Settings) -> Self {
        let matrices = shading::matrices_per_camera(scene, settings);
        let world = if scene.has_worlds { DeviceWorlds::camera_bytes(scene) } else { 0 };
        let views = Views::new(scene, 1, settings).keyed_count();
        let colors = settings.outputs.iter().filter(|output| output.is_color()).count();
        let keeps_samples = settings.msaa > 1 && scene.list.is_ordered(settings);
        let blended_samples = if keeps_samples { colors * settings.msaa as usize } else { 0 };
        let winners = if scene.list.is_wide() { views } else { 0 };
        let pixel = views * size_of::<u64>()
            + winners * size_of::<Winner>()
            + Images::pixel_bytes(settings)
            + blended_samples * size_of::<[f32; 4]>();
        let tables = matrices * size_of::<SurfaceMatrix>()
            + (views + 1) * size_of::<View>()
            + size_of::<ShadeView>()
            + world;
        let bytes = pixel * settings.size.pixel_count()
            + tables
            + BehindPass::camera_bytes(scene, settings);
        let is_textured = settings.materials && !scene.scene.textures.is_empty();
        let wants_arrays = settings.sampler == Sampler::Hardware
            && !needs_exact_sampler(settings)
            && is_textured
            && shading::filters_textures(settings);
        // A world's tables count toward the same limit, and so do winners, which ids must number.
        let others = world + winners * size_of::<Winner>() * settings.size.pixel_count();
        let matrices = matrices + others / size_of::<SurfaceMatrix>();
        Self { cameras, camera_bytes: bytes as u64, matrices, wants_arrays }
    }
}

/// Rule 7. What the texture units give one lane can differ in its last bit with the lanes beside
/// it, which must not reach ids or depth.
fn needs_exact_sampler(settings: &Settings) -> bool {
    Effects::of(settings).decides_visibility()
}

/// The fallbacks that a load has needed so far.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Plan {
    pub load: Load,
    pub capacities: Capacities,
    pub forces_sampler: bool,
    /// Whether the frame runs a user's stage that reads clusters.
    pub needs_clusters: bool,
    /// Whether the device has been found to lack room for clusters that are not needed.
    pub forgoes_clusters: bool,
    /// The device memory that there was when it last fell back.
    pub ceiling: Option<u64>,
    /// The capacities with no fallback.
    full: Capacities,
    /// The most cameras that the device holds at once.
    most_cameras: usize,
    /// How often memory has run out. Each time, the queues are given less and allowed more.
    shortages: u32,
    /// Whether more shortages would change nothing.
    is_tightest: bool,
}

impl Plan {
    /// The plan for a device with memory to spare.
    pub fn new(load: Load, full: Capacities) -> Self {
        Self {
            load,
            capacities: full,
            forces_sampler: false,
            needs_clusters: false,
            forgoes_clusters: false,
            ceiling: None,
            full,
            most_cameras: usize::MAX,
            shortages: 0,
            is_tightest: false,
        }
    }

    /// The plan to start from for another load.
    pub fn restart(&self, load: Load) -> Self {
        Self::new(load, self.full)
    }

    pub fn is_tight(&self) -> bool {
        self.shortages > 0
    }

    pub fn uses_arrays(&self) -> bool {
        self.load.wants_arrays && !self.forces_sampler
    }

    /// What a frame is drawn with: `asked`, with the software sampler where that is forced.
    pub fn settings<'a>(&self, asked: &'a Settings) -> Cow<'a, Settings> {
        let mut settings = Cow::Borrowed(asked);
        if self.forces_sampler || needs_exact_sampler(asked) {
            settings.to_mut().sampler = Sampler::Exact;
        }
        settings
    }

    pub fn batch_count(&self) -> usize {
        let by_matrices = self.full.matrices / self.load.matrices.max(1);
        self.load.cameras.div_ceil(self.most_cameras.min(by_matrices).max(1))
    }

    pub fn batch_length(&self) -> usize {
        self.load.cameras.div_ceil(self.batch_count())
    }

    /// The cameras drawn with `camera`. The last batch overlaps the one before it, so that all are
    /// of one length and share their passes and graph.
    pub fn batch_of(&self, camera: usize) -> Range<usize> {
        let length = self.batch_length();
        let start = (camera / length * length).min(self.load.cameras - length);
        start..start + length
    }

    /// Counts a shortage. Returns false if no fallback is left.
    pub fn tighten(&mut self) -> bool {
        if !self.is_tightest {
            self.shortages += 1;
        } else if self.uses_arrays() {
            (self.forces_sampler, self.shortages) = (true, 1);
        } else {
            return false;
        }
        true
    }

    /// Divides the device's memory among queues, images and a scene of `scene` bytes. Returns the
    /// scene's share.
    pub fn divide(&mut self, ceiling: u64, scene: u64) -> u64 {
        let Load { cameras, camera_bytes, .. } = self.load;
        let left_by = |cameras: usize| {
            ceiling
                .saturating_sub(scene)
                .saturating_sub(camera_bytes.saturating_mul(cameras as u64))
        };
        // Queues make do with less than their share if that spares batches, or the host.
        let share = (ceiling / 8).clamp(4, MAX_QUEUE_SHARE);
        let queues = match (left_by(cameras), left_by(1)) {
            (left, _) if left >= share / 2 => left,
            (_, left) if left >= share / 4 => left.min(share),
            _ => share,
        };
        self.capacities = self.full.within(queues);
        for _ in 1..self.shortages {
            self.capacities = self.capacities.shrunk().unwrap_or(self.capacities);
        }
        // Tables that grow with the scene, and the rounding to pages, are found only by trying.
        let margin = self.shortages.checked_sub(3).map_or(0, |doublings| (share / 4) << doublings);
        let room = ceiling.saturating_sub(queues + margin);
        let for_images = if scene + camera_bytes <= room { room - scene } else { room / 4 };
        self.most_cameras = (for_images / camera_bytes).max(1) as usize;
        let scene_room = room.saturating_sub(camera_bytes * self.batch_length() as u64);
        self.is_tightest = room <= camera_bytes && self.capacities.shrunk().is_none();
        let is_reduced = self.capacities != self.full || self.most_cameras < cameras;
        self.ceiling = (is_reduced || self.forces_sampler).then_some(ceiling);
        scene_room
    }
}
