//! A memory limit changes where things are, and never an image.

use std::sync::Arc;

use fastrand::Rng;
use glam::{DAffine3, Vec3};
use rastrum_core::{
    AlphaMode, Backend, Camera, Error, FrameStats, Image, Instance, Output, Pipeline, Sampler,
    Scene, Settings, Size, Texture,
};
use rastrum_cuda::{Capacities, Clustering, CudaBackend};
use rastrum_emu::Emulator;
use rastrum_gpu::{Device, MemoryLimits};
use rastrum_tests::{Dice, Outcome, Suite, Target, ensure, for_seeds, meshes, must_match};

use crate::shading::random_scene;

pub fn register(suite: &mut Suite) {
    suite.test_on(Target::cuda(), "lower_limits_give_the_same_images", lower_limits);
    suite.test_on(Target::cuda(), "the_scene_leaves_and_comes_back", leaves_and_comes_back);
    suite.test_on(Target::cuda(), "a_forced_sampler_is_reported", forced_sampler);
    suite.test_on(Target::cuda(), "the_host_limit_is_kept", host_limit);
    suite.test_on(Target::cuda(), "earlier_frames_cost_no_room", earlier_frames);
    suite.test_on(Target::cuda(), "every_view_of_a_split_batch_is_read", split_batch);
    suite.test_on(Target::cuda(), "the_matrices_are_bounded", bounded_matrices);
    suite.test_on(Target::cuda(), "changing_scenes_reuses_memory", changing_scenes);
    suite.test_on(Target::cuda(), "only_what_does_not_fit_is_spilled", spills_by_pages);
    suite.test_on(Target::cuda(), "a_spilled_mesh_gets_clusters", spilled_clusters);
    suite.test_on(Target::EMULATED, "without_paging_arrays_move_whole", whole_arrays);
    suite.test_on(Target::EMULATED, "a_shortage_may_pass", passing_shortage);
    suite.test_on(Target::EMULATED, "the_default_limit_is_what_is_free", small_device);
}

/// A textured scene of about `unit` bytes in each form, and what to draw of it.
#[derive(Clone)]
struct Job {
    scene: Arc<Scene>,
    cameras: Vec<Camera>,
    settings: Settings,
    /// Large beside the smallest queues and the device's pages.
    unit: u64,
}

impl Job {
    fn new(target: Target, rng: &mut Rng) -> Self {
        let (scale, mut scene) =
            (if target.is_emulated() { 1 } else { 4 }, random_scene::scene(rng));
        let size = Size::new(512 * scale, 512 * scale);
        let mut noise = |_| rng.u32(..).to_le_bytes();
        scene.textures.iter_mut().for_each(|texture| {
            *texture = Texture::new(size, (0..size.pixel_count()).map(&mut noise).collect());
        });
        // No instance draws it, so it costs memory and no time.
        scene.primitives.push(meshes::sheet([250 * scale; 2], |at| at.as_vec2().extend(0.0)));
        let mut settings = target.settings(Size::new(24 * scale * scale, 18 * scale * scale));
        settings.outputs.extend([Output::Color, Output::Depth]);
        settings.sampler = Sampler::Exact;
        let cameras = random_scene::cameras(rng).to_vec();
        Self { scene: Arc::new(scene), cameras, settings, unit: u64::from(scale * scale) << 21 }
    }

    fn open(&self, target: Target, device: Option<u64>) -> Outcome<CudaBackend> {
        let mut backend = target.open_cuda(0)?;
        backend.set_memory_limits(MemoryLimits { device, host: None });
        backend.set_scene(self.scene.clone())?;
        Ok(backend)
    }

    fn draw(&self, backend: &mut CudaBackend) -> rastrum_core::Result<FrameStats> {
        backend.draw(&self.cameras, &self.settings)
    }

    fn read(&self, backend: &mut CudaBackend) -> Outcome<Vec<Image>> {
        let mut images = Vec::new();
        for view in 0..self.cameras.len() {
            for &output in &self.settings.outputs {
                images.push(backend.read(output, view)?);
            }
        }
        Ok(images)
    }

    /// The images without a limit.
    fn expected(&self, target: Target) -> Outcome<Vec<Image>> {
        let mut backend = self.open(target, None)?;
        self.draw(&mut backend)?;
        self.read(&mut backend)
    }

    /// Draws, and fails unless the images are `expected` and the memory is within `limit`.
    fn check(
        &self,
        backend: &mut CudaBackend,
        limit: u64,
        expected: &[Image],
    ) -> Outcome<FrameStats> {
        let stats = self.draw(backend)?;
        ensure!(stats.memory_bytes <= limit, "over the limit of {limit}: {stats:?}");
        for (found, expected) in self.read(backend)?.iter().zip(expected) {
            must_match(found, expected).map_err(|stop| stop.within(format!("under {limit}")))?;
        }
        Ok(stats)
    }
}

