//! Chooses the mip level and the probes for a pixel's footprint in a texture, as NVIDIA's texture
//! units do. `docs/reference/shading.md` has the formulas. Its twin is `kernels/shading/footprint.cuh`.

use pulp::Simd;
use rastrum_core::shading::MAX_ANISOTROPY;
use rastrum_core::{Size, TextureFilter, TextureSampler};

use crate::simd::{Floats, Mask, each};

/// Beyond any texture, and small enough that an area does not overflow.
const MOST_TEXELS: f32 = (1_u64 << 40) as f32;

/// Where a pixel lies in a texture.
pub struct Footprint<S: Simd> {
    pub uv: Floats<S, 2>,
    /// The change of `uv` per pixel, along x and y.
    pub derivatives: [Floats<S, 2>; 2],
}

/// How a footprint is read.
pub struct Plan<S: Simd> {
    /// The mip level, with the weight of the next as its fraction.
    pub level: Floats<S>,
    /// The lanes that take the nearest texel.
    pub nearest: Mask<S>,
    /// In texels of the first level. A length of 0 takes one probe.
    length: Floats<S>,
    width: Floats<S>,
    /// The change of the coordinates for one such texel along the strip.
    step: Floats<S, 2>,
}

/// What a plan needs to know of a texture.
#[derive(Clone, Copy)]
pub struct Planner {
    pub size: Size,
    pub last_level: f32,
    pub sampler: TextureSampler,
}

impl Planner {
    #[inline(always)]
    pub fn color<S: Simd>(self, footprint: &Footprint<S>) -> Plan<S> {
        let [dx, dy] = each!(at in 2 => bounded(footprint.derivatives[at] * self.sides()));
        let (axis, length) = longest_axis(dx, dy);
        let (minified, length) = (length.greater(1.0), length.at_least(1.0));
        if !self.sampler.is_anisotropic() {
            return self.one_probe(rough_log2(length), minified);
        }
        let area = (dx.at(0) * dy.at(1) - dx.at(1) * dy.at(0)).abs();
        let narrowest = (length * (1.0 / MAX_ANISOTROPY as f32)).at_least(1.0);
        let width = (area / length).at_most(length).at_least(narrowest);
        let plan = self.one_probe(rough_log2(width), minified);
        let step = minified.select(rough_direction(axis) / self.sides(), plan.step);
        Plan { length, width, step, ..plan }
    }

    /// Masks decide ids, so their rule is part of the rasterization rules and follows no hardware.
    #[inline(always)]
    pub fn mask<S: Simd>(self, footprint: &Footprint<S>) -> Plan<S> {
        let [x, y] = each!(at in 2 => (footprint.derivatives[at] * self.sides()).squared().sum());
        let major = x.at_least(y.at_least(1.0));
        let bits = (major.to_bits() + 1f32.to_bits().wrapping_neg()).to_floats();
        self.one_probe(bits * (1.0 / (1 << 24) as f32), major.greater(1.0))
    }

    #[inline(always)]
    fn sides(self) -> [f32; 2] {
        [self.size.width as f32, self.size.height as f32]
    }

    #[inline(always)]
    fn one_probe<S: Simd>(self, unbounded_level: Floats<S>, minified: Mask<S>) -> Plan<S> {
        let (simd, level) = (unbounded_level.simd(), unbounded_level.at_most(self.last_level));
        let level = match self.sampler.mipmap {
            Some(TextureFilter::Nearest) => (level + 0.5).floor(),
            Some(_) => level,
            None => level * 0.0,
        };
        let nearest = (minified & Mask::splat(simd, self.sampler.minify == TextureFilter::Nearest))
            | (!minified & Mask::splat(simd, self.sampler.magnify == TextureFilter::Nearest));
        let (length, width) = (Floats::splat(simd, 0.0), Floats::splat(simd, 1.0));
        Plan { level, nearest, length, width, step: Floats::splat(simd, 0.0) }
    }
}

/// The probes in one level: one, or an even number round the centre.
pub struct Probes<S: Simd> {
    /// The sum of their weights.
    pub ratio: Floats<S>,
    pub count: Floats<S>,
    pub step: Floats<S, 2>,
}

impl<S: Simd> Probes<S> {
    #[inline(always)]
    pub fn new(plan: &Plan<S>, level: u8) -> Self {
        let spacing = plan.width.at_least((1_u32 << level) as f32);
        let ratio = (plan.length / spacing).at_least(1.0);
        let count = ratio.greater(1.0).select(-2.0 * (ratio * -0.5).floor(), ratio);
        // Two probes part from one as the ratio goes from 1 to 2.
        Self { ratio, count, step: plan.step * (spacing * (2.0 - 2.0 / ratio).at_most(1.0)) }
    }

    /// In steps from the centre.
    #[inline(always)]
    pub fn place(&self, index: f32) -> Floats<S> {
        index + 0.5 - self.count * 0.5
    }

    /// The outer two fade in as the ratio grows.
    #[inline(always)]
    pub fn weight(&self, place: Floats<S>) -> Floats<S> {
        (self.ratio * 0.5 + 0.5 - place.abs()).at_most(1.0)
    }
}

/// NaN becomes 0.
#[inline(always)]
fn bounded<S: Simd>(texels: Floats<S, 2>) -> Floats<S, 2> {
    texels.at_least(0.0).at_most(MOST_TEXELS) + texels.at_most(0.0).at_least(-MOST_TEXELS)
}

#[inline(always)]
fn rough_length<S: Simd>(vector: Floats<S, 2>) -> Floats<S> {
    let [x, y] = vector.abs().components();
    x.at_least(y) + x.at_most(y) * (11.0 / 32.0)
}

/// The longest of a pixel's two sides and its two shortened diagonals, and its length.
#[inline(always)]
fn longest_axis<S: Simd>(dx: Floats<S, 2>, dy: Floats<S, 2>) -> (Floats<S, 2>, Floats<S>) {
    let (mut longest, mut most) = (dx, rough_length(dx));
    for axis in [dy, (dx + dy) * (11.0 / 16.0), (dx - dy) * (11.0 / 16.0)] {
        let length = rough_length(axis);
        (longest, most) = (length.greater(most).select(axis, longest), length.at_least(most));
    }
    (longest, most)
}

/// Within 0.001 for a value of at least 1, and the same on every device.
#[inline(always)]
fn rough_log2<S: Simd>(value: Floats<S>) -> Floats<S> {
    let bits = value.to_bits();
    let m = bits.field(0, 23).to_floats() * (1.0 / (1 << 23) as f32);
    (bits.field(23, 8).to_floats() - 127.0) + (m + m * (1.0 - m) * (0.4229 - 0.1592 * m))
}

/// The direction of `axis` from the first four bits of its larger part, in 64ths.
#[inline(always)]
fn rough_direction<S: Simd>(axis: Floats<S, 2>) -> Floats<S, 2> {
    // Round numbers are common, and a rounding error must not move one to the cell below.
    let axis = axis * (1.0 + 1.0 / 8192.0);
    let cell = axis.at(0).abs().at_least(axis.at(1).abs()).power_of_two_below() * 0.125;
    let rough = Floats::from_components(each!(at in 2 => {
        let cells = axis.at(at).abs() / cell;
        let centre = cells.less(0.25).select(0.0, cells.floor() + 0.5);
        axis.at(at).less(0.0).select(-centre, centre)
    }));
    (rough * (64.0 / rough.squared().sum().sqrt())).round_ties_even() * (1.0 / 64.0)
}
