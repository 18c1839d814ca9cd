//! The [`Backend`] that draws on a [`Device`].

use std::ops::Range;
use std::sync::Arc;

use glam::{DAffine3, Vec3};
use rastrum_core::animation::Moment;
use rastrum_core::inspect::{Aspect, Culling, INSPECTION, Inspect, Present, SharedMemory, Tiling};
use rastrum_core::lens::LensMap;
use rastrum_core::sieve::Suspects;
use rastrum_core::{
    Backend, BackendKind, Camera, DeviceInfo, Edit, Error, FrameStats, Image, Instance, Light,
    MeshArray, Output, Result, Scene, Settings,
};
use rastrum_gpu::{Device, Gpu, GpuMemory, Heap, Lender, MemoryLimits, Stream};
use rastrum_lighting::Change;

use crate::debug::{check, culling, inspect, profile};
use crate::frame::{FrameState, Run};
use crate::geometry::{DeviceArray, Item, SecondState, Source, Worlds, sieve};
use crate::output::{Chain, Derivation, Deriver, Destination, Encoding, GpuSlice, Job, Window};
use crate::passes::{Capacities, RaceResult, races};

/// The software rasterizer on an NVIDIA GPU.
pub struct CudaBackend {
    chain: Chain,
    deriver: Deriver,
    window: Window,
    lender: Arc<Lender>,
}

/// Where a frame's outputs go as it is drawn.
#[derive(Clone, Copy)]
pub struct Delivery<'a> {
    /// One for each of the first of the settings' outputs. The others stay on the device.
    pub targets: &'a [GpuSlice],
    /// The form of the colour outputs.
    pub encoding: Encoding,
    /// Whether they must be finished on return, and not only queued.
    pub waits: bool,
}

impl Delivery<'_> {
    /// The outputs stay on the device, to be read.
    pub const NONE: Self = Self { targets: &[], encoding: Encoding::Premultiplied, waits: true };
}

impl CudaBackend {
    /// Opens the GPU numbered `ordinal`, from 0.
    pub fn open(ordinal: usize) -> Result<Self> {
        Self::on_device(Arc::new(Gpu::open(ordinal)?), Capacities::default())
    }

    /// Draws on `device`, with queues of the given sizes.
    pub fn on_device(device: Arc<dyn Device>, capacities: Capacities) -> Result<Self> {
        let chain = Chain::new(FrameState::new(&Heap::new(device), capacities)?);
        let deriver = Deriver::new(&chain.state.heap);
        Ok(Self { chain, deriver, window: Window::default(), lender: Arc::default() })
    }

    /// The number of this back end's GPU. The emulator has none.
    pub fn ordinal(&self) -> Option<usize> {
        self.chain.device().as_gpu().map(Gpu::ordinal)
    }

    /// Holds this back end's memory to `limits` from the next frame on.
    pub fn set_memory_limits(&mut self, limits: MemoryLimits) {
        self.chain.release();
        self.chain.state.set_limits(limits);
    }

    /// Finds which lane wins when several of a warp store to one address in shared memory, for
    /// stores of 8, 32 and 64 bits.
    pub fn probe_write_order(&self) -> Result<[RaceResult; 3]> {
        races(&self.chain.state.heap)
    }

    /// Puts later work on `stream`, or with None on its own again, after all earlier work.
    pub fn use_stream(&self, stream: Option<Stream>) -> Result<()> {
        self.chain.device().use_stream(stream)
    }

    /// Replaces a primitive's positions, and its normals if they are given.
    ///
    /// # Panics
    /// Unless the primitive exists and has as many of each as are given.
    pub fn set_vertices(
        &mut self,
        primitive: usize,
        positions: Source<Vec3>,
        normals: Option<Source<Vec3>>,
    ) -> Result<()> {
        self.chain.forget(Change::Meshes);
        let vertices = self.chain.state.scene.vertices_to_overwrite(primitive)?;
        let device = &*self.chain.state.heap.device;
        positions.copy_to(device, MeshArray::Positions, vertices.positions)?;
        normals
            .map_or(Ok(()), |normals| normals.copy_to(device, MeshArray::Normals, vertices.normals))
    }

    /// Gives a primitive that has normals the `Primitive::smooth_normals` of its present shape.
    ///
    /// # Panics
    /// Unless the primitive exists.
    pub fn recompute_normals(&mut self, primitive: usize) -> Result<()> {
        self.chain.forget(Change::Meshes);
        self.chain.state.scene.recompute_normals(primitive)
    }

