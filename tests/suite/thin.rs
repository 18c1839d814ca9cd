//! `hybrid` draws opaque lines and points with kernels of their own, to the same bits.

use std::sync::Arc;

use fastrand::Rng;
use glam::{DAffine3, DVec2, DVec3, Vec3};
use rastrum_core::{
    Backend, Camera, Instance, Output, Primitive, Sampler, Scene, Settings, Size, Topology,
};
use rastrum_tests::{Canvas, Dice, Outcome, Suite, Target, View, ensure, for_seeds, must_match};

use crate::shading::random_scene;

pub fn register(suite: &mut Suite) {
    let hybrid = [Target::EMULATED[1], Target::GPU[1]];
    suite.test_on(hybrid, "sanitizer::edges_through_samples", edges_through_samples);
    suite.test_on(hybrid, "lines_of_any_length_and_width", any_length_and_width);
    suite.test_on(hybrid, "masks_views_and_samples", masks_views_and_samples);
    suite.test_on(Target::cuda(), "a_cloud_needs_no_indices", cloud);
}

/// Adds each instance again, a little larger, as lines and as points.
pub fn add_lines_and_points(scene: &mut Scene) {
    for instance in scene.instances.clone() {
        for (topology, scale) in [(Topology::Lines, 1.1), (Topology::Points, 1.2)] {
            let mut primitive = scene.primitives[instance.primitives.start as usize].clone();
            primitive.topology = topology;
            primitive.indices.truncate(primitive.indices.len() / 2 * 2);
            let pose = instance.world_from_model * DAffine3::from_scale(DVec3::splat(scale));
            add(scene, primitive, pose);
        }
    }
}

fn add(scene: &mut Scene, primitive: Primitive, pose: DAffine3) {
    let index = scene.primitives.len() as u32;
    scene.primitives.push(primitive);
    scene.instances.push(Instance::new(index..index + 1, pose));
}

fn listed(topology: Topology, corners: Vec<Vec3>) -> Primitive {
    let indices = (0..corners.len() as u32).collect();
    let mut primitive = Primitive::triangles(corners, indices);
    primitive.topology = topology;
    primitive
}

/// Fails unless `backend` gives the CPU's ids and depth, in which at least `least` elements show.
fn must_equal_cpu(
    backend: &mut dyn Backend,
    scene: Scene,
    (cameras, settings): (&[Camera], &Settings),
    least: usize,
) -> Outcome {
    let (scene, mut cpu) = (Arc::new(scene), Target::CPU.open(0)?);
    cpu.set_scene(scene.clone())?;
    backend.set_scene(scene)?;
    let expected = View::draw(&mut *cpu, cameras, settings)?;
    let shown = expected[0].visible_ids().len();
    ensure!(shown >= least, "only {shown} elements show");
    let found = View::draw(backend, cameras, settings)?;
    found.iter().zip(&expected).try_for_each(|(found, expected)| found.must_equal(expected))
}

/// Ends on half pixels put sides, caps and diagonals through samples, where the fill rule decides.
fn edges_through_samples(target: Target) -> Outcome {
    for_seeds(12, |seed, rng| {
        let canvas = Canvas::flat(Size::new(64, 64));
        let mut element = |_| {
            let from = DVec2::new(rng.i32(-4..132).into(), rng.i32(-4..132).into());
            let run = DVec2::new(rng.i32(-8..=8).into(), rng.i32(-8..=8).into());
            let to = from + run * rng.pick(&[1.0, 2.0, 3.0]);
            [from, to].map(|end| canvas.point(end / 2.0, rng.uniform(1.0..9.0)))
        };
        let mut scene = Scene::from_primitive(listed(
            Topology::Lines,
            (0..150).flat_map(&mut element).collect(),
        ));
        let points = listed(Topology::Points, (0..20).flat_map(element).collect());
        add(&mut scene, points, DAffine3::IDENTITY);
        let mut settings = target.settings(canvas.size);
        settings.line_width = [1.0, 2.0, 3.0, 0.5][seed as usize % 4];
        settings.point_size = [1.0, 2.0, 3.0, 4.0, 5.0, 0.5][seed as usize % 6];
        must_equal_cpu(&mut *target.open(seed)?, scene, (&[canvas.camera], &settings), 50)
    })
}

