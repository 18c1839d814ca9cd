//! Unconnected triangles of every size, between the near and far planes.

use std::ops::Range;

use fastrand::Rng;
use glam::{DVec2, Vec3};
use rastrum_core::{Projection, Size};

use super::Scale;
use crate::meshes::soup;
use crate::{Canvas, Case, Dice};

/// `count` triangles all over `canvas`, whose corners lie within `radii` pixels of their centre.
pub fn scattered(rng: &mut Rng, canvas: &Canvas, count: u32, radii: Range<f64>) -> Vec<[Vec3; 3]> {
    (0..count)
        .map(|_| {
            let (centre, radius) = (rng.pixel(canvas), rng.magnitude(radii.clone()));
            around(rng, canvas, centre, radius)
        })
        .collect()
}

/// Larger triangles lie farther away, so that they leave small ones to be seen.
fn around(rng: &mut Rng, canvas: &Canvas, centre: DVec2, radius: f64) -> [Vec3; 3] {
    let distance = rng.uniform(2.0..5.0) + radius.ln_1p();
    [(); 3].map(|()| {
        canvas.point(centre + radius * rng.in_square(), distance + rng.uniform(-1.0..1.0))
    })
}

/// A triangle with an infinite, NaN, huge, denormal or repeated coordinate.
pub fn hostile_triangle(rng: &mut Rng, mut triangle: [Vec3; 3]) -> [Vec3; 3] {
    const VALUES: [f32; 9] =
        [f32::NAN, f32::INFINITY, f32::MAX, 1e30, 1e19, 1e9, 1e-30, f32::from_bits(1), 0.0];
    for _ in 0..rng.u32(1..4) {
        let corner = rng.usize(..3);
        if rng.u32(..5) == 0 {
            triangle[corner] = triangle[(corner + 1) % 3];
        } else {
            triangle[corner][rng.usize(..3)] = rng.pick(&VALUES) * rng.pick(&[-1.0, 1.0]);
        }
    }
    triangle
}

pub(super) fn culled_soup(rng: &mut Rng, canvas: &Canvas, triangles: Vec<[Vec3; 3]>) -> Case {
    Case { cull: rng.cull(), ..canvas.case(soup(triangles)) }
}

fn scattered_case(rng: &mut Rng, canvas: Canvas, count: u32, radii: Range<f64>) -> Case {
    let triangles = scattered(rng, &canvas, count, radii);
    culled_soup(rng, &canvas, triangles)
}

pub(super) fn any_canvas(rng: &mut Rng, scale: Scale) -> Canvas {
    let size = rng.size(scale.size);
    rng.canvas(size)
}

pub fn subpixel_triangles(rng: &mut Rng, scale: Scale) -> Case {
    let canvas = any_canvas(rng, scale);
    scattered_case(rng, canvas, 8 * scale.triangles, 0.05..1.5)
}

pub fn small_triangles(rng: &mut Rng, scale: Scale) -> Case {
    let canvas = any_canvas(rng, scale);
    scattered_case(rng, canvas, 2 * scale.triangles, 1.0..8.0)
}

pub fn medium_triangles(rng: &mut Rng, scale: Scale) -> Case {
    let canvas = any_canvas(rng, scale);
    scattered_case(rng, canvas, scale.triangles / 2, 6.0..70.0)
}

pub fn large_triangles(rng: &mut Rng, scale: Scale) -> Case {
    let canvas = any_canvas(rng, scale);
    scattered_case(rng, canvas, 80, 60.0..2000.0)
}

pub fn mixed_triangles(rng: &mut Rng, scale: Scale) -> Case {
    let canvas = any_canvas(rng, scale);
    mixed(rng, canvas, scale.triangles)
}

fn mixed(rng: &mut Rng, canvas: Canvas, count: u32) -> Case {
    let mut triangles = scattered(rng, &canvas, count, 0.2..40.0);
    triangles.extend(scattered(rng, &canvas, 24, 40.0..12000.0));
    rng.shuffle(&mut triangles);
    culled_soup(rng, &canvas, triangles)
}

/// Thin enough for snapping to flip them.
pub fn slivers(rng: &mut Rng, scale: Scale) -> Case {
    let canvas = any_canvas(rng, scale);
    let sliver = |_| {
        let any_direction = rng.direction();
        let along = rng.pick(&[any_direction, any_direction, DVec2::X, DVec2::Y, DVec2::ONE]);
        let (start, length) = (rng.pixel(&canvas), rng.magnitude(3.0..1000.0));
        let across = along.perp() * rng.magnitude(0.002..1.5) * rng.pick(&[-1.0, 1.0]);
        [start, start + along * length, start + along * length * rng.f64() + across]
            .map(|pixel| canvas.point(pixel, rng.uniform(1.0..15.0)))
    };
    let triangles = (0..scale.triangles.min(1000)).map(sliver).collect();
    culled_soup(rng, &canvas, triangles)
}

/// Slivers up to four pixels wide that run the length of a long image, or out of it.
pub fn long_slivers(rng: &mut Rng, scale: Scale) -> Case {
    long_triangles(rng, scale, 0.05..4.0)
}

/// The same, too wide to be drawn row by row, and most of them narrower than a cell.
pub fn long_wedges(rng: &mut Rng, scale: Scale) -> Case {
    long_triangles(rng, scale, 4.0..60.0)
}