    /// Replaces the poses of the instances from `first` on.
    ///
    /// # Panics
    /// Unless they all exist.
    pub fn set_poses(&mut self, first: usize, poses: Source<DAffine3>) -> Result<()> {
        self.chain.forget(Change::Instances);
        self.chain.state.motion.set_poses(&self.chain.state.scene, first, poses)
    }

    /// Sieves some of the scene's primitives, which are of triangles, for doubled faces. Gives `None`
    /// if memory is short or limited, as only a frame knows how to divide it then.
    pub fn sieve(&self, group: &[usize]) -> Result<Option<Suspects>> {
        let meshes = &self.chain.state.scene.meshes;
        if meshes.heap.limits().device.is_some() {
            return Ok(None);
        }
        match sieve::suspects(meshes, group) {
            Err(Error::OutOfMemory { .. }) => Ok(None),
            found => found.map(Some),
        }
    }

    /// Has the frames up to `end_worlds` show `worlds`, whose arrays must live until then. They must
    /// have been checked, which gives the slots. `parts` has each instance's object, and its pose
    /// within that. The frames must have direct lighting, no lens and none of the user's code.
    pub fn begin_worlds(
        &mut self,
        worlds: &Worlds,
        slots_and_views: [usize; 2],
        parts: &[(u32, DAffine3)],
    ) -> Result<()> {
        wait_for_arrays(self.chain.device())?;
        self.chain.state.worlds.begin(worlds, slots_and_views, parts)?;
        self.chain.state.scene.has_worlds = true;
        Ok(())
    }

    /// Says which of the views of all worlds the next frame starts with.
    pub fn start_at_view(&mut self, view: usize) {
        self.chain.state.worlds.first_view = view;
    }

    /// Forgets the last frame. If the frames were `waited` for, it fails where a pose was not sound.
    pub fn end_worlds(&mut self, waited: bool) -> Result<()> {
        self.chain.forget_job();
        self.chain.state.scene.has_worlds = false;
        self.chain.state.worlds.end(waited)
    }

    /// The items of an array on this back end's device, which must hold such.
    pub fn download<T: Item>(&self, array: DeviceArray) -> Result<Vec<T>> {
        wait_for_arrays(self.chain.device())?;
        array.download(self.chain.device())
    }

    /// Draws pinhole views, and writes their outputs as `delivery` says.
    pub fn draw_to(
        &mut self,
        cameras: &[Camera],
        settings: &Settings,
        delivery: Delivery,
    ) -> Result<FrameStats> {
        draw(&mut self.chain, job(cameras, settings, delivery))
    }

    /// Draws one view through the lens `map`, which must have been made for it and `settings`.
    pub fn draw_distorted(
        &mut self,
        (camera, map): (&Camera, &Arc<LensMap>),
        settings: &Settings,
        delivery: Delivery,
    ) -> Result<FrameStats> {
        draw(&mut self.chain, Job { lens: Some(map), ..job(&[*camera], settings, delivery) })
    }

    /// Fills `words` with `output` of the last frame's `views`, as `[view][y][x][channel]`.
    pub fn read_into(
        &mut self,
        output: Output,
        views: Range<usize>,
        encoding: Encoding,
        words: &mut [u32],
    ) -> Result<()> {
        self.chain.read_into(output, views, encoding, words)
    }

    /// Sets the state that flow leads to.
    pub fn set_second_state(&mut self, state: SecondState) -> Result<()> {
        self.deriver.second.set(&mut self.chain.state.scene, state)
    }

    /// Fills `target` for all the `views` of the last frame, which must have
    /// `DerivedOutput::SOURCES`. Unless it `waits`, an array on the device is only queued.
    pub fn derive(
        &mut self,
        (what, views): (Derivation, usize),
        target: Destination,
        waits: bool,
    ) -> Result<()> {
        self.deriver.derive(&mut self.chain, (what, views), target)?;
        if waits { self.chain.device().finish().map(drop) } else { Ok(()) }
    }

    /// Memory on this back end's GPU for the caller to keep. It is outside the memory limit.
    pub fn lend(&self, words: usize) -> Result<GpuMemory> {
        let gpu = self.chain.device().as_gpu();
        let gpu = gpu.ok_or_else(|| Error::Device("the device is not a GPU".into()))?;
        let lend = || self.lender.lend(gpu, words.saturating_mul(4), None);
        lend().or_else(|_| {
            self.chain.state.heap.flush();
            lend()
        })
    }
}

/// On the caller's stream, work is in order with the caller's own use of its arrays.
fn wait_for_arrays(device: &dyn Device) -> Result<()> {
    let own_stream = device.as_gpu().filter(|gpu| !gpu.has_callers_stream());
    own_stream.map_or(Ok(()), Gpu::wait_for_default_stream)
}

