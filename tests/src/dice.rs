//! Random geometry from a seed.

use std::env;
use std::f64::consts::TAU;
use std::ops::Range;

use fastrand::Rng;
use glam::{DAffine3, DQuat, DVec2, DVec3};
use rastrum_core::{Camera, Cull, Projection, Size};

use crate::{Canvas, Outcome};

/// Runs `body` with `count` seeds from 0, or with those in `RASTRUM_SEEDS`, such as `10..500`. A
/// failure names its seed.
pub fn for_seeds(count: u64, mut body: impl FnMut(u64, &mut Rng) -> Outcome) -> Outcome {
    let mut seeds = 0..count;
    if let Ok(range) = env::var("RASTRUM_SEEDS") {
        let (start, end) = range.split_once("..").ok_or("RASTRUM_SEEDS must be like 10..500")?;
        seeds = start.parse()?..end.parse()?;
    }
    seeds.try_for_each(|seed| {
        body(seed, &mut Rng::with_seed(seed)).map_err(|stop| stop.within(format!("seed {seed}")))
    })
}

/// What tests draw from a random generator.
pub trait Dice {
    /// A number spread evenly over `range`.
    fn uniform(&mut self, range: Range<f64>) -> f64;

    /// A number whose logarithm is spread evenly, so that every magnitude in `range` is as likely.
    fn magnitude(&mut self, range: Range<f64>) -> f64 {
        self.uniform(range.start.ln()..range.end.ln()).exp()
    }

    /// One of `items`.
    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.uniform(0.0..items.len() as f64) as usize % items.len()]
    }

    /// A point in the square from -1 to 1.
    fn in_square(&mut self) -> DVec2 {
        DVec2::new(self.uniform(-1.0..1.0), self.uniform(-1.0..1.0))
    }

    /// A point in the cube from -1 to 1.
    fn in_cube(&mut self) -> DVec3 {
        self.in_square().extend(self.uniform(-1.0..1.0))
    }

    /// A unit vector in the plane.
    fn direction(&mut self) -> DVec2 {
        DVec2::from_angle(self.uniform(0.0..TAU))
    }

    /// A place in the image of `canvas` or just outside it, in pixels.
    fn pixel(&mut self, canvas: &Canvas) -> DVec2 {
        canvas.extent() * (0.5 + 0.55 * self.in_square())
    }

    /// Any rotation.
    fn rotation(&mut self) -> DQuat {
        let axis = self.in_cube().normalize_or(DVec3::Y);
        DQuat::from_axis_angle(axis, self.uniform(0.0..TAU))
    }

    /// A cull mode.
    fn cull(&mut self) -> Cull {
        self.pick(Cull::ALL)
    }

    /// A size of at most `largest` and at least half of it, seldom a multiple of any tile.
    fn size(&mut self, largest: Size) -> Size {
        let mut side = |most: u32| (self.uniform(0.5..1.0) * f64::from(most)).ceil() as u32;
        Size::new(side(largest.width), side(largest.height))
    }

    /// A camera near the origin, turned any way, with its planes at 0.5 and 20.
    fn camera(&mut self, lens: Projection) -> Camera {
        let pose = DAffine3::from_rotation_translation(self.rotation(), self.in_cube());
        Camera::new(pose, lens, 0.5, 20.0).expect("it is valid")
    }

    /// A perspective view of `size` through [`Dice::camera`].
    fn canvas(&mut self, size: Size) -> Canvas {
        // The field of view is set along the longer side, where it could come close to 180°.
        let narrowing = (f64::from(size.height) / f64::from(size.width)).min(1.0);
        let yfov_degrees = 2.0 * (self.uniform(0.3..1.2) * narrowing).atan().to_degrees();
        Canvas { camera: self.camera(Projection::Perspective { yfov_degrees }), size }
    }
}

impl Dice for Rng {
    fn uniform(&mut self, range: Range<f64>) -> f64 {
        range.start + self.f64() * (range.end - range.start)
    }
}
