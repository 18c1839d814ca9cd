//! Connected meshes, alone and in layers.

use fastrand::Rng;
use glam::{DVec2, DVec3};
use rastrum_core::{Camera, Cull, Primitive};

use super::Scale;
use super::soups::any_canvas;
use crate::meshes::{append, sheet, shuffled, soup};
use crate::{Canvas, Case, Dice};

/// A wavy sheet of about `triangles`, each `quad_pixels` wide, that folds over itself.
fn wavy_sheet(rng: &mut Rng, canvas: &Canvas, triangles: u32, quad_pixels: f64) -> Primitive {
    let quads = (triangles / 2).isqrt();
    let (centre, turn) = (canvas.extent() * (0.5 + 0.4 * rng.in_square()), rng.direction());
    sheet([quads; 2], |at| {
        let folded = at - 0.5 + 0.1 * DVec2::new((15.0 * at.x).sin(), (9.0 * at.x).cos());
        let pixel = centre + turn.rotate(folded) * f64::from(quads) * quad_pixels;
        canvas.point(pixel, 8.0 + (15.0 * at.x).cos() * (11.0 * at.y).sin())
    })
}

pub fn dense_mesh(rng: &mut Rng, scale: Scale) -> Case {
    let (canvas, quad_pixels) = (any_canvas(rng, scale), rng.magnitude(0.2..1.5));
    let mesh = wavy_sheet(rng, &canvas, 25 * scale.triangles, quad_pixels);
    Case { cull: rng.cull(), ..canvas.case(mesh) }
}

/// Whole clusters of triangles whose boxes hold 4 to 9 samples each way.
pub fn mesh_of_small_triangles(rng: &mut Rng, scale: Scale) -> Case {
    let (canvas, quad_pixels) = (rng.canvas(scale.size), rng.uniform(4.0..5.0));
    let mesh = wavy_sheet(rng, &canvas, 4 * scale.triangles, quad_pixels);
    Case { cull: Cull::None, ..canvas.case(mesh) }
}

pub fn shuffled_mesh(rng: &mut Rng, scale: Scale) -> Case {
    let (canvas, quad_pixels) = (any_canvas(rng, scale), rng.magnitude(1.0..6.0));
    let mesh = wavy_sheet(rng, &canvas, 8 * scale.triangles, quad_pixels);
    Case { cull: rng.cull(), ..canvas.case(shuffled(mesh, rng)) }
}

/// One mesh with triangles of every size, from those that pass under the eye to sub-pixel ones.
pub fn floor_to_the_horizon(rng: &mut Rng, scale: Scale) -> Case {
    let canvas = any_canvas(rng, scale);
    let eye = DVec3::new(rng.f64(), rng.magnitude(0.05..1.0), rng.f64());
    let (ahead, up) = (rng.direction(), DVec3::Y + 0.3 * rng.in_cube());
    let target = eye + DVec3::new(ahead.x, -0.1, ahead.y);
    let camera = Camera::look_at(eye, target, up, canvas.camera.projection, 0.01, 25.0);
    let floor = sheet([(4 * scale.triangles).isqrt(); 2], |at| {
        DVec3::new(60.0 * at.x - 30.0, 0.02 * rng.f64(), 60.0 * at.y - 30.0).as_vec3()
    });
    let canvas = Canvas { camera: camera.expect("it is valid"), ..canvas };
    Case { cull: Cull::Back, ..canvas.case(floor) }
}

/// Sheets that each hide most of the image, at `distances` plus up to `roughness`.
fn layers(rng: &mut Rng, scale: Scale, distances: &[f64], roughness: f64) -> Case {
    let canvas = any_canvas(rng, scale);
    let mut all = Primitive::default();
    for distance in distances {
        let shift = 0.3 * rng.in_square();
        let layer = sheet([rng.u32(1..6), rng.u32(1..6)], |at| {
            canvas.point((at + shift) * canvas.extent(), distance + roughness * rng.f64())
        });
        append(&mut all, &layer);
    }
    canvas.case(all)
}

pub fn layers_back_to_front(rng: &mut Rng, scale: Scale) -> Case {
    let distances: Vec<_> = (0..32).map(|layer| 10.0 - 0.1 * f64::from(layer)).collect();
    layers(rng, scale, &distances, 0.25)
}

pub fn layers_front_to_back(rng: &mut Rng, scale: Scale) -> Case {
    let distances: Vec<_> = (0..32).map(|layer| 2.0 + 0.1 * f64::from(layer)).collect();
    layers(rng, scale, &distances, 0.25)
}

/// The last bit of depth decides every pixel, so a depth bound that is not exact shows.
pub fn nearly_coplanar_layers(rng: &mut Rng, scale: Scale) -> Case {
    layers(rng, scale, &[5.0; 16], 1e-6)
}

/// Occlusion culling must keep what shows through gaps of less than a pixel.
pub fn mesh_behind_a_fence(rng: &mut Rng, scale: Scale) -> Case {
    let canvas = any_canvas(rng, scale);
    let (height, mut left) = (canvas.extent().y, -1.0);
    let mut slats = Vec::new();
    while left < canvas.extent().x {
        let right = left + rng.uniform(10.0..70.0);
        let corners = [[left, -1.0], [left + 3.0, height], [right + 3.0, height], [right, -1.0]];
        let distance = rng.pick(&[2.0, 2.0, 8.0]);
        for triangle in [[0, 1, 2], [0, 2, 3]] {
            slats.push(canvas.triangle(triangle.map(|corner| corners[corner]), distance));
        }
        left = right + rng.magnitude(0.05..1.5);
    }
    let mut mesh = wavy_sheet(rng, &canvas, 10 * scale.triangles, 2.0);
    append(&mut mesh, &soup(slats));
    canvas.case(mesh)
}
