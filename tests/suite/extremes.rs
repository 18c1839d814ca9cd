//! Frames too large for the emulator. A GPU draws them, and the CPU back end is the reference.

use fastrand::Rng;
use glam::{DAffine3, DVec2, DVec3};
use rastrum_core::rules::MAX_IMAGE_SIDE;
use rastrum_core::{Instance, Size};
use rastrum_tests::cases::scattered;
use rastrum_tests::meshes::{sheet, soup};
use rastrum_tests::{Canvas, Case, Dice, Outcome, Suite, Target, View, ensure};

pub fn register(suite: &mut Suite) {
    let cpu_and_gpu = || [Target::CPU].into_iter().chain(Target::GPU);
    suite.test_on(cpu_and_gpu(), "half_a_million_triangles_in_one_tile", one_tile);
    suite.test_on(cpu_and_gpu(), "ids_above_2_to_the_24", |target| high_ids(target, 257));
    suite.test_on(Target::GPU, "ids_above_2_to_the_31", |target| high_ids(target, 32769));
    suite.test("the_largest_image::gpu", || gpu_equals_cpu(largest_image));
    suite.test("a_batch_of_over_4_gib::gpu", || gpu_equals_cpu(largest_batch));
    suite.test("more_views_than_2_to_the_16::gpu", || gpu_equals_cpu(longest_batch));
}

/// A fifth of the triangles are large enough to go to the tile in either pipeline, and the depths
/// are few, so that order decides most pixels.
fn one_tile(target: Target) -> Outcome {
    let mut backend = target.open(0)?;
    let (rng, canvas) = (&mut Rng::with_seed(0), Canvas::flat(Size::new(200, 100)));
    let triangle = |index: u32| {
        let (radius, distance) =
            (if index.is_multiple_of(5) { 8.0 } else { 2.0 }, rng.u32(1..4000));
        let centre = 72.0 + (8.0 - radius) * rng.in_square();
        let corners = [(); 3].map(|()| (centre + radius * rng.in_square()).into());
        canvas.triangle(corners, f64::from(distance) / 256.0)
    };
    let case = canvas.case(soup((0..500_000).map(triangle)));
    let views = case.draw(&mut *backend, target)?;
    ensure!(views[0].visible_ids().last() > Some(&400_000), "no late triangle is visible");
    case.check(&views)
}

/// `copies` of 2^16 triangles. Only the last two are in view, and they tie wherever both are.
fn high_ids(target: Target, copies: u32) -> Outcome {
    let mut backend = target.open(0)?;
    let canvas = Canvas::flat(Size::new(300, 200));
    let mut case = canvas.case(sheet([256, 128], |at| canvas.point(at * at * 5000.0, 4.0)));
    let moved = |x: f64| Instance::new(0..1, DAffine3::from_translation(DVec3::X * x));
    case.scene_mut().instances = vec![moved(100.0), moved(0.0)];
    let mut expected = case.draw(&mut *backend, target)?;
    case.check(&expected)?;
    expected[0].must_be_covered()?;

    let hidden = copies - 2;
    case.scene_mut().instances.splice(0..0, vec![moved(1e6); hidden as usize]);
    expected[0].ids.iter_mut().for_each(|id| *id += hidden << 16);
    case.draw(&mut *backend, target)?[0].must_equal(&expected[0])
}

/// Compares the last view, whose addresses are the highest, and two others.
fn gpu_equals_cpu(make: fn(&mut Rng) -> Case) -> Outcome {
    let mut gpu = Target::GPU[0].open(0)?;
    let case = make(&mut Rng::with_seed(0));
    let last = case.cameras.len() - 1;
    let mut views = vec![0, last / 2, last];
    views.dedup();
    let cameras = views.iter().map(|&view| case.cameras[view]).collect();
    let expected =
        Case { cameras, ..case.clone() }.draw(&mut *Target::CPU.open(0)?, Target::CPU)?;
    ensure!(expected.iter().all(|view| view.ids.iter().any(|&id| id != 0)), "a view is empty");

    gpu.set_scene(case.scene.clone())?;
    for target in Target::GPU {
        gpu.draw(&case.cameras, &case.settings(target))?;
        for (&view, expected) in views.iter().zip(&expected) {
            let outcome = View::read(&mut *gpu, view)?.must_equal(expected);
            outcome.map_err(|stop| stop.within(format_args!("{target}, view {view}")))?;
        }
    }
    Ok(())
}

fn soup_of_size(rng: &mut Rng, size: Size, count: u32) -> Case {
    let canvas = rng.canvas(size);
    let side = f64::from(size.width);
    let mut triangles = scattered(rng, &canvas, count, 0.5..side / 8.0 + 2.0);
    triangles.extend(scattered(rng, &canvas, 6, side..8.0 * side));
    let last_pixels = [DVec2::splat(-1.0), DVec2::new(-4.0, 2.0), DVec2::new(2.0, -4.0)];
    triangles.push(canvas.triangle(last_pixels.map(|at| (canvas.extent() + at).into()), 1.0));
    canvas.case(soup(triangles))
}

/// `count` views, each a little to the side of the one before.
fn sliding(mut case: Case, count: u32) -> Case {
    let mut camera = case.cameras[0];
    let step = |_| {
        camera.view_from_world.translation.x += 1.0 / f64::from(count);
        camera
    };
    case.cameras = (0..count).map(step).collect();
    case
}

fn largest_image(rng: &mut Rng) -> Case {
    soup_of_size(rng, Size::new(MAX_IMAGE_SIDE, MAX_IMAGE_SIDE), 5000)
}

fn largest_batch(rng: &mut Rng) -> Case {
    sliding(soup_of_size(rng, Size::new(1024, 1024), 300), 520)
}

fn longest_batch(rng: &mut Rng) -> Case {
    sliding(soup_of_size(rng, Size::new(8, 8), 20), 66_000)
}