/// Lowers the limit until it is refused. The limit that the refusal names must then do.
fn lower_limits(target: Target) -> Outcome {
    for_seeds(if target.is_emulated() { 3 } else { 6 }, |seed, rng| {
        let mut job = Job::new(target, rng);
        job.settings.msaa = [1, 4, 2][seed as usize % 3];
        if seed % 3 == 2 {
            Arc::make_mut(&mut job.scene).materials[1].alpha_mode = AlphaMode::Blend;
            job.settings.outputs.push(Output::Overdraw);
        }
        let (expected, mut backend) = (job.expected(target)?, job.open(target, None)?);
        let (mut limit, mut has_spilled) = (8 * job.unit, false);
        let needed = loop {
            backend.set_memory_limits(MemoryLimits { device: Some(limit), host: None });
            if let Err(Error::Memory { needed, .. }) = job.draw(&mut backend) {
                break needed;
            }
            let again = job.check(&mut backend, limit, &expected)?;
            has_spilled |= again.pinned_bytes > 0;
            limit /= 3;
        };
        ensure!(has_spilled, "the scene never left the device");
        ensure!(needed > limit, "{limit} bytes were refused, as {needed} are needed");
        job.check(&mut job.open(target, Some(needed))?, needed, &expected).map(drop)
    })
}

fn leaves_and_comes_back(target: Target) -> Outcome {
    let small = Job::new(target, &mut Rng::with_seed(1));
    let limit = small.draw(&mut small.open(target, None)?)?.scene_bytes + 2 * small.unit;
    let mut large = small.clone();
    let side = (2 * small.unit / 20).isqrt() as u32;
    (large.settings.size, large.cameras) = (Size::new(side, side), small.cameras[..1].to_vec());
    // An empty view is quick on the emulator.
    large.cameras[0].view_from_world.translation.z -= 1e3;
    let (expected, mut backend) = (small.expected(target)?, small.open(target, Some(limit))?);
    for _ in 0..2 {
        assert_eq!(small.check(&mut backend, limit, &expected)?.pinned_bytes, 0);
        assert_eq!(small.draw(&mut backend)?.allocations, 0);
        let stats = large.draw(&mut backend)?;
        ensure!(stats.pinned_bytes > 0 && stats.memory_bytes <= limit, "{stats:?}");
        assert_eq!(large.draw(&mut backend)?.allocations, 0);
    }
    Ok(())
}

/// Ids and depth of a scene that is nearly all one mesh of about 4 units, which nothing draws.
fn large_mesh(target: Target) -> Job {
    let mut job = Job::new(target, &mut Rng::with_seed(8));
    let side = (job.unit / 9).isqrt() as u32 * if target.is_emulated() { 1 } else { 2 };
    let mesh = meshes::sheet([side; 2], |at| at.as_vec2().extend(0.0));
    // It comes first, so that the meshes in view are on the last pages.
    let scene = Arc::make_mut(&mut job.scene);
    scene.primitives.insert(0, mesh);
    for instance in &mut scene.instances {
        instance.primitives = instance.primitives.start + 1..instance.primitives.end + 1;
    }
    job.settings.outputs = vec![Output::Triangle, Output::RawDepth];
    job
}

/// Pages leave as the limit falls, and come back as it rises.
fn spills_by_pages(target: Target) -> Outcome {
    let job = large_mesh(target);
    let (expected, mut backend) = (job.expected(target)?, job.open(target, None)?);
    let whole = job.draw(&mut backend)?.scene_bytes;
    for tenths in [9, 5, 7, 3, 8] {
        let limit = whole * tenths / 10;
        backend.set_memory_limits(MemoryLimits { device: Some(limit), host: None });
        let stats = job.check(&mut backend, limit, &expected)?;
        ensure!(stats.scene_bytes > limit * 2 / 3, "{limit} is not used: {stats:?}");
        ensure!(stats.scene_bytes + stats.pinned_bytes < whole * 21 / 20, "{whole}: {stats:?}");
    }
    // Neither side has room for the indices alone.
    let (limit, mut backend) = (whole * 5 / 8, job.open(target, None)?);
    backend.set_memory_limits(MemoryLimits { device: Some(limit), host: Some(limit) });
    job.check(&mut backend, limit, &expected).map(drop)
}

fn spilled_clusters(target: Target) -> Outcome {
    let job = large_mesh(target);
    let limit = job.draw(&mut job.open(target, None)?)?.scene_bytes / 2;
    let mut backend = job.open(Target { clustering: Clustering::AtOnce, ..target }, Some(limit))?;
    job.check(&mut backend, limit, &job.expected(target)?)?;
    let stats = backend.profile(&job.cameras, &job.settings)?;
    let drawn = stats.counters.iter().find(|&&(name, _)| name == "clusters_drawn");
    let has_clusters = stats.counters.iter().any(|&(name, _)| name == "cluster_bytes");
    ensure!(
        has_clusters && drawn.is_some_and(|it| it.1 > 0) && stats.pinned_bytes > 0,
        "{stats:?}"
    );
    Ok(())
}

