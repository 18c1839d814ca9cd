//! Triangles that cross the near plane, the far plane or the guard band.

use std::ops::Range;

use fastrand::Rng;
use glam::{DVec2, Vec3};
use rastrum_core::Projection;
use rastrum_core::rules::GUARD_BAND_PIXELS;

use super::Scale;
use super::soups::{any_canvas, culled_soup, hostile_triangle, scattered};
use crate::{Canvas, Case, Dice};

/// Triangles of up to `radius` pixels, each corner at a distance that `distance` draws.
fn at_distances(
    rng: &mut Rng,
    canvas: &Canvas,
    count: u32,
    radii: Range<f64>,
    distance: impl Fn(&mut Rng) -> f64,
) -> Vec<[Vec3; 3]> {
    let triangle = |_| {
        let (centre, radius) = (rng.pixel(canvas), rng.magnitude(radii.clone()));
        [(); 3].map(|()| canvas.point(centre + radius * rng.in_square(), distance(rng)))
    };
    (0..count).map(triangle).collect()
}

/// Corners before the near plane, on it, in the eye's plane and behind the eye.
pub fn near_plane(rng: &mut Rng, scale: Scale) -> Case {
    let canvas = any_canvas(rng, scale);
    let mut triangles = at_distances(rng, &canvas, scale.triangles / 2, 0.5..30.0, |rng| {
        let any = rng.uniform(-1.0..2.0);
        rng.pick(&[any, any, any, 0.5, 0.0, 0.6])
    });
    let eye = canvas.camera.eye();
    for _ in 0..40 {
        let centre = eye + 2.0 * rng.in_cube();
        triangles.push([(); 3].map(|()| (centre + 3.0 * rng.in_cube()).as_vec3()));
    }
    rng.shuffle(&mut triangles);
    culled_soup(rng, &canvas, triangles)
}

pub fn far_plane(rng: &mut Rng, scale: Scale) -> Case {
    let canvas = any_canvas(rng, scale);
    let triangles = at_distances(rng, &canvas, scale.triangles / 2, 0.5..80.0, |rng| {
        let any = rng.uniform(15.0..25.0);
        rng.pick(&[any, any, any, 20.0, 1e6])
    });
    culled_soup(rng, &canvas, triangles)
}

/// Depths down to 1e-30, whose slopes are denormal.
pub fn infinite_far_plane(rng: &mut Rng, scale: Scale) -> Case {
    let mut canvas = any_canvas(rng, scale);
    canvas.camera.far = f64::INFINITY;
    let mut triangles = Vec::new();
    for _ in 0..scale.triangles / 16 {
        let base = rng.magnitude(1.0..1e35);
        triangles.extend(at_distances(rng, &canvas, 8, 0.5..80.0, |rng| base * (1.0 + rng.f64())));
    }
    culled_soup(rng, &canvas, triangles)
}

/// An orthographic near plane may lie behind the eye, and its depth falls without bound.
pub fn orthographic_planes(rng: &mut Rng, scale: Scale) -> Case {
    let mut camera = rng.camera(Projection::Orthographic { height: 5.0 });
    camera.near = -3.0;
    let canvas = Canvas { camera, size: rng.size(scale.size) };
    let triangles = at_distances(rng, &canvas, scale.triangles / 2, 0.5..80.0, |rng| {
        let (any, distant) = (rng.uniform(-10.0..30.0), rng.magnitude(30.0..1e25));
        rng.pick(&[any, any, any, any, -3.0, 20.0, distant])
    });
    culled_soup(rng, &canvas, triangles)
}

/// One, two or three corners far outside the guard band.
pub fn guard_band(rng: &mut Rng, scale: Scale) -> Case {
    let canvas = any_canvas(rng, scale);
    let triangle = |_| {
        let (centre, along) = (rng.pixel(&canvas), rng.direction());
        let [out, back] = [along, -along].map(|way| centre + way * rng.magnitude(1e4..1e8));
        let beside = centre + along.perp() * rng.magnitude(1.0..30.0);
        let far_beside = out + along.perp() * rng.magnitude(1e2..1e5);
        (rng.pick(&[[centre, beside, out], [out, beside, back], [back, out, far_beside]]))
            .map(|pixel| canvas.point(pixel, rng.uniform(2.0..10.0)))
    };
    let triangles = (0..60).map(triangle).collect();
    culled_soup(rng, &canvas, triangles)
}

/// Corners within a hair of the guard band, where edge functions are at their largest.
pub fn guard_band_rim(rng: &mut Rng, scale: Scale) -> Case {
    let canvas = any_canvas(rng, scale);
    let triangle = |_| {
        let along = rng.direction();
        let along = rng.pick(&[along / along.abs().max_element(), along.signum()]);
        let mut on_rim = |way: DVec2| {
            let hair = rng.pick(&[-1.0, -0.01, 0.0, 0.01]);
            canvas.extent() / 2.0 + way * (f64::from(GUARD_BAND_PIXELS) + hair)
        };
        let [out, back, aside] = [along, -along, along.perp()].map(&mut on_rim);
        let (inside, beside) = (rng.pixel(&canvas), 8.0 * rng.in_square());
        let wedge = [inside, inside + beside, out];
        let (pixels, distances) = match rng.u32(..4) {
            0 => ([out, back, aside], 12.0..12.1),
            1 => ([out, inside, back], 6.0..10.0),
            _ => (wedge, 2.0..6.0),
        };
        pixels.map(|pixel| canvas.point(pixel, rng.uniform(distances.clone())))
    };
    let triangles = (0..60).map(triangle).collect();
    culled_soup(rng, &canvas, triangles)
}

pub fn hostile_values(rng: &mut Rng, scale: Scale) -> Case {
    let canvas = any_canvas(rng, scale);
    let mut triangles = scattered(rng, &canvas, scale.triangles, 0.5..20.0);
    for _ in 0..100 {
        let index = rng.usize(..triangles.len());
        triangles[index] = hostile_triangle(rng, triangles[index]);
    }
    culled_soup(rng, &canvas, triangles)
}
