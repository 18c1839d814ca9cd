//! Geometry that is moved on the device draws as a fresh scene does, and whole batches come back
//! as their views do.

use std::sync::Arc;

use fastrand::Rng;
use glam::{DAffine3, DMat4, DVec2, DVec3, Vec3};
use rastrum_core::{AlphaMode, Backend, Camera, Cull, Output, Pipeline, Sampler, Scene};
use rastrum_core::{Settings, Size};
use rastrum_cuda::{CudaBackend, Delivery, DeviceArray, Encoding, GpuSlice, NumberType, Source};
use rastrum_gpu::{Device, GpuMemory, MemoryLimits};
use rastrum_tests::{Canvas, Case, Dice, Outcome, Suite, Target, View};
use rastrum_tests::{ensure, for_seeds, meshes, must_match};

use crate::shading::random_scene;

pub fn register(suite: &mut Suite) {
    suite.test_on(Target::cuda(), "sanitizer::geometry_leaves_its_old_box", leaves_its_old_box);
    suite.test_on(Target::cuda(), "merged_and_missing_vertices_come_apart", vertices_come_apart);
    suite.test_on(Target::cuda(), "sanitizer::moved_scenes_equal_fresh_ones", equal_fresh_ones);
    suite.test_on(Target::cuda(), "an_unsound_pose_moves_nothing", an_unsound_pose_moves_nothing);
    suite.test_on(Target::cuda(), "batches_equal_their_views", batches_equal_their_views);
}

/// A back end, and the arrays that its user holds on the same device.
struct Stage {
    backend: CudaBackend,
    device: Arc<dyn Device>,
    arrays: Vec<u64>,
}

impl Stage {
    fn new(target: Target, scene: &Scene) -> Outcome<Self> {
        let device = target.device(scene.triangle_count())?;
        let mut backend = CudaBackend::on_device(device.clone(), target.capacities())?;
        backend.set_scene(Arc::new(scene.clone()))?;
        Ok(Self { backend, device, arrays: Vec::new() })
    }

    fn upload(&mut self, bytes: &[u8]) -> Outcome<u64> {
        let address = self.device.allocate(bytes.len())?;
        self.arrays.push(address);
        self.device.upload(address, bytes)?;
        Ok(address)
    }

    /// The vectors as f32, last first, with a gap after each.
    fn vectors(&mut self, vectors: &[Vec3]) -> Outcome<Source<'static, Vec3>> {
        let rows: Vec<_> = vectors.iter().rev().map(|vector| vector.extend(f32::NAN)).collect();
        let last = self.upload(bytemuck::cast_slice(&rows))? + 16 * (rows.len() as u64 - 1);
        // SAFETY: the array is freed with the stage.
        Ok(Source::Device(unsafe {
            DeviceArray::new(last, [rows.len(), 3, 1], [-4, 1, 0], NumberType::F32)
        }))
    }

    /// The matrices as f64, by columns.
    fn poses(&mut self, poses: &[DMat4]) -> Outcome<Source<'static, DAffine3>> {
        let (address, shape) = (self.upload(bytemuck::cast_slice(poses))?, [poses.len(), 4, 4]);
        // SAFETY: the array is freed with the stage.
        Ok(Source::Device(unsafe { DeviceArray::new(address, shape, [16, 1, 4], NumberType::F64) }))
    }

    /// Gives primitive 0 the positions that it has in `case`, and checks against the oracle.
    fn check_moved(&mut self, case: &Case, target: Target) -> Outcome<Vec<View>> {
        let positions = self.vectors(&case.scene.primitives[0].positions)?;
        self.backend.set_vertices(0, positions, None)?;
        let views = View::draw(&mut self.backend, &case.cameras, &case.settings(target))?;
        case.check(&views).map(|()| views)
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        self.arrays.iter().for_each(|&address| self.device.free(address));
    }
}

/// A sheet of many clusters over most of a small image.
fn sheet() -> Case {
    let canvas = Canvas::flat(Size::new(48, 40));
    let sheet = meshes::sheet([23, 19], |at| canvas.point(4.0 + at * DVec2::new(40.0, 32.0), 1.0));
    canvas.case(sheet)
}

fn with_positions(case: &Case, place: impl Fn(usize, Vec3) -> Vec3) -> Case {
    let mut case = case.clone();
    let positions = case.scene_mut().primitives[0].positions.iter_mut().enumerate();
    positions.for_each(|(index, position)| *position = place(index, *position));
    case
}

fn covered(views: &[View]) -> usize {
    views[0].ids.iter().filter(|&&id| id != 0).count()
}

