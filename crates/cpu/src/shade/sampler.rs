//! The software sampler. Its twin is `kernels/include/software_sampler.cuh`.

use glam::{UVec4, Vec2, Vec4};
use rastrum_core::shading::{Encoding, MAX_ANISOTROPY, SRGB_TO_LINEAR};
use rastrum_core::{Filter, Texture, TextureSampler, Wrap};

use super::saturate;
use super::weights::Attribute;

const BYTE_TO_UNIT: f32 = 1.0 / 255.0;

/// A texture's mip levels and the way to read them.
pub struct MipSampler<'a> {
    pub levels: Vec<&'a Texture>,
    pub encoding: Encoding,
    pub sampler: TextureSampler,
}

/// Where a pixel lies in a texture.
#[derive(Clone, Copy, Debug)]
pub struct Footprint {
    pub uv: Vec2,
    /// The change of `uv` per pixel, along x and y.
    pub derivatives: [Vec2; 2],
}

/// The probes that cover a footprint.
struct Probes {
    count: u32,
    /// The longer derivative.
    axis: Vec2,
    level: f32,
    filter: Filter,
}

impl MipSampler<'_> {
    /// Linear RGBA.
    pub fn sample(&self, footprint: Footprint) -> Vec4 {
        match self.encoding {
            Encoding::Linear => {
                let decode = |texel: [u8; 4]| UVec4::from_array(texel.map(u32::from)).as_vec4();
                self.filter(footprint, decode) * BYTE_TO_UNIT
            }
            Encoding::Srgb => {
                let table = &*SRGB_TO_LINEAR;
                let linear = |byte| table[usize::from(byte)];
                let decode =
                    |[r, g, b, a]: [u8; 4]| Vec4::new(linear(r), linear(g), linear(b), a.into());
                self.filter(footprint, decode) * Vec4::new(1.0, 1.0, 1.0, BYTE_TO_UNIT)
            }
        }
    }

    /// The alpha that a mask tests.
    pub fn mask_alpha(&self, footprint: Footprint) -> f32 {
        let probes = self.plan(footprint.derivatives, false);
        self.trilinear(footprint.uv, &probes, |texel| f32::from(texel[3])) * BYTE_TO_UNIT
    }

    fn filter(&self, footprint: Footprint, decode: impl Fn([u8; 4]) -> Vec4 + Copy) -> Vec4 {
        let probes = self.plan(footprint.derivatives, self.sampler.is_anisotropic());
        let share = 1.0 / probes.count as f32;
        let probe = |index: u32| {
            let along = (index as f32 + 0.5) * share - 0.5;
            self.trilinear(footprint.uv + probes.axis * along, &probes, decode)
        };
        (0..probes.count).map(probe).sum::<Vec4>() * share
    }

    fn plan(&self, [dx, dy]: [Vec2; 2], anisotropic: bool) -> Probes {
        let size = self.levels[0].size;
        let size = Vec2::new(size.width as f32, size.height as f32);
        let [along_x, along_y] = [dx, dy].map(|derivative| (derivative * size).length_squared());
        let major = along_x.max(along_y);
        let mut probes =
            Probes { count: 1, axis: Vec2::ZERO, level: 0.0, filter: self.sampler.magnify };
        if major > 1.0 {
            let mut width = major;
            if anisotropic {
                let least = major / (MAX_ANISOTROPY * MAX_ANISOTROPY) as f32;
                width = along_x.min(along_y).max(least).max(1.0);
                probes.count = (((major / width).sqrt() - 0.25).ceil() as u32).max(1);
                probes.axis = if along_x > along_y { dx } else { dy };
            }
            probes.level = self.level(width);
            probes.filter = self.sampler.minify;
        }
        probes
    }

    /// The mip level for a probe whose squared width in texels is at least 1.
    fn level(&self, squared_width: f32) -> f32 {
        let level = (squared_width.to_bits() - 1f32.to_bits()) as f32 / (1 << 24) as f32;
        let level = level.min((self.levels.len() - 1) as f32);
        match self.sampler.mipmap {
            Some(Filter::Linear) => level,
            Some(Filter::Nearest) => floor(level + 0.5),
            None => 0.0,
        }
    }

    fn trilinear<T: Attribute>(
        &self,
        uv: Vec2,
        probes: &Probes,
        decode: impl Fn([u8; 4]) -> T,
    ) -> T {
        let [wrap_u, wrap_v] = self.sampler.wrap;
        let (u, v) = (fold(uv.x, wrap_u), fold(uv.y, wrap_v));
        let bilinear = |level: u32| {
            let Texture { size, texels, .. } = self.levels[level as usize];
            let ([left, right], across) = neighbours(u, size.width, wrap_u, probes.filter);
            let ([top, bottom], down) = neighbours(v, size.height, wrap_v, probes.filter);
            let texel = |x: u32, y: u32| decode(texels[(y * size.width + x) as usize]);
            let row = |y| mix(texel(left, y), texel(right, y), across);
            mix(row(top), row(bottom), down)
        };
        let finer = probes.level as u32;
        let toward_coarser = probes.level - finer as f32;
        let value = bilinear(finer);
        if toward_coarser > 0.0 { mix(value, bilinear(finer + 1), toward_coarser) } else { value }
    }
}

