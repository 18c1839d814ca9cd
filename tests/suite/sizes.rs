//! Images whose size fits no tile.

use std::sync::Arc;

use fastrand::Rng;
use rastrum_core::{Output, Size};
use rastrum_tests::cases::{Scale, scattered};
use rastrum_tests::meshes::soup;
use rastrum_tests::{Canvas, Dice, Outcome, Suite, Target, ensure, for_seeds, must_match};

use crate::shading::random_scene;

pub fn register(suite: &mut Suite) {
    for (width, height) in [(1, 1), (1, 300), (300, 1), (33, 31), (128, 64), (1237, 822)] {
        let size = Size::new(width, height);
        suite.test_on(Target::all(), &size.to_string(), move |target| {
            rectangle_fills_its_pixels(target, size)?;
            random_triangles(target, size)
        });
    }
    for size in [Size::new(8, 8), Size::new(1, 70), Size::new(70, 1)] {
        suite.test(&format!("many_views_of_{size}::cpu"), move || many_small_views(size));
    }
}

/// Views that fill little of a tile take memory for their pixels, and equal those drawn alone.
fn many_small_views(size: Size) -> Outcome {
    const VIEWS: usize = 4000;
    let rng = &mut Rng::with_seed(3);
    let (scene, pair) = (Arc::new(random_scene::blended_scene(rng)), random_scene::cameras(rng));
    let mut settings = Target::CPU.settings(size);
    settings.outputs = Output::ALL.to_vec();
    let (mut alone, mut together) = (Target::CPU.open(0)?, Target::CPU.open(0)?);
    alone.set_scene(scene.clone())?;
    together.set_scene(scene)?;

    // All but a few look away, which keeps the test quick.
    let mut away = pair[0];
    away.view_from_world.translation.z += 1e3;
    let mut cameras = vec![away; VIEWS];
    let seeing = [0, 1, 7, VIEWS / 2, VIEWS - 1];
    seeing.into_iter().for_each(|view| cameras[view] = pair[view % 2]);
    let half = together.draw(&cameras[..VIEWS / 2], &settings)?;
    let whole = together.draw(&cameras, &settings)?;
    let channels: u32 = Output::ALL.iter().map(|output| output.channels()).sum();
    let needed = (VIEWS / 2 * size.pixel_count()) as u64 * u64::from(4 * channels);
    let taken = whole.memory_bytes - half.memory_bytes;
    ensure!(taken < 2 * needed, "more views took {taken} bytes for {needed} bytes of pixels");
    ensure!(together.draw(&cameras, &settings)?.allocations == 0, "a steady frame allocates");

    for view in seeing.into_iter().chain([2, 8]) {
        alone.draw(&cameras[view..=view], &settings)?;
        for &output in Output::ALL {
            must_match(&together.read(output, view)?, &alone.read(output, 0)?)
                .map_err(|stop| stop.within(format!("{output} of view {view}")))?;
        }
    }
    Ok(())
}

/// A rectangle from the image's centre to its last pixel.
fn rectangle_fills_its_pixels(target: Target, size: Size) -> Outcome {
    let canvas = Canvas::flat(size);
    let ([left, top], [right, bottom]) =
        ((canvas.extent() / 2.0).floor().into(), canvas.extent().into());
    let halves = [[left, bottom], [right, top]]
        .map(|corner| canvas.triangle([[left, top], [right, bottom], corner], 8.0));
    let view = canvas.case(soup(halves)).draw(&mut *target.open(0)?, target)?.remove(0);
    assert_eq!(view.size, size);
    for index in 0..size.pixel_count() {
        let ([x, y], id, depth) = (view.pixel(index), view.ids[index], view.depth[index]);
        let expected = if x as f64 >= left && y as f64 >= top { (true, 0.5) } else { (false, 0.0) };
        ensure!((id != 0, depth) == expected, "({x}, {y}) has triangle {id} at depth {depth}");
    }
    Ok(())
}

fn random_triangles(target: Target, size: Size) -> Outcome {
    for_seeds(if size.pixel_count() == 1 { 8 } else { 1 }, |seed, rng| {
        let canvas = rng.canvas(size);
        let mut triangles = scattered(rng, &canvas, Scale::of(target).triangles, 0.5..60.0);
        triangles.extend(scattered(rng, &canvas, 6, 500.0..5e4));
        let case = canvas.case(soup(triangles));
        let views = case.draw(&mut *target.open(seed)?, target)?;
        ensure!(!views[0].visible_ids().is_empty(), "nothing is visible");
        case.check(&views)
    })
}