/// A few lines are divided among warps, and many fill them. Some are cut by the guard band.
fn any_length_and_width(target: Target) -> Outcome {
    for_seeds(8, |seed, rng| {
        let size = if target.is_emulated() { Size::new(150, 90) } else { Size::new(1500, 900) };
        let (canvas, count) = (rng.canvas(size), [3, 70, 900, 3][seed as usize % 4]);
        let line = |_| {
            let (through, way) = (rng.pixel(&canvas), rng.direction());
            [-1.0, 1.0].map(|sign| {
                let pixel = through + sign * way * rng.magnitude(0.3..1e5);
                canvas.point(pixel, rng.uniform(-0.5..12.0))
            })
        };
        let ends: Vec<_> = (0..count).flat_map(line).collect();
        let mut scene = Scene::from_primitive(listed(Topology::Lines, ends.clone()));
        add(&mut scene, listed(Topology::Points, ends), DAffine3::IDENTITY);
        let mut settings = target.settings(size);
        let widest = if count > 70 { 3.0 } else { 256.0 };
        [settings.line_width, settings.point_size] =
            [(); 2].map(|()| rng.magnitude(0.3..widest) as f32);
        must_equal_cpu(&mut *target.open(seed)?, scene, (&[canvas.camera], &settings), 1)
    })
}

fn masks_views_and_samples(target: Target) -> Outcome {
    for_seeds(4, |seed, rng| {
        let (mut scene, cameras) = (random_scene::scene(rng), random_scene::cameras(rng));
        add_lines_and_points(&mut scene);
        for material in &mut scene.materials {
            material.alpha_mode = rastrum_core::AlphaMode::Mask { cutoff: 0.3 };
        }
        let (mut backend, mut settings) = (target.open(seed)?, target.settings(Size::new(60, 40)));
        settings.point_size = [1.0, 2.5, 6.0, 1.0][seed as usize % 4];
        must_equal_cpu(&mut *backend, scene, (&cameras, &settings), 100)?;

        (settings.outputs, settings.msaa) = (vec![Output::Color], 4);
        settings.sampler = Sampler::Exact;
        let stages = backend.profile(&cameras, &settings)?.stages;
        let ran = |name| stages.iter().any(|stage| stage.name == name);
        ensure!(ran("lines") && !ran("setup"), "the stages are {stages:?}");
        let hybrid = backend.read(Output::Color, 1)?;
        settings.pipeline = rastrum_core::Pipeline::Tiled;
        backend.draw(&cameras, &settings)?;
        must_match(&hybrid, &backend.read(Output::Color, 1)?)
    })
}

/// Runs of points share a pixel, and many of them a depth too.
fn cloud(target: Target) -> Outcome {
    const POINTS: u32 = 20_000;
    let (canvas, rng) = (Canvas::flat(Size::new(50, 40)), &mut Rng::with_seed(1));
    let point = |index: u32| {
        let pixel = DVec2::new((index % 250).into(), (index / 100).into()) / 5.0 + rng.in_square();
        canvas.point(pixel, rng.pick(&[1.0, 2.0, 2.0, 3.0]))
    };
    let plain = listed(Topology::Points, (0..POINTS).map(point).collect());
    let mut indexed = plain.clone();
    indexed.indices.swap(POINTS as usize - 2, POINTS as usize - 1);
    let mut bytes = Vec::new();
    for cloud in [plain, indexed] {
        let (mut backend, mut scene) = (target.open(0)?, Scene::from_primitive(cloud));
        // Its indices come after the cloud's.
        let ends = [[0.0, 0.0], [50.0, 40.0]].map(|end| canvas.point(end.into(), 0.9));
        add(&mut scene, listed(Topology::Lines, ends.into()), DAffine3::IDENTITY);
        let (cameras, settings) = (&[canvas.camera], &target.settings(canvas.size));
        must_equal_cpu(&mut *backend, scene, (cameras, settings), 1500)?;
        bytes.push(backend.draw(cameras, settings)?.scene_bytes);
    }
    // A GPU hands out memory in pages that are larger than this cloud.
    let saves = bytes[0] + 3 * u64::from(POINTS) < bytes[1];
    ensure!(saves || !target.is_emulated(), "the two scenes take {bytes:?} bytes");
    Ok(())
}