fn job<'a>(cameras: &'a [Camera], settings: &'a Settings, delivery: Delivery<'a>) -> Job<'a> {
    let Delivery { targets, encoding, waits } = delivery;
    let run = if waits { Run::Wait } else { Run::Queue };
    Job { targets, encoding, run, ..Job::new(cameras, settings) }
}

fn draw(chain: &mut Chain, job: Job) -> Result<FrameStats> {
    let is_checked = job.settings.experiment.check;
    if is_checked {
        chain.state.scene.list.check_narrow("checking the stages")?;
        check::check(chain, job)?;
    }
    let (stats, _) = chain.draw(job)?;
    match stats.idle_stage.filter(|_| is_checked) {
        Some(stage) => Err(check::not_run(stage)),
        None => Ok(stats),
    }
}

impl Backend for CudaBackend {
    fn device(&self) -> DeviceInfo {
        DeviceInfo::new(BackendKind::Cuda, self.chain.device().name())
    }

    fn set_scene(&mut self, scene: Arc<Scene>) -> Result<()> {
        self.chain.state.set_scene(scene)?;
        self.deriver = Deriver::new(&self.chain.state.heap);
        self.chain.forget(Change::Meshes);
        Ok(())
    }

    fn set_vertices(
        &mut self,
        primitive: usize,
        positions: &[Vec3],
        normals: Option<&[Vec3]>,
    ) -> Result<()> {
        Self::set_vertices(self, primitive, Source::Host(positions), normals.map(Source::Host))
    }

    fn set_poses(&mut self, first: usize, poses: &[DAffine3]) -> Result<()> {
        Self::set_poses(self, first, Source::Host(poses))
    }

    fn set_moment(&mut self, moment: &Moment) -> Result<()> {
        self.chain.forget(Change::Meshes);
        let FrameState { scene, motion, .. } = &mut self.chain.state;
        for (first, poses) in &moment.poses {
            motion.set_poses(scene, *first, Source::Host(poses))?;
        }
        scene.deform(moment)
    }

    fn edit(&mut self, edit: Edit) -> Result<()> {
        if let Some(change) = Change::of(edit) {
            self.chain.forget(change);
        }
        self.chain.forget_job();
        self.chain.state.edit(edit)
    }

    fn copy_placements(&self) -> Result<(Vec<Instance>, Vec<Light>)> {
        let FrameState { scene, motion, .. } = &self.chain.state;
        Ok((motion.copy_instances(scene)?, scene.lights.clone()))
    }

    fn copy_scene(&self) -> Result<Scene> {
        self.chain.state.motion.copy_scene(&self.chain.state.scene)
    }

    fn draw(&mut self, cameras: &[Camera], settings: &Settings) -> Result<FrameStats> {
        draw(&mut self.chain, Job::new(cameras, settings))
    }

    fn profile(&mut self, cameras: &[Camera], settings: &Settings) -> Result<FrameStats> {
        profile::profile(&mut self.chain, Job::new(cameras, settings), draw)
    }

    fn read(&mut self, output: Output, view: usize) -> Result<Image> {
        self.chain.read(output, view)
    }

    fn has_wide_ids(&self) -> bool {
        self.chain.state.scene.list.is_wide()
    }

    fn forget_light(&mut self) {
        self.chain.release();
    }

    fn inspector(&mut self) -> Option<&mut dyn Inspect> {
        Some(self)
    }
}

impl Inspect for CudaBackend {
    fn tiling(&self, settings: &Settings) -> Tiling {
        inspect::tiling(settings)
    }

    fn dissect(
        &mut self,
        camera: &Camera,
        settings: &Settings,
        aspect: Aspect,
    ) -> Result<Vec<u32>> {
        self.chain.state.scene.list.check_narrow(INSPECTION)?;
        inspect::dissect(&mut self.chain, camera, settings, aspect)
    }

    fn culling(&mut self, camera: &Camera, settings: &Settings) -> Result<Culling> {
        self.chain.state.scene.list.check_narrow(INSPECTION)?;
        culling::culling(&mut self.chain, camera, settings)
    }

    fn presenter(&mut self) -> Option<&mut dyn Present> {
        Some(self)
    }
}

impl Present for CudaBackend {
    fn share(&mut self, memory: SharedMemory) -> Result<()> {
        self.window.share(self.chain.device(), memory)
    }

    fn to_shared(&mut self, output: Output) -> Result<()> {
        self.window.fill_shared(&mut self.chain, output)
    }

    fn to_host(&mut self, output: Output) -> Result<&[u8]> {
        self.window.fill_host(&mut self.chain, output)
    }
}
