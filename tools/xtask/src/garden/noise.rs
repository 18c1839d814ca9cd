//! Smooth value noise from -1 to 1.

use glam::{IVec3, Vec2, Vec3};

/// Features are about 1 apart.
pub fn noise(at: Vec3) -> f32 {
    lattice_noise(at, |corner| corner)
}

/// The sum of `octaves` of noise, each twice as fine and half as strong as the last.
pub fn fractal(at: Vec3, octaves: i32) -> f32 {
    (0..octaves).map(|octave| 2f32.powi(octave)).map(|scale| noise(at * scale) / scale).sum::<f32>()
        * 0.6
}

/// Noise that repeats every unit, with `cells` features in each.
pub fn tiled(uv: Vec2, cells: i32) -> f32 {
    lattice_noise((uv * cells as f32).extend(0.0), |corner| corner.rem_euclid(IVec3::splat(cells)))
}

fn lattice_noise(at: Vec3, wrap: impl Fn(IVec3) -> IVec3) -> f32 {
    let within = at - at.floor();
    let eased = within * within * (3.0 - 2.0 * within);
    let contribution = |index: i32| {
        let side = IVec3::new(index & 1, index >> 1 & 1, index >> 2);
        let [x, y, z] = wrap(at.floor().as_ivec3() + side).to_array().map(|c| u64::from(c as u16));
        let value = fastrand::Rng::with_seed(x | y << 16 | z << 32).f32() * 2.0 - 1.0;
        value * (1.0 - (eased - side.as_vec3()).abs()).element_product()
    };
    (0..8).map(contribution).sum()
}
