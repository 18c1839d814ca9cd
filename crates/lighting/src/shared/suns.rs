//! Finds the suns in an environment.

use std::f32::consts::{PI, TAU};

use glam::Vec3;
use rastrum_core::{Environment, Size};
use rastrum_kernels::layouts::MAX_SUNS;

use super::panorama::{direction, solid_angle};

/// A sun is what exceeds this many times the mean brightness,
const BRIGHTNESS: f32 = 32.0;
/// within this angle of its brightest texel,
pub const REACH: f32 = 0.1;
/// if that is this share of all the light.
const SHARE: f32 = 0.04;

/// A small, bright part of an environment. As a directional light it casts a sharp shadow, and
/// leaves the rest smooth enough for few samples.
#[derive(Clone, Copy, Debug)]
pub struct Sun {
    pub toward: Vec3,
    /// The direction of its brightest texel.
    pub peak: Vec3,
    pub irradiance: Vec3,
    /// That of an evenly bright disc which is as wide, in radians.
    pub radius: f32,
}

#[derive(Clone, Copy)]
struct BrightTexel {
    toward: Vec3,
    solid_angle: f32,
    /// Its radiance over the ceiling.
    excess: Vec3,
}

impl BrightTexel {
    fn power(&self) -> f32 {
        self.excess.element_sum() * self.solid_angle
    }
}

/// The suns, and the sum of the channels that they leave in their texels.
pub fn find(environment: &Environment) -> (Vec<Sun>, f32) {
    let size = Size::new(environment.width(), environment.height());
    let rows = || environment.texels().chunks(size.width as usize).zip(0..);
    let (mut total, mut brightest) = (0.0, Vec::new());
    for (texels, row) in rows() {
        let add = |(sum, most): (Vec3, Vec3), &texel: &[f32; 3]| {
            (sum + Vec3::from(texel), most.max(texel.into()))
        };
        let (sum, most) = texels.iter().fold((Vec3::ZERO, Vec3::ZERO), add);
        total += sum.element_sum() * solid_angle(size, row);
        brightest.push(most.element_sum());
    }
    let ceiling = BRIGHTNESS * total / (2.0 * TAU);
    let mut left: Vec<BrightTexel> = Vec::new();
    for (texels, row) in rows().filter(|&(_, row)| brightest[row as usize] > ceiling) {
        let all = texels.iter().map(|&texel| Vec3::from(texel)).zip(0..);
        let bright = all.filter(|(texel, _)| texel.element_sum() > ceiling);
        left.extend(bright.map(|(texel, column)| BrightTexel {
            toward: direction(size, column, row),
            solid_angle: solid_angle(size, row),
            excess: texel * (1.0 - ceiling / texel.element_sum()),
        }));
    }
    let next = || {
        let peak = left.iter().max_by_key(|texel| texel.excess.element_sum().to_bits())?.toward;
        let own: Vec<_> =
            left.extract_if(.., |texel| texel.toward.dot(peak) > REACH.cos()).collect();
        (own.iter().map(BrightTexel::power).sum::<f32>() > SHARE * total)
            .then(|| Sun::of(&own, peak))
    };
    (std::iter::from_fn(next).take(MAX_SUNS as usize).collect(), ceiling)
}

impl Sun {
    fn of(texels: &[BrightTexel], peak: Vec3) -> Self {
        let power: f32 = texels.iter().map(BrightTexel::power).sum();
        let share = |texel: &BrightTexel| texel.power() / power;
        let toward =
            texels.iter().map(|texel| texel.toward * share(texel)).sum::<Vec3>().normalize();
        // A disc's mean squared distance from its middle is half its squared radius.
        let spread = |texel: &BrightTexel| {
            (2.0 * texel.toward.distance_squared(toward) + texel.solid_angle / PI) * share(texel)
        };
        Self {
            toward,
            peak,
            irradiance: texels.iter().map(|texel| texel.excess * texel.solid_angle).sum(),
            radius: texels.iter().map(spread).sum::<f32>().sqrt(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::shared::panorama::SKY;

    #[test]
    fn a_bright_texel_is_a_sun_and_the_sky_has_none() {
        let (size, column, row) = (Size::new(300, 150), 40, 30);
        let mut texels = vec![[1.0; 3]; size.pixel_count()];
        texels[(row * size.width + column) as usize] = [90_000.0; 3];
        let (suns, ceiling) = find(&Environment::new(size, texels).unwrap());
        let [sun] = suns[..] else { panic!("{suns:?}") };
        assert!(sun.toward.abs_diff_eq(direction(size, column, row), 1e-5) && sun.radius < 0.011);
        let excess = (90_000.0 - ceiling / 3.0) * solid_angle(size, row);
        assert!(sun.irradiance.abs_diff_eq(Vec3::splat(excess), excess * 1e-5));
        assert!(find(&SKY).0.is_empty());
    }
}