fn whole_arrays(target: Target) -> Outcome {
    let job = large_mesh(target);
    let device = Arc::new(Emulator::new(0).without_paging());
    let mut backend = CudaBackend::on_device(device, Capacities::default())?;
    backend.set_scene(job.scene.clone())?;
    let limit = job.draw(&mut backend)?.scene_bytes * 9 / 10;
    backend.set_memory_limits(MemoryLimits { device: Some(limit), host: None });
    let stats = job.check(&mut backend, limit, &job.expected(target)?)?;
    ensure!(stats.pinned_bytes > limit / 2, "the indices did not leave whole: {stats:?}");
    Ok(())
}

fn forced_sampler(target: Target) -> Outcome {
    let mut job = Job::new(target, &mut Rng::with_seed(2));
    let exact = job.expected(target)?;
    job.settings.sampler = Sampler::Hardware;
    let (hardware, free) = (job.expected(target)?, job.draw(&mut job.open(target, None)?)?);
    ensure!(exact != hardware, "the samplers cannot be told apart");

    let limit = free.texture_unit_bytes + job.unit;
    let kept = job.check(&mut job.open(target, Some(limit))?, limit, &hardware)?;
    ensure!(kept.warning().is_none() && kept.pinned_bytes > 0, "the arrays should stay: {kept:?}");
    let forced = job.check(&mut job.open(target, Some(job.unit))?, job.unit, &exact)?;
    assert_eq!((forced.forced_sampler, forced.texture_unit_bytes), (Some(Sampler::Exact), 0));
    Ok(())
}

fn host_limit(target: Target) -> Outcome {
    let job = Job::new(target, &mut Rng::with_seed(3));
    let expected = job.expected(target)?;
    for host in [0, job.unit] {
        let mut backend = job.open(target, None)?;
        backend.set_memory_limits(MemoryLimits { device: Some(job.unit), host: Some(host) });
        let Err(Error::Memory { needed, reason }) = job.draw(&mut backend) else {
            return Err(format!("a host limit of {host} was not refused").into());
        };
        ensure!(reason.contains("host memory limit"), "the cause is not named: {reason}");
        backend.set_memory_limits(MemoryLimits { device: Some(needed), host: Some(host) });
        let stats = job.check(&mut backend, needed, &expected)?;
        ensure!(stats.pinned_bytes <= host, "over the host limit of {host}: {stats:?}");
    }
    Ok(())
}

/// The limit has room for one pipeline's form of the geometry, and the host for none.
fn earlier_frames(target: Target) -> Outcome {
    let mut job = Job::new(target, &mut Rng::with_seed(2));
    // Each of these takes a whole cluster, of 736 bytes.
    let (scene, count) = (Arc::make_mut(&mut job.scene), (job.unit / 736) as u32);
    let first = scene.primitives.len() as u32;
    scene.primitives.extend((0..count).map(|_| meshes::soup([[Vec3::ZERO; 3]])));
    scene.instances.push(Instance::new(first..first + count, DAffine3::IDENTITY));
    let (expected, free) = (job.expected(target)?, job.draw(&mut job.open(target, None)?)?);
    let (limit, mut backend) = (free.scene_bytes + job.unit / 2, job.open(target, None)?);
    job.settings.pipeline = Pipeline::ALL[usize::from(target.pipeline == Pipeline::ALL[0])];
    job.draw(&mut backend)?;
    job.settings.pipeline = target.pipeline;
    backend.set_memory_limits(MemoryLimits { device: Some(limit), host: Some(0) });
    let stats = job.check(&mut backend, limit, &expected)?;
    ensure!(stats.scene_bytes <= free.scene_bytes, "{stats:?}");
    Ok(())
}

/// Many views of one ball.
fn orbit(target: Target, views: u32) -> Job {
    let rng = &mut Rng::with_seed(4);
    let mut job = Job::new(target, rng);
    job.scene = Arc::new(Scene::from_primitive(meshes::ball(2)));
    job.cameras = (0..views / 2).flat_map(|_| random_scene::cameras(rng)).collect();
    job
}