fn long_triangles(rng: &mut Rng, scale: Scale, widths: Range<f64>) -> Case {
    let (long, short) = (rng.u32(1400..2400), scale.size.height / 2);
    let size = rng.pick(&[Size::new(long, short), Size::new(short, long)]);
    let canvas = rng.canvas(size);
    let sliver = |_| {
        let [start, end] =
            [0.0, 1.0].map(|at| canvas.extent() * (DVec2::new(at, at) + 0.3 * rng.in_square()));
        let along = (end - start) * rng.pick(&[1.0, 1.0, 3.0]);
        let across =
            along.normalize().perp() * rng.magnitude(widths.clone()) * rng.pick(&[-1.0, 1.0]);
        [start, start + along, start + along * rng.f64() + across]
            .map(|pixel| canvas.point(pixel, rng.uniform(1.0..15.0)))
    };
    let triangles = (0..scale.triangles / 20).map(sliver).collect();
    culled_soup(rng, &canvas, triangles)
}

/// Corners on pixel centres, pixel corners and half-way between sub-pixels, at few depths.
pub fn corners_on_samples(rng: &mut Rng, scale: Scale) -> Case {
    let canvas = Canvas::flat(rng.size(scale.size));
    let triangle = |_| {
        let (centre, radius) = (rng.pixel(&canvas), rng.magnitude(1.0..30.0));
        let distance = rng.pick(&[2.0, 3.0, 4.0]);
        [(); 3].map(|()| {
            let pixel = (2.0 * (centre + radius * rng.in_square())).round() / 2.0;
            canvas.point(pixel + rng.pick(&[0.0, 0.0, 0.0, -1.0, 1.0]) / 512.0, distance)
        })
    };
    let triangles = (0..scale.triangles).map(triangle).collect();
    culled_soup(rng, &canvas, triangles)
}

/// A sample on a corner is where rule 5 clamps, and the only one left of a triangle whose other
/// corners are so distant that rule 3 may drop it.
pub fn sloped_corners_on_samples(rng: &mut Rng, scale: Scale) -> Case {
    let canvas = Canvas::flat(rng.size(scale.size));
    let triangle = |index: u32| {
        let (centre, radius) = (rng.pixel(&canvas), rng.magnitude(1.5..25.0));
        [0, 1, 2].map(|corner| {
            let pixel = (centre + radius * rng.in_square()).floor() + 0.5;
            let distances =
                if corner == 2 && index.is_multiple_of(3) { 1e18..1e21 } else { 0.01..16.0 };
            canvas.point(pixel, rng.magnitude(distances))
        })
    };
    let triangles = (0..scale.triangles).map(triangle).collect();
    culled_soup(rng, &canvas, triangles)
}

/// Long edges of simple slopes, which run through samples in many tiles.
pub fn edges_through_samples(rng: &mut Rng, scale: Scale) -> Case {
    let canvas = Canvas::flat(rng.size(scale.size));
    let triangle = |index: u32| {
        let corner = (rng.pixel(&canvas) / 8.0).round() * 8.0 + rng.pick(&[-0.5, 0.5]);
        let length = rng.magnitude(4.0..4000.0).round();
        let [u, v] = [(); 2].map(|()| (2.4 * rng.in_square()).round() * length);
        let distance = 1.0 + length.ln() + f64::from(index % 3);
        [corner, corner + u, corner + v].map(|pixel| canvas.point(pixel, distance))
    };
    let triangles = (0..120).map(triangle).collect();
    culled_soup(rng, &canvas, triangles)
}

pub fn crowded_tile(rng: &mut Rng, scale: Scale) -> Case {
    let canvas = any_canvas(rng, scale);
    let centre = canvas.extent() * (0.5 + 0.3 * rng.in_square());
    let triangle = |_| {
        let radius = rng.magnitude(1.0..14.0);
        around(rng, &canvas, centre, radius)
    };
    let triangles = (0..5 * scale.triangles).map(triangle).collect();
    culled_soup(rng, &canvas, triangles)
}

pub fn wide_image(rng: &mut Rng, scale: Scale) -> Case {
    let size = long_size(rng, scale);
    let canvas = rng.canvas(size);
    mixed(rng, canvas, scale.triangles)
}

pub fn tall_image(rng: &mut Rng, scale: Scale) -> Case {
    let size = long_size(rng, scale);
    let canvas = rng.canvas(Size::new(size.height, size.width));
    mixed(rng, canvas, scale.triangles)
}

fn long_size(rng: &mut Rng, scale: Scale) -> Size {
    let length = rng.u32(4097..16384);
    Size::new(rng.pick(&[length, 16384]), rng.u32(2..scale.size.height / 12))
}

pub fn image_of_few_pixels(rng: &mut Rng, scale: Scale) -> Case {
    let size = Size::new(rng.u32(3..10), rng.u32(3..10));
    let canvas = rng.canvas(size);
    scattered_case(rng, canvas, scale.triangles / 2, 0.3..20.0)
}

pub fn orthographic_lens(rng: &mut Rng, scale: Scale) -> Case {
    let lens = Projection::Orthographic { height: rng.magnitude(0.5..50.0) };
    let canvas = Canvas { camera: rng.camera(lens), size: rng.size(scale.size) };
    mixed(rng, canvas, scale.triangles)
}

pub fn off_centre_lens(rng: &mut Rng, scale: Scale) -> Case {
    let focal = 1.0 + 0.6 * rng.in_square();
    let lens = Projection::Pinhole { focal, principal_point: 0.5 + rng.in_square() };
    let canvas = Canvas { camera: rng.camera(lens), size: rng.size(scale.size) };
    mixed(rng, canvas, scale.triangles)
}
