//! The software sampler. Its twin is `kernels/shading/software_sampler.cuh`.

use std::ops::Range;

use pulp::Simd;
use rastrum_core::shading::{Encoding, MAX_ANISOTROPY};
use rastrum_core::srgb::LINEAR_OF_BYTE;
use rastrum_core::{Texture, TextureFilter, TextureSampler, Wrap};

use crate::simd::{Floats, Integers, Mask, each, out_of_line};

const BYTE_TO_UNIT: f32 = 1.0 / 255.0;
const ALPHA: usize = 3;

/// A texture's mip levels and the way to read them.
pub struct MipSampler<'a> {
    pub levels: Vec<&'a Texture>,
    pub encoding: Encoding,
    pub sampler: TextureSampler,
    /// Those that `sample` filters. The others are 0.
    pub channels: Range<usize>,
}

/// Where a pixel lies in a texture.
pub struct Footprint<S: Simd> {
    pub uv: Floats<S, 2>,
    /// The change of `uv` per pixel, along x and y.
    pub derivatives: [Floats<S, 2>; 2],
}

/// The probes that cover a footprint.
struct Probes<S: Simd> {
    count: Floats<S>,
    /// The longer derivative.
    axis: Floats<S, 2>,
    /// The finer of the two mip levels, and the weight of the other.
    level: Floats<S>,
    toward_coarser: Floats<S>,
    /// The lanes that take the nearest texel.
    nearest: Mask<S>,
}

impl MipSampler<'_> {
    /// Linear RGBA.
    #[inline(always)]
    pub fn sample<S: Simd>(&self, footprint: &Footprint<S>) -> Floats<S, 4> {
        let is_decoded = self.encoding == Encoding::Srgb || !self.levels[0].floats.is_empty();
        let scale = if is_decoded { 1.0 } else { BYTE_TO_UNIT };
        self.filter(footprint, self.sampler.is_anisotropic(), &self.channels)
            * [scale, scale, scale, BYTE_TO_UNIT]
    }

    /// The alpha that a mask tests.
    #[inline(always)]
    pub fn mask_alpha<S: Simd>(&self, footprint: &Footprint<S>) -> Floats<S> {
        self.filter(footprint, false, &(ALPHA..ALPHA + 1)).at(ALPHA) * BYTE_TO_UNIT
    }

    /// Bytes are filtered as they are, but for sRGB colour.
    #[inline(always)]
    fn filter<S: Simd>(
        &self,
        footprint: &Footprint<S>,
        anisotropic: bool,
        channels: &Range<usize>,
    ) -> Floats<S, 4> {
        let simd = footprint.uv.simd();
        out_of_line(
            simd,
            #[inline(always)]
            || {
                let probes = self.plan(footprint.derivatives, anisotropic);
                let (share, mut sum) = (1.0 / probes.count, Floats::splat(simd, 0.0));
                for index in 0..probes.count.range()[1] as u32 {
                    let wanted = probes.count.greater(index as f32);
                    let uv = footprint.uv + probes.axis * ((index as f32 + 0.5) * share - 0.5);
                    sum = wanted.select(sum + self.trilinear(uv, &probes, wanted, channels), sum);
                }
                sum * share
            },
        )
    }

    #[inline(always)]
    fn plan<S: Simd>(&self, [dx, dy]: [Floats<S, 2>; 2], anisotropic: bool) -> Probes<S> {
        let (simd, size) = (dx.simd(), self.levels[0].size);
        let size = [size.width as f32, size.height as f32];
        let (along_x, along_y) = ((dx * size).squared().sum(), (dy * size).squared().sum());
        // Of a number and NaN, these take the number.
        let major = along_x.at_least(along_y.at_least(1.0));
        let minor = along_x.at_most(along_y.at_most(major));
        let (minified, none) = (major.greater(1.0), Floats::splat(simd, 0.0));
        let (mut width, mut count, mut axis) = (major, Floats::splat(simd, 1.0), none);
        if anisotropic {
            width = minor.at_least(major * (1.0 / MAX_ANISOTROPY.pow(2) as f32)).at_least(1.0);
            count = (-(0.25 - (major / width).sqrt()).floor()).at_least(1.0);
            axis = minified.select(along_x.greater(along_y).select(dx, dy), none);
        }
        let level = self.level(width);
        let nearest = (minified & Mask::splat(simd, self.sampler.minify == TextureFilter::Nearest))
            | (!minified & Mask::splat(simd, self.sampler.magnify == TextureFilter::Nearest));
        Probes { count, axis, level: level.floor(), toward_coarser: level - level.floor(), nearest }
    }

    /// The mip level for a probe whose squared width in texels is at least 1.
    #[inline(always)]
    fn level<S: Simd>(&self, squared_width: Floats<S>) -> Floats<S> {
        let bits = (squared_width.to_bits() + 1f32.to_bits().wrapping_neg()).to_floats();
        let level = (bits * (1.0 / (1 << 24) as f32)).at_most((self.levels.len() - 1) as f32);
        match self.sampler.mipmap {
            Some(TextureFilter::Nearest) => (level + 0.5).floor(),
            Some(_) => level,
            None => level * 0.0,
        }
    }

    /// Reads each level that one of the `wanted` lanes needs, which is seldom more than three.
    #[inline(always)]
    fn trilinear<S: Simd>(
        &self,
        uv: Floats<S, 2>,
        probes: &Probes<S>,
        wanted: Mask<S>,
        channels: &Range<usize>,
    ) -> Floats<S, 4> {
        let [wrap_u, wrap_v] = self.sampler.wrap;
        let (u, v) = (fold(uv.at(0), wrap_u), fold(uv.at(1), wrap_v));
        let ([lowest, highest], mut value) = (probes.level.range(), Floats::splat(uv.simd(), 0.0));
        for level in lowest as u8..highest as u8 + 2 {
            let is_finer = probes.level.equal(f32::from(level));
            let is_coarser =
                probes.level.equal(f32::from(level) - 1.0) & probes.toward_coarser.greater(0.0);
            if (wanted & (is_finer | is_coarser)).any() {
                let texture = self.levels[usize::from(level)];
                let columns = Neighbours::new(u, texture.size.width, wrap_u, probes.nearest);
                let rows = Neighbours::new(v, texture.size.height, wrap_v, probes.nearest);
                let read = self.bilinear(texture, columns, rows, channels);
                value = is_coarser.select(value.mix(read, probes.toward_coarser), value);
                value = is_finer.select(read, value);
            }
        }
        value
    }

    #[inline(always)]
    fn bilinear<S: Simd>(
        &self,
        Texture { size, texels, floats, .. }: &Texture,
        columns: Neighbours<S>,
        rows: Neighbours<S>,
        channels: &Range<usize>,
    ) -> Floats<S, 4> {
        let ([left, right], [top, bottom]) = (columns.texels, rows.texels);
        let (top, bottom) = (top * size.width, bottom * size.width);
        let places = [top + left, top + right, bottom + left, bottom + right];
        let quad = each!(texel in 4 => places[texel].words_from::<_, 1>(texels)[0]);
        let mut value = [Floats::splat(rows.share.simd(), 0.0); 4];
        for (channel, value) in value.iter_mut().enumerate() {
            if channels.contains(&channel) {
                let [a, b, c, d] = if floats.is_empty() || channel == ALPHA {
                    self.decode(quad, channel)
                } else {
                    let table = &floats.as_flattened()[channel..];
                    each!(texel in 4 => (places[texel] * 3).floats_from(table))
                };
                *value = a.mix(b, columns.share).mix(c.mix(d, columns.share), rows.share);
            }
        }
        Floats::from_components(value)
    }

    #[inline(always)]
    fn decode<S: Simd>(&self, texels: [Integers<S>; 4], channel: usize) -> [Floats<S>; 4] {
        let bytes = each!(texel in 4 => texels[texel].field(8 * channel as u32, 8));
        if self.encoding == Encoding::Linear || channel == ALPHA {
            return each!(texel in 4 => bytes[texel].to_floats());
        }
        let table = &*LINEAR_OF_BYTE;
        each!(texel in 4 => bytes[texel].floats_from(table))
    }
}

