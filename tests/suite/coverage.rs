//! Properties of coverage that hold whatever the oracle says.

use std::f64::consts::TAU;

use fastrand::Rng;
use glam::{DAffine3, DVec2, DVec3};
use rastrum_core::{Cull, Primitive, Size};
use rastrum_tests::cases::Scale;
use rastrum_tests::meshes::{cube, sheet, shuffled, soup};
use rastrum_tests::{Canvas, Dice, Outcome, Suite, Target, ensure, for_seeds};

pub fn register(suite: &mut Suite) {
    suite.test_on(Target::all(), "top_and_left_edges_own_their_samples", top_left_rule);
    suite.test_on(Target::all(), "counter_clockwise_is_the_front_unless_mirrored", facing);
    suite.test_on(Target::all(), "a_grid_covers_each_sample_once", grid_covers_once);
    suite.test_on(Target::all(), "a_clipped_fan_covers_each_sample_once", fan_covers_once);
    suite.test_on(Target::all(), "a_closed_box_shows_no_background", closed_box);
}

fn top_left_rule(target: Target) -> Outcome {
    let canvas = Canvas::flat(Size::new(8, 6));
    let triangles = [
        [[0.5, 0.5], [4.5, 0.5], [0.5, 4.5]],
        [[4.5, 4.5], [4.5, 0.5], [0.5, 4.5]],
        [[7.5, 1.5], [5.5, 3.5], [7.5, 5.5]],
    ];
    let case = canvas.case(soup(triangles.map(|pixels| canvas.triangle(pixels, 4.0))));
    let views = case.draw(&mut *target.open(0)?, target)?;
    let expected = [
        [1, 1, 1, 1, 0, 0, 0, 0],
        [1, 1, 1, 2, 0, 0, 0, 0],
        [1, 1, 2, 2, 0, 0, 3, 0],
        [1, 2, 2, 2, 0, 3, 3, 0],
        [0, 0, 0, 0, 0, 0, 3, 0],
        [0, 0, 0, 0, 0, 0, 0, 0],
    ];
    assert_eq!(views[0].ids.as_chunks::<8>().0, expected);
    let depths = expected.as_flattened().iter().map(|&id| if id == 0 { 0.0 } else { 0.75 });
    assert_eq!(views[0].depth, depths.collect::<Vec<_>>());
    case.check(&views)
}

fn facing(target: Target) -> Outcome {
    let canvas = Canvas::flat(Size::new(8, 8));
    let counter_clockwise = canvas.triangle([[0.0, 0.0], [0.0, 3.0], [3.0, 0.0]], 1.0);
    let clockwise = canvas.triangle([[0.0, 4.0], [3.0, 4.0], [0.0, 7.0]], 1.0);
    let mut backend = target.open(0)?;
    for mirror in [1.0, -1.0] {
        for (cull, double_sided, expected) in [
            (Cull::Back, true, &[1][..]),
            (Cull::Front, true, &[2]),
            (Cull::None, false, &[1, 2]),
            (Cull::Auto, false, &[1]),
            (Cull::Auto, true, &[1, 2]),
        ] {
            let mut case = canvas.case(soup([counter_clockwise, clockwise]));
            case.cull = cull;
            let scene = case.scene_mut();
            scene.materials[0].double_sided = double_sided;
            scene.instances[0].world_from_model = DAffine3::from_scale(DVec3::ONE.with_x(mirror));
            let visible = case.draw(&mut *backend, target)?[0].visible_ids();
            let context = format!("cull {cull}, double-sided {double_sided}, x scale {mirror}");
            ensure!(visible.iter().eq(expected), "{context}: {visible:?} are visible");
        }
    }
    Ok(())
}

/// `mesh` fills the image at one depth. A sample covered twice goes to the earlier triangle, so it
/// changes hands when the order is reversed.
fn must_cover_once(target: Target, seed: u64, canvas: &Canvas, mut mesh: Primitive) -> Outcome {
    let mut backend = target.open(seed)?;
    let count = mesh.element_count() as u32;
    let forward = canvas.case(mesh.clone()).draw(&mut *backend, target)?.remove(0);
    mesh.indices.as_chunks_mut::<3>().0.reverse();
    let backward = canvas.case(mesh).draw(&mut *backend, target)?.remove(0);
    forward.must_be_covered()?;
    for (index, (&first, &last)) in forward.ids.iter().zip(&backward.ids).enumerate() {
        let (pixel, last) = (forward.pixel(index), count + 1 - last);
        ensure!(first == last, "triangles {first} and {last} both cover {pixel:?}");
    }
    Ok(())
}

fn grid_covers_once(target: Target) -> Outcome {
    let quad_sizes = [2.0, 5.0, 17.0, 70.0];
    for_seeds(quad_sizes.len() as u64, |seed, rng| {
        let canvas = Canvas::flat(rng.size(Scale::of(target).size));
        let quad_pixels = quad_sizes[seed as usize % quad_sizes.len()];
        let quads = (canvas.extent() / quad_pixels).ceil() + 2.0;
        // Steps of half a pixel put many corners and edges exactly on samples, and moving a
        // corner by under a quarter of a quad folds nothing.
        let grid = sheet(quads.as_uvec2().into(), |at| {
            let shift = (0.48 * quad_pixels * rng.in_square()).trunc() / 2.0;
            canvas.point(((at * quads).round() - 1.0) * quad_pixels + 0.5 + shift, 4.0)
        });
        must_cover_once(target, seed, &canvas, shuffled(grid, rng))
    })
}

fn fan_covers_once(target: Target) -> Outcome {
    const SPOKES: usize = 24;
    for_seeds(4, |seed, rng| {
        let canvas = Canvas::flat(rng.size(Scale::of(target).size));
        let hub = rng.pixel(&canvas).floor() + 0.5;
        let rim: [_; SPOKES] = std::array::from_fn(|spoke| {
            let angle = (spoke as f64 + rng.pick(&[0.0, 0.3])) * TAU / SPOKES as f64;
            (hub + DVec2::from_angle(angle) * rng.magnitude(2e3..1e6)).to_array()
        });
        let blade = |at| canvas.triangle([hub.into(), rim[at], rim[(at + 1) % SPOKES]], 4.0);
        must_cover_once(target, seed, &canvas, soup((0..SPOKES).map(blade)))
    })
}

fn closed_box(target: Target) -> Outcome {
    let (size, view_count) = match target.is_emulated() {
        true => (Size::new(64, 48), 8),
        false => (Size::new(320, 240), 48),
    };
    for_seeds(3, |seed, rng| {
        let size = rng.size(size);
        let mut case = rng.canvas(size).case(cube([1, 4, 16][seed as usize % 3]));
        case.cameras = (0..view_count).map(|_| inside_the_box(rng, size)).collect();
        case.cull = rng.pick(&[Cull::None, Cull::Front]);
        let views = case.draw(&mut *target.open(seed)?, target)?;
        views.iter().enumerate().try_for_each(|(index, view)| {
            view.must_be_covered().map_err(|stop| stop.within(format_args!("view {index}")))
        })
    })
}

/// The near plane's corners are within 2 × `near` of the eye, which is 0.01 or more from a wall.
fn inside_the_box(rng: &mut Rng, size: Size) -> rastrum_core::Camera {
    let mut camera = rng.canvas(size).camera;
    let eye = (1.3 * rng.in_cube()).clamp(DVec3::splat(-0.99), DVec3::splat(0.99));
    camera.view_from_world = DAffine3::from_rotation_translation(rng.rotation(), eye).inverse();
    camera.near = rng.magnitude(1e-4..4e-3);
    camera
}
