//! How the texture units filter, beside the software sampler.
//!
//! Each measurement reads a texture whose levels are made to give one choice away.

use std::f32::consts::TAU;
use std::fmt;

use bytemuck::Zeroable;
use glam::{Mat2, Vec2};
use rastrum_core::shading::{Encoding, MAX_ANISOTROPY, mip_sizes};
use rastrum_core::{Result, Size, TextureFilter, Wrap};
use rastrum_gpu::{ArrayShape, Buffer, Launch, Role, Shape, UnitSampler};
use rastrum_kernels::PROBE_SAMPLER;
use rastrum_kernels::layouts::{
    MIP_TABLE_WORDS, MaterialTexture, SAMPLER_THREADS, SamplerParams, WRAP_REPEAT,
};

use super::{Probe, scramble};

const SIDE: u32 = 256;
/// The column that is bright in the texture that shows the probes.
const COLUMN: u32 = SIDE / 2;
/// The byte that each level adds in the texture that shows the level.
const BYTES_PER_LEVEL: u32 = 24;
const PROFILE_STEPS_PER_TEXEL: usize = 8;
const PROFILE_TEXELS: usize = 10;
const WEIGHT_PLACES: u32 = 2048;
const NOISE_FOOTPRINTS: u32 = 4096;

const LEVEL_STRIPS: [Strip; 7] = [
    Strip { length: 4.0, width: 4.0, degrees: 0.0 },
    Strip { length: 64.0, width: 0.0, degrees: 19.0 },
    Strip { length: 64.0, width: 0.0, degrees: 45.0 },
    Strip { length: 8.0, width: 2.0, degrees: 0.0 },
    Strip { length: 8.0, width: 2.0, degrees: 19.0 },
    Strip { length: 8.0, width: 2.0, degrees: 45.0 },
    Strip { length: 32.0, width: 1.0, degrees: 0.0 },
];
const PROBED_LENGTHS: [f32; 6] = [1.5, 2.5, 3.0, 5.0, 11.0, 16.0];

/// What the texture units give, and what the software sampler does.
pub type Both<T> = [T; 2];

/// A footprint, in texels.
#[derive(Clone, Copy, Debug)]
pub struct Strip {
    /// The side that a pixel's x goes along.
    pub length: f32,
    /// The other side.
    pub width: f32,
    /// How far it is turned from the texture's rows.
    pub degrees: f32,
}

/// Distances in texels, each with the weight of the texel there.
pub type Profile = Vec<(f32, Both<f32>)>;

/// All that the sampler probe finds.
#[derive(Clone, Debug)]
pub struct SamplerReport {
    /// The mip level that is read.
    pub levels: Vec<(Strip, Both<f32>)>,
    /// How much a texel counts, by its distance in texels from the centre along the strip.
    pub profiles: Vec<(Strip, Profile)>,
    /// The weight of each probe on one side, from the centre out.
    pub weights: Vec<(Strip, Both<Vec<f32>>)>,
    /// The steps in which one texel fades into the next, out of 2,048 that are tried.
    pub weight_steps: Both<usize>,
    /// How far the two differ on white noise, in 255ths: the median, and the 99th percentile.
    pub noise_error: [f32; 2],
}

/// A centre and two derivatives, in texels.
type Footprint = [Vec2; 3];

impl Strip {
    /// With its centre `offset` texels from the bright column's.
    fn at(self, offset: f32) -> Footprint {
        let along = Vec2::from_angle(self.degrees.to_radians());
        let centre = Vec2::new(COLUMN as f32 + 0.5 + offset, 0.0);
        [centre, along * self.length, along.perp() * self.width]
    }
}

impl fmt::Display for Strip {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} x {} texels at {}°", self.length, self.width, self.degrees)
    }
}

impl Probe {
    /// Measures the levels, probes and weights of anisotropic filtering.
    pub fn sampler(&self) -> Result<SamplerReport> {
        let footprints = LEVEL_STRIPS.map(|strip| strip.at(0.0));
        let levels = self.reds(|level, _| level * BYTES_PER_LEVEL, &footprints)?;
        let to_level = |red: f32| red * 255.0 / BYTES_PER_LEVEL as f32;
        let levels = LEVEL_STRIPS.into_iter().zip(levels.into_iter().map(|it| it.map(to_level)));
        let (mut profiles, mut weights) = (Vec::new(), Vec::new());
        for strip in PROBED_LENGTHS.map(|length| Strip { length, width: 1.0, degrees: 0.0 }) {
            let profile = self.profile(strip)?;
            weights.push((strip, [0, 1].map(|side| probe_weights(&profile, side))));
            profiles.push((strip, profile));
        }
        let (weight_steps, noise_error) = (self.weight_steps()?, self.noise_error()?);
        Ok(SamplerReport { levels: levels.collect(), profiles, weights, weight_steps, noise_error })
    }

    fn profile(&self, strip: Strip) -> Result<Vec<(f32, Both<f32>)>> {
        let steps = 0..=PROFILE_TEXELS * PROFILE_STEPS_PER_TEXEL;
        let offsets = steps.map(|step| step as f32 / PROFILE_STEPS_PER_TEXEL as f32);
        let footprints: Vec<_> = offsets.clone().map(|offset| strip.at(offset)).collect();
        Ok(offsets.zip(self.reds(bright_column, &footprints)?).collect())
    }

