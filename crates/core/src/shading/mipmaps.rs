//! Mip levels, averaged in linear light. All back ends read the same bytes.

use std::collections::{BTreeMap, BTreeSet};

use glam::{Vec3, Vec4};
use rayon::prelude::*;

use super::{Encoding, textures_read};
use crate::srgb::{Encoder, LINEAR_OF_BYTE};
use crate::{Scene, Settings, Size, Slot, Texture};

/// The mip levels of one scene's textures, each built when a frame first reads it.
#[derive(Debug, Default)]
pub struct MipChains {
    below_full_size: BTreeMap<(u32, Encoding), Vec<Texture>>,
}

impl MipChains {
    /// Builds what a frame with `settings` reads and is not yet built.
    pub fn prepare(&mut self, scene: &Scene, settings: &Settings) {
        let missing: BTreeSet<_> = (scene.materials.iter())
            .map(|material| material.as_drawn(settings.caster_cutoff))
            .flat_map(|material| std::iter::zip(textures_read(&material, settings), Slot::ALL))
            .filter_map(|(used, slot)| Some((used?.texture, slot.encoding())))
            .filter(|key| !self.below_full_size.contains_key(key))
            .collect();
        self.below_full_size.par_extend(missing.into_par_iter().map(|(texture, encoding)| {
            ((texture, encoding), smaller_levels(&scene.textures[texture as usize], encoding))
        }));
    }

    /// Drops the levels of a texture that has changed.
    pub fn forget(&mut self, texture: usize) {
        self.below_full_size.retain(|&(held, _), _| held as usize != texture);
    }

    /// The levels of a prepared texture, from its full size down to 1×1.
    pub fn levels<'a>(
        &'a self,
        scene: &'a Scene,
        texture: u32,
        encoding: Encoding,
    ) -> Vec<&'a Texture> {
        let smaller = &self.below_full_size[&(texture, encoding)];
        std::iter::once(&scene.textures[texture as usize]).chain(smaller).collect()
    }
}

/// The size of each level of a texture, from `full` down to 1×1.
pub fn mip_sizes(full: Size) -> impl Iterator<Item = Size> {
    std::iter::successors(Some(full), |&size| (size.pixel_count() > 1).then(|| halved(size)))
}

fn halved(size: Size) -> Size {
    Size::new((size.width / 2).max(1), (size.height / 2).max(1))
}

/// Every level below `full`. Its twin on the device is `kernels/shading/mipmap.cu`.
pub fn smaller_levels(full: &Texture, encoding: Encoding) -> Vec<Texture> {
    let mut levels = Vec::new();
    for _ in mip_sizes(full.size).skip(1) {
        levels.push(halve(levels.last().unwrap_or(full), encoding));
    }
    levels
}

/// Each new texel is the mean of the area that it covers, so an odd side loses no texel.
fn halve(source: &Texture, encoding: Encoding) -> Texture {
    let Size { width, height } = source.size;
    let size = halved(source.size);
    let linear = std::array::from_fn(|byte| byte as f32 / 255.0);
    let color = if encoding == Encoding::Srgb { &*LINEAR_OF_BYTE } else { &linear };
    let encoder = Encoder::get();
    let mut texels = vec![[0; 4]; size.pixel_count()];
    texels.par_chunks_mut(size.width as usize).with_min_len(32).zip(0..size.height).for_each(
        |(row, y)| {
            let mut sums = vec![Vec4::ZERO; width as usize];
            for (source_y, weight) in taps(y, height) {
                let source_row = &source.texels[source_y * width as usize..];
                for (sum, texel) in sums.iter_mut().zip(source_row) {
                    let [r, g, b, a] = texel.map(usize::from);
                    *sum += Vec4::new(color[r], color[g], color[b], linear[a]) * weight;
                }
            }
            for (texel, x) in row.iter_mut().zip(0..) {
                let mean: Vec4 = taps(x, width).map(|(x, weight)| sums[x] * weight).sum();
                *texel = match encoding {
                    Encoding::Srgb => encoder.bytes(mean.into()),
                    Encoding::Linear => (mean * 255.0 + 0.5).to_array().map(|value| value as u8),
                };
            }
        },
    );
    Texture { size, texels, floats: halve_floats(source) }
}

fn halve_floats(source: &Texture) -> Vec<[f32; 3]> {
    let (Size { width, height }, size) = (source.size, halved(source.size));
    let mean = |index: u32| {
        let row = |(y, weight): (usize, f32)| {
            let row = &source.floats[y * width as usize..];
            let texels = taps(index % size.width, width);
            texels.map(|(x, weight)| Vec3::from(row[x]) * weight).sum::<Vec3>() * weight
        };
        taps(index / size.width, height).map(row).sum::<Vec3>().to_array()
    };
    let count = if source.floats.is_empty() { 0 } else { size.pixel_count() as u32 };
    (0..count).into_par_iter().with_min_len(4096).map(mean).collect()
}

/// The texels along a side of length `side` that lie under texel `index` of the next level.
fn taps(index: u32, side: u32) -> impl Iterator<Item = (usize, f32)> {
    let half = side / 2;
    let (count, weights) = match side {
        1 => (1, [1.0; 3]),
        _ if side.is_multiple_of(2) => (2, [0.5; 3]),
        _ => (3, [half - index, half, index + 1].map(|share| share as f32 / side as f32)),
    };
    (0..count).map(move |tap| (2 * index as usize + tap, weights[tap]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn colour_is_averaged_in_linear_light_and_data_as_it_is() {
        let stripes = Texture::new(Size::new(2, 1), vec![[0; 4], [255; 4]]);
        assert_eq!(halve(&stripes, Encoding::Srgb).texels, [[188, 188, 188, 128]]);
        assert_eq!(halve(&stripes, Encoding::Linear).texels, [[128; 4]]);
    }

    #[test]
    fn a_plain_texture_keeps_its_bytes_at_every_level() {
        for byte in 0..=255 {
            let plain = Texture::new(Size::new(7, 2), vec![[byte; 4]; 14]);
            let levels = smaller_levels(&plain, Encoding::Srgb);
            let texels: Vec<_> = levels.iter().map(|level| level.texels.clone()).collect();
            assert_eq!(texels, [vec![[byte; 4]; 3], vec![[byte; 4]]]);
        }
    }

    #[test]
    fn the_last_texel_of_an_odd_side_counts() {
        let row = Texture::new(Size::new(5, 1), [0, 0, 0, 0, 250].map(|v| [v; 4]).to_vec());
        assert_eq!(halve(&row, Encoding::Linear).texels, [[0; 4], [100; 4]]);
    }
}