fn mix<T: Attribute>(a: T, b: T, t: f32) -> T {
    a + (b - a) * t
}

/// `f32::floor` but for the sign of 0. That one is a library call on plain x86-64.
fn floor(value: f32) -> f32 {
    const ALL_INTEGERS: f32 = (1 << 23) as f32;
    let truncated = if value.abs() < ALL_INTEGERS { value as i32 as f32 } else { value };
    if truncated > value { truncated - 1.0 } else { truncated }
}

/// Brings a coordinate into 0 to 1.
fn fold(coordinate: f32, wrap: Wrap) -> f32 {
    saturate(match wrap {
        Wrap::Repeat => coordinate - floor(coordinate),
        Wrap::Mirror => (coordinate - 2.0 * floor(coordinate * 0.5 + 0.5)).abs(),
        _ => coordinate,
    })
}

/// The two texels around a folded coordinate, and the weight of the second.
fn neighbours(folded: f32, side: u32, wrap: Wrap, filter: Filter) -> ([u32; 2], f32) {
    let position = folded * side as f32;
    if filter == Filter::Nearest {
        return ([(position as u32).min(side - 1); 2], 0.0);
    }
    // One more than the place among the texels' centres, so that it is never negative.
    let shifted = position + 0.5;
    let second = shifted as i32 as u32;
    let (before_first, after_last) =
        if wrap == Wrap::Repeat { (side - 1, 0) } else { (0, side - 1) };
    let texels = [
        if second == 0 { before_first } else { second - 1 },
        if second == side { after_last } else { second },
    ];
    (texels, shifted - second as f32)
}

#[cfg(test)]
mod tests {
    use rastrum_core::Size;

    use super::*;

    fn row(values: &[u8]) -> Texture {
        Texture::new(Size::new(values.len() as u32, 1), values.iter().map(|&v| [v; 4]).collect())
    }

    fn read(levels: &[Texture], sampler: TextureSampler, u: f32, derivatives: [Vec2; 2]) -> f32 {
        let levels = levels.iter().collect();
        let sampler = MipSampler { levels, encoding: Encoding::Linear, sampler };
        (sampler.sample(Footprint { uv: Vec2::new(u, 0.5), derivatives }).x * 255.0).round()
    }

    #[test]
    fn each_wrap_mode_finds_its_texels() {
        let levels = [row(&[0, 40, 80, 200])];
        for (wrap, expected) in [
            (Wrap::Repeat, [80.0, 100.0, 100.0, 40.0, 100.0]),
            (Wrap::Mirror, [40.0, 0.0, 200.0, 80.0, 0.0]),
            (Wrap::Clamp, [0.0, 0.0, 200.0, 200.0, 0.0]),
        ] {
            let mut sampler = TextureSampler::default();
            sampler.wrap = [wrap; 2];
            let found = [-0.375, 0.0, 1.0, 1.375, f32::NAN]
                .map(|u| read(&levels, sampler, u, [Vec2::ZERO; 2]));
            assert_eq!(found, expected, "{wrap:?}");
        }
    }

    #[test]
    fn the_level_follows_the_footprint_and_the_mip_filter() {
        let levels = [row(&[0; 4]), row(&[100; 2]), row(&[200])];
        let texels_wide = [0.5, 1.0, 1.25f32.sqrt(), 2.0, 3f32.sqrt(), 4.0, 1e30];
        for (mipmap, expected) in [
            (Some(Filter::Linear), [0.0, 0.0, 12.5, 100.0, 75.0, 200.0, 200.0]),
            (Some(Filter::Nearest), [0.0, 0.0, 0.0, 100.0, 100.0, 200.0, 200.0]),
            (None, [0.0; 7]),
        ] {
            let mut sampler = TextureSampler::default();
            sampler.mipmap = mipmap;
            for (width, expected) in texels_wide.into_iter().zip(expected) {
                let found = read(&levels, sampler, 0.5, [Vec2::X * width / 4.0, Vec2::Y * width]);
                assert!((found - expected).abs() <= 0.5, "{mipmap:?}, {width} wide: {found}");
            }
        }
    }

    #[test]
    fn anisotropy_keeps_detail_across_a_long_footprint() {
        let levels = [row(&[0, 240, 0, 240]), row(&[120; 2]), row(&[120])];
        let along_the_stripe = [Vec2::X * 0.25, Vec2::Y * 8.0];
        let mut sampler = TextureSampler::default();
        assert_eq!(read(&levels, sampler, 0.375, along_the_stripe), 240.0);
        sampler.magnify = Filter::Nearest;
        assert_eq!(read(&levels, sampler, 0.375, along_the_stripe), 120.0);
    }
}