fn leaves_its_old_box(target: Target) -> Outcome {
    let inside = sheet();
    let outside = with_positions(&inside, |_, position| position + 1e3 * Vec3::X);
    let across_the_guard_band =
        with_positions(&inside, |_, position| position * Vec3::new(1e5, 1e5, 1.0));
    let mut stage = Stage::new(target, &outside.scene)?;
    let before = View::draw(&mut stage.backend, &outside.cameras, &outside.settings(target))?;
    ensure!(covered(&before) == 0, "the sheet starts in view");
    ensure!(covered(&stage.check_moved(&inside, target)?) == 40 * 32, "the sheet has holes");
    stage.check_moved(&across_the_guard_band, target)?;
    ensure!(covered(&stage.check_moved(&outside, target)?) == 0, "the sheet stays in view");
    Ok(())
}

fn vertices_come_apart(target: Target) -> Outcome {
    let whole = sheet();
    let heap = with_positions(&whole, |index, _| [Vec3::ZERO, Vec3::NAN][index / 100 % 2]);
    let holed = with_positions(&whole, |index, position| match index % 37 {
        0 => position.with_y(f32::NAN),
        1 => position.with_x(f32::INFINITY),
        _ => position,
    });
    let mut stage = Stage::new(target, &heap.scene)?;
    [&whole, &holed, &heap, &whole]
        .iter()
        .try_for_each(|case| stage.check_moved(case, target).map(drop))
}

/// Moves a primitive and some instances, in `scene` and on `stage`, from the host or the device.
fn move_something(stage: &mut Stage, scene: &mut Scene, rng: &mut Rng) -> Outcome {
    let index = rng.usize(..scene.primitives.len());
    let (primitive, shift) = (&mut scene.primitives[index], rng.in_cube().as_vec3());
    primitive.positions.iter_mut().for_each(|at| *at += shift + 0.1 * rng.in_cube().as_vec3());
    let turns_normals = !primitive.normals.is_empty() && rng.bool();
    if turns_normals {
        primitive.normals.iter_mut().for_each(|normal| *normal += shift);
    }
    let normals = turns_normals.then(|| stage.vectors(&primitive.normals)).transpose()?;
    let positions = [Source::Host(&primitive.positions), stage.vectors(&primitive.positions)?];
    stage.backend.set_vertices(index, rng.pick(&positions), normals)?;

    let first = rng.usize(..6);
    let mut pose = || {
        let scale = DVec3::new(rng.pick(&[-0.7, 0.4]), rng.uniform(0.3..0.9), 0.5);
        DAffine3::from_scale_rotation_translation(scale, rng.rotation(), rng.in_cube())
    };
    let poses = [(); 6].map(|()| pose());
    let instances = scene.instances[first..].iter_mut();
    instances.zip(poses).for_each(|(instance, pose)| instance.world_from_model = pose);
    let sources = [Source::Host(&poses), stage.poses(&poses.map(DMat4::from))?];
    Ok(stage.backend.set_poses(first, rng.pick(&sources))?)
}

/// The settings change on the way, so that each form of the geometry is also made after a move.
fn equal_fresh_ones(target: Target) -> Outcome {
    for_seeds(if target.is_emulated() { 2 } else { 8 }, |_, rng| {
        let (mut scene, cameras) = (random_scene::scene(rng), random_scene::cameras(rng));
        scene.materials[0].alpha_mode = AlphaMode::Blend;
        let mut stage = Stage::new(target, &scene)?;
        let mut settings = target.settings(Size::new(45, 31));
        for step in 0..6 {
            match step {
                1 => settings.outputs.extend([Output::Normal, Output::Color]),
                3 => settings.cull = rng.pick(&[Cull::Back, Cull::Front]),
                5 => settings.pipeline = rng.pick(Pipeline::ALL),
                _ => move_something(&mut stage, &mut scene, rng)?,
            }
            let mut fresh = Stage::new(target, &scene)?;
            must_draw_alike([&mut stage, &mut fresh], &cameras, &settings)
                .map_err(|stop| stop.within(format!("step {step}")))?;
        }
        ensure!(stage.backend.copy_scene()? == scene, "the scene came back changed");
        Ok(())
    })
}

fn must_draw_alike(stages: [&mut Stage; 2], cameras: &[Camera], settings: &Settings) -> Outcome {
    let [moved, fresh] = stages.map(|stage| &mut stage.backend);
    moved.draw(cameras, settings)?;
    fresh.draw(cameras, settings)?;
    for (&output, view) in settings.outputs.iter().flat_map(|output| [(output, 0), (output, 1)]) {
        must_match(&moved.read(output, view)?, &fresh.read(output, view)?)
            .map_err(|stop| stop.within(output))?;
    }
    Ok(())
}

