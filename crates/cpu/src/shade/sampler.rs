//! The software sampler. Its twin is `kernels/shading/software_sampler.cuh`.

use std::ops::Range;

use pulp::Simd;
use rastrum_core::shading::Encoding;
use rastrum_core::srgb::LINEAR_OF_BYTE;
use rastrum_core::{Texture, TextureSampler, Wrap};

use super::footprint::{Footprint, Plan, Planner, Probes};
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

impl MipSampler<'_> {
    /// Linear RGBA.
    #[inline(always)]
    pub fn sample<S: Simd>(&self, footprint: &Footprint<S>) -> Floats<S, 4> {
        let is_decoded = self.encoding == Encoding::Srgb || !self.levels[0].floats.is_empty();
        let scale = if is_decoded { 1.0 } else { BYTE_TO_UNIT };
        self.filter(footprint, false, &self.channels) * [scale, scale, scale, BYTE_TO_UNIT]
    }

    /// The alpha that a mask tests.
    #[inline(always)]
    pub fn mask_alpha<S: Simd>(&self, footprint: &Footprint<S>) -> Floats<S> {
        self.filter(footprint, true, &(ALPHA..ALPHA + 1)).at(ALPHA) * BYTE_TO_UNIT
    }

    /// Bytes are filtered as they are, but for sRGB colour.
    #[inline(always)]
    fn filter<S: Simd>(
        &self,
        footprint: &Footprint<S>,
        is_mask: bool,
        channels: &Range<usize>,
    ) -> Floats<S, 4> {
        let (size, last_level) = (self.levels[0].size, (self.levels.len() - 1) as f32);
        let planner = Planner { size, last_level, sampler: self.sampler };
        out_of_line(
            footprint.uv.simd(),
            #[inline(always)]
            || {
                let plan = if is_mask { planner.mask(footprint) } else { planner.color(footprint) };
                self.across_levels(footprint.uv, &plan, channels)
            },
        )
    }

    /// Reads each level that one of the lanes needs, which is seldom more than three.
    #[inline(always)]
    fn across_levels<S: Simd>(
        &self,
        uv: Floats<S, 2>,
        plan: &Plan<S>,
        channels: &Range<usize>,
    ) -> Floats<S, 4> {
        let (finer, mut value) = (plan.level.floor(), Floats::splat(uv.simd(), 0.0));
        let ([lowest, highest], toward_coarser) = (finer.range(), plan.level - finer);
        for level in lowest as u8..highest as u8 + 2 {
            let is_finer = finer.equal(f32::from(level));
            let is_coarser = finer.equal(f32::from(level) - 1.0) & toward_coarser.greater(0.0);
            if (is_finer | is_coarser).any() {
                let read = self.along_strip(uv, plan, (level, is_finer | is_coarser), channels);
                value = is_coarser.select(value.mix(read, toward_coarser), value);
                value = is_finer.select(read, value);
            }
        }
        value
    }

    /// The mean of the probes in one level, for the `wanted` lanes.
    #[inline(always)]
    fn along_strip<S: Simd>(
        &self,
        uv: Floats<S, 2>,
        plan: &Plan<S>,
        (level, wanted): (u8, Mask<S>),
        channels: &Range<usize>,
    ) -> Floats<S, 4> {
        let (texture, [wrap_u, wrap_v]) = (self.levels[usize::from(level)], self.sampler.wrap);
        let (probes, mut sum) = (Probes::new(plan, level), Floats::splat(uv.simd(), 0.0));
        for index in 0..(!wanted).select(0.0, probes.count).range()[1] as u32 {
            let place = probes.place(index as f32);
            let [u, v] = (uv + probes.step * place).components();
            let columns =
                Neighbours::new(fold(u, wrap_u), texture.size.width, wrap_u, plan.nearest);
            let rows = Neighbours::new(fold(v, wrap_v), texture.size.height, wrap_v, plan.nearest);
            let read = self.bilinear(texture, columns, rows, channels) * probes.weight(place);
            sum = probes.count.greater(index as f32).select(sum + read, sum);
        }
        sum * (1.0 / probes.ratio)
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
    use rastrum_core::{Size, TextureFilter};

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
            (Some(TextureFilter::Linear), [0.0, 0.0, 16.1, 100.0, 79.2, 200.0, 200.0]),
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
    fn masks_keep_their_own_level() {
        let levels = [row(&[0; 4]), row(&[100; 2]), row(&[200])];
        let (levels, sampler) = (levels.iter().collect(), TextureSampler::default());
        let sampler = MipSampler { levels, encoding: Encoding::Linear, sampler, channels: 0..1 };
        // The square of 1 by 1/2 texels is 1.25, and a level is linear in that from 1 to 2.
        let derivatives = [[0.25, 0.5], [0.0; 2]].map(|it| Floats::splat(Scalar, it));
        let footprint = Footprint { uv: Floats::splat(Scalar, 0.5), derivatives };
        assert_eq!(sampler.mask_alpha(&footprint).range()[0], 12.5 * BYTE_TO_UNIT);
    }

    /// The weights are those that `rastrum probe sampler` finds on an H100.
    #[test]
    fn the_outer_probes_fade_in() {
        let mut texels = [0; 16];
        texels[8] = 255;
        let levels = [row(&texels)];
        let weights = |length: f32| {
            [8.0, 7.0, 6.0, 5.0].map(|centre| {
                read(
                    &levels,
                    TextureSampler::default(),
                    centre / 16.0,
                    [Vec2::X * length / 16.0, Vec2::Y],
                )
            })
        };
        assert_eq!(weights(3.0), [85.0, 43.0, 0.0, 0.0]);
        assert_eq!(weights(5.0), [51.0, 51.0, 26.0, 0.0]);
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
