//! Properties of depth and order that hold whatever the oracle says.

use fastrand::Rng;
use glam::{DAffine3, DVec2, DVec3, Vec3};
use rastrum_core::{Camera, Instance, Output, Projection, Size};
use rastrum_tests::cases::{Scale, hostile_triangle, scattered};
use rastrum_tests::meshes::{sheet, soup};
use rastrum_tests::{Canvas, Dice, Outcome, Suite, Target, View, ensure, for_seeds};

pub fn register(suite: &mut Suite) {
    suite.test_on(Target::all_with_tiny_queues(), "copies_never_show", copies_never_show);
    suite.test_on(Target::every_variant(), "a_tie_goes_to_the_earlier_triangle", ties);
    suite.test_on(Target::all(), "bad_triangles_harm_no_other", bad_triangles);
    suite.test_on(Target::all(), "a_floor_lies_where_rays_meet_it", floor_distance);
}

fn some_triangles(rng: &mut Rng, scale: Scale) -> (Canvas, Vec<[Vec3; 3]>) {
    let size = rng.size(scale.size);
    let canvas = rng.canvas(size);
    let mut triangles = scattered(rng, &canvas, scale.triangles / 2, 0.5..50.0);
    triangles.extend(scattered(rng, &canvas, 4, 200.0..1e5));
    (canvas, triangles)
}

/// The same triangles again, in the same primitive, in another, and in another instance.
fn copies_never_show(target: Target) -> Outcome {
    for_seeds(2, |seed, rng| {
        let mut backend = target.open(seed)?;
        let (canvas, triangles) = some_triangles(rng, Scale::of(target));
        let once = canvas.case(soup(triangles.clone())).draw(&mut *backend, target)?.remove(0);
        ensure!(once.visible_ids().len() > 20, "too little is visible");

        let mut case = canvas.case(soup(triangles.repeat(2)));
        let scene = case.scene_mut();
        scene.primitives.push(soup(triangles.into_iter().rev()));
        scene.instances = vec![Instance::new(0..2, DAffine3::IDENTITY); 2];
        case.draw(&mut *backend, target)?[0].must_equal(&once)
    })
}

/// Triangles of all sizes take different paths. At one depth, they must look as they do when each
/// lies a step behind the one before.
fn ties(target: Target) -> Outcome {
    for_seeds(2, |seed, rng| {
        let (mut backend, scale) = (target.open(seed)?, Scale::of(target));
        let canvas = Canvas::flat(rng.size(scale.size));
        let outline = |index: u32| {
            let largest = if index % 50 == 49 { 1e5 } else { 20.0 };
            let (centre, radius) = (rng.pixel(&canvas), rng.magnitude(0.5..largest));
            [centre, centre + radius * rng.in_square(), centre + radius.min(30.0) * rng.in_square()]
        };
        let outlines: Vec<_> = (0..scale.triangles).map(outline).collect();
        let mut draw = |step: f64| -> Outcome<View> {
            let triangles = outlines.iter().enumerate().map(|(index, outline)| {
                canvas.triangle(outline.map(Into::into), 1.0 + step * index as f64)
            });
            Ok(canvas.case(soup(triangles)).draw(&mut *backend, target)?.remove(0))
        };
        let (tied, stepped) = (draw(0.0)?, draw(1.0 / 1024.0)?);
        ensure!(tied.visible_ids().len() > 20, "too little is visible");
        tied.must_equal(&View { depth: tied.depth.clone(), ..stepped })
    })
}

/// Every other triangle is bad. A huge one may be seen, but where none is, nothing changes.
fn bad_triangles(target: Target) -> Outcome {
    let mut good_count = 0;
    for_seeds(3, |seed, rng| {
        let mut backend = target.open(seed)?;
        let (canvas, good) = some_triangles(rng, Scale::of(target));
        let bad: Vec<_> = good.iter().map(|&triangle| bad_triangle(rng, triangle)).collect();
        let clean = canvas.case(soup(good.clone())).draw(&mut *backend, target)?.remove(0);
        let mixed = soup(bad.iter().zip(&good).flat_map(|(bad, good)| [*bad, *good]));
        let mixed = canvas.case(mixed).draw(&mut *backend, target)?.remove(0);

        let mut expected = View { ids: clean.ids.iter().map(|id| 2 * id).collect(), ..clean };
        for (index, &id) in mixed.ids.iter().enumerate().filter(|(_, id)| *id % 2 == 1) {
            let ([a, b, c], depth) = (bad[id as usize / 2], mixed.depth[index]);
            let is_drawable = [a, b, c].iter().all(|corner| corner.is_finite()) && a != b && b != c;
            let is_in_front = (expected.depth[index]..=1.0).contains(&depth);
            ensure!(is_drawable && a != c && is_in_front, "{a} {b} {c} is drawn at depth {depth}");
            (expected.ids[index], expected.depth[index]) = (id, depth);
        }
        good_count += mixed.visible_ids().iter().filter(|id| *id % 2 == 0).count();
        mixed.must_equal(&expected)
    })?;
    ensure!(good_count > 100, "only {good_count} good triangles are visible");
    Ok(())
}

fn bad_triangle(rng: &mut Rng, [a, b, c]: [Vec3; 3]) -> [Vec3; 3] {
    match rng.u32(..32) {
        0 => hostile_triangle(rng, [a, b, c]),
        1..8 => [a, b.with_y(f32::NAN), c],
        8..12 => [Vec3::NAN; 3],
        12..18 => [a, b, c.with_z(f32::NEG_INFINITY)],
        18..22 => [a, b, c].map(|corner| corner * 1e37),
        22..26 => [a; 3],
        _ => [a, b, a],
    }
}

/// Checks depth against geometry, which shows that the rules themselves are sound.
fn floor_distance(target: Target) -> Outcome {
    let size = Size::new(96, 64);
    let mut backend = target.open(0)?;
    let (eye, floor) = (DVec3::Y, |at: DVec2| (200.0 * at - 100.0).as_vec2());
    for lens in
        [Projection::Perspective { yfov_degrees: 50.0 }, Projection::Orthographic { height: 1.0 }]
    {
        let camera = Camera::look_at(eye, DVec3::new(1.0, 0.0, 0.5), DVec3::Y, lens, 0.1, 50.0)?;
        let canvas = Canvas { camera, size };
        let case = canvas.case(sheet([3, 3], |at| Vec3::new(floor(at).x, 0.0, floor(at).y)));
        let mut settings = case.settings(target);
        settings.outputs = vec![Output::Depth];
        backend.set_scene(case.scene)?;
        backend.draw(&[camera], &settings)?;
        let distances = backend.read(Output::Depth, 0)?;
        for (index, &distance) in distances.as_f32().ok_or("depth is not f32")?.iter().enumerate() {
            let pixel = DVec2::new((index % 96) as f64, (index / 96) as f64) + 0.5;
            // Snapping moves the floor by 1/512 pixel, which is far less than this.
            let height = canvas.point(pixel, distance.into()).y;
            ensure!(height.abs() < 1e-3, "{lens:?}: the point at {pixel} is {height} too high");
        }
    }
    Ok(())
}