    fn weight_steps(&self) -> Result<Both<usize>> {
        let point = Strip { length: 0.0, width: 0.0, degrees: 0.0 };
        let places = (0..=WEIGHT_PLACES).map(|step| point.at(step as f32 / WEIGHT_PLACES as f32));
        let reds = self.reds(bright_column, &places.collect::<Vec<_>>())?;
        Ok([0, 1].map(|side| reds.windows(2).filter(|it| it[0][side] != it[1][side]).count()))
    }

    fn noise_error(&self) -> Result<[f32; 2]> {
        let footprints: Vec<_> = (0..NOISE_FOOTPRINTS).map(random_footprint).collect();
        let colors = self.sample(|level, index| scramble(index << 4 | level), &footprints)?;
        let error = |[a, b]: Both<[f32; 4]>| {
            a.into_iter().zip(b).map(|(a, b)| (a - b).abs() * 255.0).fold(0.0, f32::max)
        };
        let mut errors: Vec<f32> = colors.into_iter().map(error).collect();
        errors.sort_by(f32::total_cmp);
        Ok([50, 99].map(|percent| errors[errors.len() * percent / 100]))
    }

    fn reds(&self, texel: fn(u32, u32) -> u32, footprints: &[Footprint]) -> Result<Vec<Both<f32>>> {
        Ok(self.sample(texel, footprints)?.into_iter().map(|it| it.map(|rgba| rgba[0])).collect())
    }

    /// Filters the texture that `texel` makes from a level and an index in it.
    fn sample(
        &self,
        texel: fn(u32, u32) -> u32,
        footprints: &[Footprint],
    ) -> Result<Vec<Both<[f32; 4]>>> {
        let (size, device) = (Size::new(SIDE, SIDE), &self.heap.device);
        let mut words = vec![0; MIP_TABLE_WORDS as usize];
        for (size, level) in mip_sizes(size).zip(0..) {
            words[level as usize] = words.len() as u32;
            words.extend((0..size.pixel_count() as u32).map(|index| texel(level, index)));
        }
        let texels = Buffer::from_slice(&self.heap, &words)?;
        let shape = ArrayShape { size, has_floats: false };
        let array = self.heap.take(Shape::Array(shape), Role::Array)?;
        let levels = texels.slice(MIP_TABLE_WORDS as usize, words.len() - MIP_TABLE_WORDS as usize);
        device.fill_array(array.address(), shape, levels.address())?;
        let sampler = UnitSampler {
            encoding: Encoding::Linear,
            wrap: [Wrap::Repeat; 2],
            filter: TextureFilter::Linear,
            mipmap: Some(TextureFilter::Linear),
            max_anisotropy: MAX_ANISOTROPY,
        };
        let unit = device.create_texture(array.address(), sampler)?;
        let texture = MaterialTexture {
            texels: texels.span(),
            units: [unit; 2],
            size: [SIDE; 2],
            last_level: SIDE.ilog2(),
            wrap: [WRAP_REPEAT; 2],
            minify_linear: 1,
            magnify_linear: 1,
            mipmap_linear: 1,
            anisotropic: 1,
            ..Zeroable::zeroed()
        };
        let colors = self.launch_sampler(texture, footprints);
        device.destroy_texture(unit);
        self.heap.give_back(&array);
        colors
    }

    fn launch_sampler(
        &self,
        texture: MaterialTexture,
        footprints: &[Footprint],
    ) -> Result<Vec<Both<[f32; 4]>>> {
        let numbers = footprints.as_flattened().iter().flat_map(|it| (it / SIDE as f32).to_array());
        let inputs = Buffer::from_slice(&self.heap, &numbers.collect::<Vec<f32>>())?;
        let mut colors = vec![[[f32::NAN; 4]; 2]; footprints.len()];
        let outputs = Buffer::from_slice(&self.heap, colors.as_flattened())?;
        let params =
            SamplerParams { texture, footprints: inputs.span(), colors: outputs.span().cast() };
        let blocks = (footprints.len() as u32).div_ceil(SAMPLER_THREADS);
        self.heap.device.run(&[Launch::new(PROBE_SAMPLER, blocks, &params)])?;
        outputs.read(0, colors.as_flattened_mut())?;
        Ok(colors)
    }
}

fn bright_column(level: u32, index: u32) -> u32 {
    if level == 0 && index % SIDE == COLUMN { 255 } else { 0 }
}

/// Probes that are a texel apart meet the bright column one at a time, half a texel off the centre.
fn probe_weights(profile: &[(f32, Both<f32>)], side: usize) -> Vec<f32> {
    let places = profile.iter().skip(PROFILE_STEPS_PER_TEXEL / 2).step_by(PROFILE_STEPS_PER_TEXEL);
    places.map(|(_, both)| both[side]).take_while(|&weight| weight > 0.0).collect()
}

/// An ellipse from half a texel to 8 wide and up to 24 times as long, turned in the texture and on
/// the screen.
fn random_footprint(index: u32) -> Footprint {
    let [u, v, width, ratio, turn, screen_turn] =
        std::array::from_fn(|at| scramble(!(6 * index + at as u32)) as f32 / u32::MAX as f32);
    let sides = Vec2::new(24_f32.powf(ratio), 1.0) * (4.0 * width - 1.0).exp2();
    let pixel = Mat2::from_scale_angle(sides, turn * TAU) * Mat2::from_angle(screen_turn * TAU);
    [Vec2::new(u, v) * SIDE as f32, pixel.x_axis, pixel.y_axis]
}