/// Brings a coordinate into 0 to 1.
#[inline(always)]
fn fold<S: Simd>(coordinate: Floats<S>, wrap: Wrap) -> Floats<S> {
    let folded = match wrap {
        Wrap::Repeat => coordinate - coordinate.floor(),
        Wrap::Mirror => (coordinate - 2.0 * (coordinate * 0.5 + 0.5).floor()).abs(),
        _ => coordinate,
    };
    folded.saturate()
}

/// The two texels around a folded coordinate, and the weight of the second.
struct Neighbours<S: Simd> {
    texels: [Integers<S>; 2],
    share: Floats<S>,
}

impl<S: Simd> Neighbours<S> {
    #[inline(always)]
    fn new(folded: Floats<S>, side: u32, wrap: Wrap, nearest: Mask<S>) -> Self {
        let (position, last) = (folded * side as f32, (side - 1) as f32);
        // One more than the place among the texels' centres, so that it is never negative.
        let shifted = nearest.select(position.floor().at_most(last) + 1.0, position + 0.5);
        let second = shifted.floor();
        let (before_first, after_last) =
            if wrap == Wrap::Repeat { (last, 0.0) } else { (0.0, last) };
        let texels = [
            second.equal(0.0).select(before_first, second - 1.0).to_integers(),
            second.greater(last).select(after_last, second).to_integers(),
        ];
        Self { texels, share: shifted - second }
    }
}

#[cfg(test)]
mod tests {
    use glam::Vec2;
    use pulp::Scalar;
    use rastrum_core::Size;

    use super::*;

    fn row(values: &[u8]) -> Texture {
        Texture::new(Size::new(values.len() as u32, 1), values.iter().map(|&v| [v; 4]).collect())
    }

    fn read(levels: &[Texture], sampler: TextureSampler, u: f32, derivatives: [Vec2; 2]) -> f32 {
        let levels = levels.iter().collect();
        let sampler = MipSampler { levels, encoding: Encoding::Linear, sampler, channels: 0..1 };
        let lane = |vector: Vec2| Floats::splat(Scalar, vector.to_array());
        let footprint =
            Footprint { uv: lane(Vec2::new(u, 0.5)), derivatives: derivatives.map(lane) };
        (sampler.sample(&footprint).at(0).range()[0] * 255.0).round()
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
            (Some(TextureFilter::Linear), [0.0, 0.0, 12.5, 100.0, 75.0, 200.0, 200.0]),
            (Some(TextureFilter::Nearest), [0.0, 0.0, 0.0, 100.0, 100.0, 200.0, 200.0]),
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
        sampler.magnify = TextureFilter::Nearest;
        assert_eq!(read(&levels, sampler, 0.375, along_the_stripe), 120.0);
    }
}
