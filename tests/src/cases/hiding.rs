//! Scenes in which much is hidden, and in which what shows is easily taken for hidden.

use fastrand::Rng;
use glam::{DAffine3, DVec2, DVec3, Vec3};
use rastrum_core::{Instance, Primitive, Scene, Size};

use super::Scale;
use super::scenes::{pose_in_view, stock};
use crate::meshes::{append, ball, sheet};
use crate::{Canvas, Case, Dice};

/// These scenes have many triangles for each pixel, so their images are small.
fn small_canvas(rng: &mut Rng, scale: Scale) -> Canvas {
    let size = rng.size(Size::new(scale.size.width / 2, scale.size.height / 3));
    if rng.bool() { Canvas::flat(size) } else { rng.canvas(size) }
}

/// A rectangle between two corners in pixels, whose distance runs between `distances` along x.
fn panel(canvas: &Canvas, quads: u32, [from, to]: [DVec2; 2], distances: [f64; 2]) -> Primitive {
    let distance = |x: f64| distances[0] + (distances[1] - distances[0]) * x;
    sheet([quads; 2], |at| canvas.point(from + at * (to - from), distance(at.x)))
}

fn place(scene: &mut Scene, primitive: Primitive) {
    let index = scene.primitives.len() as u32;
    scene.primitives.push(primitive);
    scene.instances.push(Instance::new(index..index + 1, DAffine3::IDENTITY));
}

/// Dense balls of many sizes, 3 to 15 away, with over 8 triangles for each pixel.
fn balls(rng: &mut Rng, canvas: &Canvas) -> Scene {
    let mut scene = stock(rng, vec![ball(3), ball(6), ball(20)]);
    while scene.triangle_count() < 9 * canvas.size.pixel_count() as u64 {
        let (primitive, pixels) = (rng.pick(&[0, 0, 0, 1, 1, 1, 1, 2]), rng.magnitude(0.5..7.0));
        let pose = pose_in_view(rng, canvas, pixels);
        scene.instances.push(Instance::new(primitive..primitive + 1, pose));
    }
    scene
}

fn shuffled_case(rng: &mut Rng, mut scene: Scene, canvas: &Canvas) -> Case {
    rng.shuffle(&mut scene.instances);
    Case::new(scene, canvas.camera, canvas.size)
}

/// A wall over the whole image but for holes of one pixel, among them those at its corners.
pub fn pinholes(rng: &mut Rng, scale: Scale) -> Case {
    let canvas = small_canvas(rng, scale);
    let (mut scene, mut wall) = (balls(rng, &canvas), Primitive::default());
    let Size { width, height } = canvas.size;
    for y in 0..height {
        let at_corner = [0, height - 1].contains(&y).then(|| rng.pick(&[0, width - 1]));
        let hole = f64::from(at_corner.unwrap_or_else(|| rng.u32(..2 * width)));
        for [left, right] in [[-1.0, hole], [hole + 1.0, f64::from(2 * width + 1)]] {
            let corners = [DVec2::new(left, y.into()), DVec2::new(right, f64::from(y + 1))];
            append(&mut wall, &panel(&canvas, 1, corners, [1.0; 2]));
        }
    }
    place(&mut scene, wall);
    shuffled_case(rng, scene, &canvas)
}

/// Slats that are thinner than a pixel, with gaps that are narrower still, so that they hide
/// everything at some places in a pixel and nothing at others.
pub fn thin_slats(rng: &mut Rng, scale: Scale) -> Case {
    let canvas = small_canvas(rng, scale);
    let (mut scene, mut slats) = (balls(rng, &canvas), Primitive::default());
    let (mut x, pitch, lean) = (-2.0, rng.uniform(0.97..1.03), rng.uniform(-0.3..0.3));
    while x < canvas.extent().x + 2.0 {
        let corner = |at: DVec2| DVec2::new(x + 0.8 * at.x + lean * at.y, at.y * canvas.extent().y);
        append(&mut slats, &sheet([1, 1], |at| canvas.point(corner(at), 1.0)));
        x += pitch;
    }
    place(&mut scene, slats);
    shuffled_case(rng, scene, &canvas)
}

/// Patches in one plane with a wall, or a few roundings from it. Some, and the wall, have a nearer
/// triangle too, so that the order of the rounds is not that of the ids.
pub fn ties_with_a_wall(rng: &mut Rng, scale: Scale) -> Case {
    let canvas = small_canvas(rng, scale);
    let (mut scene, distance) = (balls(rng, &canvas), 2.0);
    let mut wall = panel(&canvas, 2, [DVec2::splat(-1.0), canvas.extent() + 1.0], [distance; 2]);
    let speck = |at: DVec2, distance| panel(&canvas, 1, [at, at + 0.3], [distance; 2]);
    append(&mut wall, &speck(DVec2::ZERO, 0.7));
    place(&mut scene, wall);
    for _ in 0..60 {
        let (at, side) = (rng.pixel(&canvas), rng.magnitude(1.0..12.0));
        let off = distance + rng.pick(&[0.0, 0.0, 0.0, -3e-7, 3e-7, -2e-6, 2e-6]);
        let mut patch = panel(&canvas, rng.u32(1..10), [at, at + side], [off, distance]);
        if rng.u32(..4) == 0 {
            append(&mut patch, &speck(at, rng.uniform(0.6..2.0)));
        }
        place(&mut scene, patch);
    }
    shuffled_case(rng, scene, &canvas)
}

/// A slanting wall that the balls poke through, seen by several cameras. One ball has a vertex that
/// is not finite, so that no box around it proves anything.
pub fn through_a_wall(rng: &mut Rng, scale: Scale) -> Case {
    let canvas = small_canvas(rng, scale);
    let mut scene = balls(rng, &canvas);
    place(&mut scene, panel(&canvas, 3, [DVec2::splat(-9.0), canvas.extent() + 9.0], [0.4, 8.0]));
    let mut broken = ball(6);
    broken.positions[7] = Vec3::splat(rng.pick(&[f32::NAN, f32::INFINITY]));
    place(&mut scene, broken);
    scene.instances.last_mut().expect("it was just placed").world_from_model =
        pose_in_view(rng, &canvas, 9.0);
    let mut case = shuffled_case(rng, scene, &canvas);
    for step in [0.3, 4.0] {
        let mut camera = canvas.camera;
        camera.view_from_world.translation += step * rng.in_cube().with_z(0.0) + step * DVec3::Z;
        case.cameras.push(camera);
    }
    Case { cull: rng.cull(), ..case }
}