fn split_batch(target: Target) -> Outcome {
    let mut job = orbit(target, if target.is_emulated() { 62 } else { 3002 });
    job.settings.size = Size::new(48, 32);
    let (expected, mut backend) = (job.expected(target)?, job.open(target, Some(job.unit))?);
    let stats = job.check(&mut backend, job.unit, &expected)?;
    ensure!(stats.view_batches > 1 && stats.pinned_bytes == 0, "{stats:?}");
    let (mut rng, outputs) = (Rng::with_seed(0), &job.settings.outputs);
    for _ in 0..6 {
        let (view, output) = (rng.usize(..job.cameras.len()), rng.usize(..outputs.len()));
        must_match(
            &backend.read(outputs[output], view)?,
            &expected[view * outputs.len() + output],
        )?;
    }
    ensure!(backend.read(Output::Color, job.cameras.len()).is_err(), "a view too many is read");
    assert_eq!(job.draw(&mut backend)?.allocations, 0);
    Ok(())
}

/// Tiny capacities have room for the matrices of one camera of this scene.
fn bounded_matrices(target: Target) -> Outcome {
    let mut job = Job::new(target, &mut Rng::with_seed(5));
    job.settings.size = Size::new(30, 20);
    let mut backend = job.open(Target { tiny_queues: true, ..target }, None)?;
    assert_eq!(job.check(&mut backend, u64::MAX, &job.expected(target)?)?.view_batches, 2);
    let set_up = |backend: &mut CudaBackend| -> Outcome<_> {
        let counters = backend.profile(&job.cameras, &job.settings)?.counters;
        Ok(counters.into_iter().find(|&(name, _)| name == "triangles_set_up"))
    };
    assert_eq!(set_up(&mut backend)?, set_up(&mut job.open(target, None)?)?);
    Ok(())
}

/// Scenes, sizes and numbers of views all vary, as in a batch job.
fn changing_scenes(target: Target) -> Outcome {
    let (rng, mut backend) = (&mut Rng::with_seed(6), target.open_cuda(0)?);
    let rounds = if target.is_emulated() { 40 } else { 1000 };
    let mut round = || -> Outcome<(u64, u32)> {
        let (mut peak, mut allocations) = (0, 0);
        for _ in 0..rounds {
            let mut scene = random_scene::scene(rng);
            scene.instances.truncate(rng.usize(1..3));
            scene.primitives.push(meshes::sheet([rng.u32(1..60); 2], |_| Vec3::ZERO));
            let mut settings = target.settings(rng.size(Size::new(24, 24)));
            settings.outputs.push(Output::Color);
            scene.materials.iter_mut().for_each(|material| material.alpha_mode = AlphaMode::Opaque);
            backend.set_scene(Arc::new(scene))?;
            let stats = backend.draw(&random_scene::cameras(rng)[..rng.usize(1..=2)], &settings)?;
            (peak, allocations) = (peak.max(stats.memory_bytes), allocations + stats.allocations);
        }
        Ok((peak, allocations))
    };
    let [_, (early, _), (late, allocations)] = [round()?, round()?, round()?];
    ensure!(late <= early + early / 4, "memory grew from {early} to {late} bytes");
    ensure!(allocations < rounds, "{allocations} allocations for {rounds} scenes");
    Ok(())
}

/// The emulator's own count must agree, and come back to nothing.
fn small_device(target: Target) -> Outcome {
    let job = Job::new(target, &mut Rng::with_seed(7));
    let device = Arc::new(Emulator::new(0).with_memory(2 * job.unit as usize));
    let mut backend = CudaBackend::on_device(device.clone(), Capacities::default())?;
    backend.set_scene(job.scene.clone())?;
    let stats = job.check(&mut backend, 2 * job.unit, &job.expected(target)?)?;
    let held = 2 * job.unit - device.free_bytes()?;
    ensure!(stats.pinned_bytes > 0 && held <= stats.memory_bytes, "{held} held: {stats:?}");

    let mut settings = job.settings.clone();
    settings.size = Size::new(1000, 1000);
    let refusal = backend.draw(&job.cameras, &settings).err().map(|error| error.to_string());
    ensure!(refusal.as_ref().is_some_and(|text| text.contains("MB free")), "{refusal:?}");
    drop(backend);
    assert_eq!(device.free_bytes()?, 2 * job.unit);
    Ok(())
}

fn passing_shortage(target: Target) -> Outcome {
    let mut job = Job::new(target, &mut Rng::with_seed(2));
    job.settings.sampler = Sampler::Hardware;
    let device = Arc::new(Emulator::new(0).with_memory(16 * job.unit as usize));
    let taken = device.allocate(15 * job.unit as usize)?;
    let mut backend = CudaBackend::on_device(device.clone(), Capacities::default())?;
    backend.set_scene(job.scene.clone())?;
    let starved = job.draw(&mut backend)?;
    ensure!(starved.forced_sampler.is_some() && starved.pinned_bytes > 0, "{starved:?}");
    assert_eq!(job.draw(&mut backend)?.allocations, 0);
    device.free(taken);
    let relieved = job.check(&mut backend, u64::MAX, &job.expected(target)?)?;
    assert_eq!((relieved.forced_sampler, relieved.pinned_bytes), (None, 0));
    Ok(())
}
