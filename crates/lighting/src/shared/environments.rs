//! Environments that have been prefiltered, of which the latest are kept.

use bytemuck::Zeroable;
use glam::{Mat3, Vec3, Vec4};
use rastrum_core::{Environment, Result};
use rastrum_kernels::layouts::*;
use rastrum_kernels::{ENVIRONMENT_PREFILTER, ENVIRONMENT_SHRINK, Float4, Span};

use super::device::{Array, Kept, LightDevice};
use super::patches::{self, Patch};
use super::shadows::dealt;
use super::suns::{self, Sun};

/// A dataset may go through a folder of them for every asset. Each takes at most 6 MB.
const MOST_KEPT: usize = 64;
/// Lighting reads no more rows than these. The background reads the picture as it is.
const MOST_ROWS: u32 = 512;
/// Those of the picture that patches are cut from.
const PATCH_ROWS: u32 = 32;
/// The cells along a side of the smallest level.
const LEAST_SIDE: u32 = 32;
/// For a texel of each level. The smaller levels can afford more.
const SAMPLES: [u32; ENVIRONMENT_LEVELS as usize] = [1, 12, 32, 64, 192, 192, 192, 384];

pub struct Prefiltered {
    hash: u128,
    pub suns: Vec<Sun>,
    pub texels: Array<Float4>,
    pub levels: [EnvironmentLevel; ENVIRONMENT_LEVELS as usize],
    small_picture: Vec<Vec3>,
    patches: Kept<usize, Vec<Patch>>,
}

/// The one that was used last is last.
#[derive(Default)]
pub struct Environments(Vec<Prefiltered>);

impl Environments {
    /// `uploaded` are its texels, if the device has them already.
    pub fn get(
        &mut self,
        device: &dyn LightDevice,
        of: &Environment,
        uploaded: Option<Span<f32>>,
    ) -> Result<&mut Prefiltered> {
        let found = match self.0.iter().position(|kept| kept.hash == of.hash()) {
            Some(index) => self.0.remove(index),
            None => match uploaded {
                Some(source) => Prefiltered::new(device, of, source)?,
                None => {
                    let source = device.array_of(of.texels().as_flattened())?;
                    Prefiltered::new(device, of, source.span)?
                }
            },
        };
        self.0.drain(..self.0.len().saturating_sub(MOST_KEPT - 1));
        Ok(self.0.push_mut(found))
    }
}

impl Prefiltered {
    fn new(device: &dyn LightDevice, environment: &Environment, source: Span<f32>) -> Result<Self> {
        let rows = environment.height().max(environment.width() / 2);
        let height = rows.next_power_of_two().clamp(2 * PATCH_ROWS, MOST_ROWS);
        let (suns, ceiling) = suns::find(environment);
        let pyramid = pyramid(device, (environment, source), height, (&suns, ceiling))?;
        let mut small_picture = vec![Vec4::ZERO; (2 * PATCH_ROWS.pow(2)) as usize];
        let skipped = picture(pyramid.span, height, PATCH_ROWS).address() - pyramid.span.address();
        pyramid.memory.read(skipped as usize, bytemuck::cast_slice_mut(&mut small_picture))?;
        let small_picture = small_picture.into_iter().map(Vec4::truncate).collect();
        let mut end = 0;
        let levels = std::array::from_fn(|level| {
            let (start, side) = (end, (512 >> level).clamp(LEAST_SIDE, height));
            end += (side + 1).pow(2);
            EnvironmentLevel { start, side }
        });
        let texels = device.array(end as usize)?;
        for ((EnvironmentLevel { start, side }, samples), level) in
            levels.into_iter().zip(SAMPLES).zip(0..)
        {
            let params = PrefilterParams {
                pyramid: pyramid.span,
                texels: texels.span.slice(start as usize, (side + 1).pow(2) as usize),
                height,
                side,
                alpha: if level == 0 {
                    0.0
                } else {
                    0.5f32.powi(ENVIRONMENT_LEVELS as i32 - 1 - level)
                },
                samples,
            };
            device.run(ENVIRONMENT_PREFILTER, params.texels.count(), &params)?;
        }
        let (hash, patches) = (environment.hash(), Kept::default());
        Ok(Self { hash, suns, texels, levels, small_picture, patches })
    }

    /// `count` patches, turned into the world.
    pub fn patches(&mut self, count: usize, to_world: Mat3) -> Result<Vec<Patch>> {
        let own =
            self.patches.get(count, || Ok(dealt(&patches::cut(&self.small_picture, count))))?;
        Ok(own.iter().map(|patch| patch.turned(to_world)).collect())
    }
}

/// The picture of `rows` in a pyramid whose first has `height`. Each has a quarter of the texels of
/// the one before it.
fn picture(pyramid: Span<Float4>, height: u32, rows: u32) -> Span<Float4> {
    pyramid.slice(((height.pow(2) - rows.pow(2)) / 3 * 8) as usize, (2 * rows.pow(2)) as usize)
}

/// The environment without its suns, at `height` rows and at each half of that down to one.
fn pyramid(
    device: &dyn LightDevice,
    (environment, source): (&Environment, Span<f32>),
    height: u32,
    (suns, ceiling): (&[Sun], f32),
) -> Result<Array<Float4>> {
    let pyramid = device.array((height.pow(2) / 3 * 8 + 2) as usize)?;
    let mut params = ShrinkParams {
        source,
        size: [environment.width(), environment.height()],
        channels: 3,
        sun_count: suns.len() as u32,
        ceiling,
        ..Zeroable::zeroed()
    };
    for (cone, sun) in params.suns.iter_mut().zip(suns) {
        *cone = Float4(sun.peak.extend(suns::REACH.cos()).into());
    }
    for rows in (0..=height.ilog2()).map(|level| height >> level) {
        (params.texels, params.height) = (picture(pyramid.span, height, rows), rows);
        device.run(ENVIRONMENT_SHRINK, params.texels.count(), &params)?;
        let (source, size) = (params.texels.cast(), [2 * rows, rows]);
        params = ShrinkParams { source, size, channels: 4, ..Zeroable::zeroed() };
    }
    Ok(pyramid)
}
