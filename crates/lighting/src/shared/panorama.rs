//! Where the texels of an equirectangular picture lie.

use std::f32::consts::{PI, TAU};
use std::sync::LazyLock;

use glam::Vec3;
use rastrum_core::shading::{SKY_FLOOR, SKY_HORIZON, SKY_ZENITH};
use rastrum_core::{Environment, Size};

/// The built-in sky as a picture. `lighting/sky.cuh` has it in closed form.
pub static SKY: LazyLock<Environment> = LazyLock::new(|| {
    let size = Size::new(1, 128);
    let row = |row| {
        let height = direction(size, 0, row).y;
        let above = Vec3::from(SKY_HORIZON).lerp(SKY_ZENITH.into(), height.max(0.0));
        Vec3::from(SKY_FLOOR).lerp(above, 0.5 + 0.51 * height / (height.abs() + 0.02)).into()
    };
    Environment::new(size, (0..size.height).map(row).collect()).expect("the sky is finite")
});

/// The middle of a texel.
pub fn direction(size: Size, column: u32, row: u32) -> Vec3 {
    let (across, down) = (column as f32 + 0.5, row as f32 + 0.5);
    let (sine, cosine) = (TAU * (across / size.width as f32 - 0.5)).sin_cos();
    let (radius, height) = (PI * down / size.height as f32).sin_cos();
    Vec3::new(radius * cosine, height, radius * sine)
}

/// That of each texel in `row`.
pub fn solid_angle(size: Size, row: u32) -> f32 {
    let step = PI / size.height as f32;
    2.0 * TAU / size.width as f32 * (step * (row as f32 + 0.5)).sin() * (step / 2.0).sin()
}