fn an_unsound_pose_moves_nothing(target: Target) -> Outcome {
    let scene = random_scene::scene(&mut Rng::with_seed(1));
    let (mut stage, shift) = (Stage::new(target, &scene)?, DMat4::from_translation(DVec3::X));
    for unsound in [shift.transpose(), DMat4::from_translation(DVec3::NAN)] {
        let poses = stage.poses(&[shift, shift, unsound, unsound])?;
        let fault = stage.backend.set_poses(1, poses).err().ok_or("the poses were taken")?;
        ensure!(fault.to_string().starts_with("pose 2 "), "the error is {fault}");
        ensure!(stage.backend.copy_scene()? == scene, "an instance moved");
    }
    Ok(())
}

fn batches_equal_their_views(target: Target) -> Outcome {
    let rng = &mut Rng::with_seed(2);
    let (scene, [one, other]) = (random_scene::scene(rng), random_scene::cameras(rng));
    let (mut stage, cameras) = (Stage::new(target, &scene)?, [one, one, other, one, other]);
    // On a GPU, the batch takes more than one piece to reach the host.
    let side = if target.is_emulated() { 41 } else { 555 };
    let mut settings = target.settings(Size::new(side, side));
    (settings.outputs, settings.msaa, settings.sampler) = (Output::ALL.to_vec(), 2, Sampler::Exact);
    let backend = &mut stage.backend;
    backend.draw(&cameras, &settings)?;
    let encodings = [Encoding::Premultiplied, Encoding::Straight, Encoding::Srgb8];
    let mut expected = Vec::new();
    for encoding in encodings {
        let views = |&output| (0..5).map(|view| encoded(backend, output, view, encoding)).collect();
        let outputs = Output::ALL.iter().map(views).collect::<Outcome<Vec<Vec<_>>>>()?;
        expected.push(Vec::from_iter(outputs.iter().map(|views| views.concat())));
        must_export(backend, (&cameras, &settings), encoding, &expected[expected.len() - 1])?;
    }
    // As much as the images alone take leaves room for only some of them at a time.
    let images = 4 * expected[0].concat().len() as u64;
    backend.set_memory_limits(MemoryLimits { device: Some(images), host: None });
    ensure!(backend.draw(&cameras, &settings)?.view_batches > 1, "the frame is one batch");
    must_export(backend, (&cameras, &settings), encodings[0], &expected[0])
        .map_err(|stop| stop.within("in batches"))
}

fn must_export(
    backend: &mut CudaBackend,
    (cameras, settings): (&[Camera], &Settings),
    encoding: Encoding,
    expected: &[Vec<u32>],
) -> Outcome {
    let mut arrays: Vec<_> = expected.iter().map(|words| vec![0; words.len()]).collect();
    for (&output, array) in settings.outputs.iter().zip(&mut arrays) {
        backend.read_into(output, 0..cameras.len(), encoding, array)?;
    }
    for ((output, found), expected) in Output::ALL.iter().zip(&arrays).zip(expected) {
        ensure!(found == expected, "{output} as {encoding:?} differs");
    }
    if backend.ordinal().is_some() {
        let lent = expected.iter().map(|words| backend.lend(words.len()));
        let lent = lent.collect::<Result<Vec<_>, _>>()?;
        // SAFETY: nothing else has the memory.
        let slice = |memory: &GpuMemory| unsafe { GpuSlice::new(memory.address(), memory.words()) };
        let targets = &Vec::from_iter(lent.iter().map(slice));
        backend.draw_to(cameras, settings, Delivery { targets, encoding, waits: true })?;
        for (memory, array) in lent.iter().zip(&mut arrays) {
            memory.read(bytemuck::cast_slice_mut(array))?;
        }
        ensure!(arrays == expected, "the arrays on the GPU differ as {encoding:?}");
    }
    Ok(())
}

fn encoded(from: &mut CudaBackend, output: Output, view: usize, to: Encoding) -> Outcome<Vec<u32>> {
    let image = from.read(output, view)?;
    let Some(values) = image.as_f32() else { return Ok(image.as_u32().unwrap_or_default().into()) };
    let straight =
        values.as_chunks().0.iter().flat_map(|&pixel| rastrum_image::unpremultiply(pixel));
    Ok(match to {
        Encoding::Srgb8 if output.is_color() => {
            bytemuck::pod_collect_to_vec(&rastrum_image::straight_srgb8(values))
        }
        Encoding::Straight if output.is_color() => straight.map(f32::to_bits).collect(),
        _ => bytemuck::pod_collect_to_vec(values),
    })
}
