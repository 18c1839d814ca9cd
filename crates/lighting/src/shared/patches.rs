//! Cuts an environment into patches, each of which gets a shadow map. Bright parts get smaller ones,
//! after Debevec, "A Median Cut Algorithm for Light Probe Sampling" (2005).

use glam::{Mat3, Vec3};
use rastrum_core::Size;
use rastrum_kernels::layouts::PatchWeights;

use super::panorama::{direction, solid_angle};

/// The share of the patches that follow the light. The rest follow solid angle, so that a surface
/// which faces away from the light has enough of them too.
const BY_POWER: f32 = 0.6;

#[derive(Clone, Copy)]
pub struct Patch {
    pub toward: Vec3,
    solid_angle: f32,
    /// Its mean radiance × its solid angle.
    power: Vec3,
}

impl Patch {
    /// The patch turned by `rotation`.
    pub fn turned(&self, rotation: Mat3) -> Self {
        Self { toward: rotation * self.toward, ..*self }
    }

    /// Its weights as the kernels read them.
    pub fn weights(&self) -> PatchWeights {
        let half = |value: f32| (value.to_bits() + 0x8000) >> 16;
        let pair = |high, low| half(high) << 16 | half(low);
        let (red_green, blue_area) =
            (pair(self.power.x, self.power.y), pair(self.power.z, self.solid_angle));
        PatchWeights { red_green, blue_area }
    }
}

struct Texel {
    toward: Vec3,
    solid_angle: f32,
    power: Vec3,
    importance: f32,
}

/// `count` patches of a picture that is twice as wide as high, and has many more texels.
pub fn cut(picture: &[Vec3], count: usize) -> Vec<Patch> {
    let height = (picture.len() / 2).isqrt() as u32;
    let size = Size::new(2 * height, height);
    let texel = |(radiance, index): (&Vec3, u32)| {
        let (column, row) = (index % size.width, index / size.width);
        let (toward, solid_angle) = (direction(size, column, row), solid_angle(size, row));
        Texel { toward, solid_angle, power: radiance * solid_angle, importance: 0.0 }
    };
    let mut texels: Vec<_> = picture.iter().zip(0..).map(texel).collect();
    let total = texels.iter().map(|texel| texel.power.element_sum()).sum::<f32>() + 1e-30;
    for texel in &mut texels {
        let by_area = texel.solid_angle / (4.0 * std::f32::consts::PI);
        texel.importance =
            BY_POWER * texel.power.element_sum() / total + (1.0 - BY_POWER) * by_area;
    }
    let mut patches = Vec::with_capacity(count);
    split(&mut texels, count, &mut patches);
    patches
}

fn split(texels: &mut [Texel], count: usize, patches: &mut Vec<Patch>) {
    let importance: f32 = texels.iter().map(|texel| texel.importance).sum();
    let middle =
        texels.iter().map(|texel| texel.toward * texel.importance).sum::<Vec3>() / importance;
    if count == 1 {
        return patches.push(Patch {
            toward: middle.normalize_or(Vec3::Y),
            solid_angle: texels.iter().map(|texel| texel.solid_angle).sum(),
            power: texels.iter().map(|texel| texel.power).sum(),
        });
    }
    let moment = |texel: &Texel| {
        let (offset, weighted) =
            (texel.toward - middle, (texel.toward - middle) * texel.importance);
        Mat3::from_cols(weighted * offset.x, weighted * offset.y, weighted * offset.z)
    };
    let spread: Mat3 = texels.iter().map(moment).sum();
    // Power iteration finds the axis along which the texels spread most. It starts askew, so that
    // the patches of an even sky do not line up with a scene's walls.
    let axis =
        (0..4).fold(Vec3::new(0.48, 0.64, 0.6), |axis, _| (spread * axis).normalize_or(axis));
    texels.sort_by_cached_key(|texel| (texel.toward.dot(axis) + 2.0).to_bits());
    let (first, mut left) = (count / 2, importance * (count / 2) as f32 / count as f32);
    let middle = texels.iter().position(|texel| {
        left -= texel.importance;
        left < -texel.importance / 2.0
    });
    let middle = middle.unwrap_or(texels.len()).clamp(first, texels.len() - (count - first));
    let (low, high) = texels.split_at_mut(middle);
    split(low, first, patches);
    split(high, count - first, patches);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patches_give_an_even_sky_its_irradiance_from_every_side() {
        let patches = cut(&[Vec3::ONE; 64 * 32], 128);
        for normal in [Vec3::X, Vec3::NEG_Y, Vec3::new(0.6, 0.0, -0.8)] {
            let share = |it: &Patch| it.power[0] * normal.dot(it.toward).max(0.0);
            let irradiance: f32 = patches.iter().map(share).sum();
            assert!((irradiance / std::f32::consts::PI - 1.0).abs() < 0.02, "{irradiance}");
        }
    }
}
