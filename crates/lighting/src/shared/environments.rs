//! Environments that have been prefiltered, of which the latest are kept.

use glam::{Mat3, Vec3};
use rastrum_core::{Environment, Result};
use rastrum_kernels::layouts::*;
use rastrum_kernels::{ENVIRONMENT_PREFILTER, Float4};

use super::device::{Array, Kept, LightDevice};
use super::panorama::{Panorama, Sun};
use super::patches;
use super::shadows::dealt;

/// A dataset may go through a folder of them for every asset. Each takes at most 6 MB.
const MOST_KEPT: usize = 64;
/// Those of the picture that patches are cut from.
const PATCH_ROWS: u32 = 64;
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
    patches: Kept<usize, Vec<EnvironmentPatch>>,
}

/// The one that was used last is last.
#[derive(Default)]
pub struct Environments(Vec<Prefiltered>);

impl Environments {
    pub fn get(&mut self, device: &dyn LightDevice, of: &Environment) -> Result<&mut Prefiltered> {
        let found = match self.0.iter().position(|kept| kept.hash == of.hash()) {
            Some(index) => self.0.remove(index),
            None => Prefiltered::new(device, of)?,
        };
        self.0.drain(..self.0.len().saturating_sub(MOST_KEPT - 1));
        Ok(self.0.push_mut(found))
    }
}

impl Prefiltered {
    fn new(device: &dyn LightDevice, environment: &Environment) -> Result<Self> {
        let Panorama { suns, height, mut pictures } = Panorama::new(environment);
        let padded = pictures.iter().flatten().map(|texel| Float4(texel.extend(0.0).into()));
        let pyramid = device.array_of(&Vec::from_iter(padded))?;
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
        let small_picture = pictures.swap_remove((height / PATCH_ROWS).ilog2() as usize);
        let (hash, patches) = (environment.hash(), Kept::default());
        Ok(Self { hash, suns, texels, levels, small_picture, patches })
    }

    /// `count` patches, turned into the world.
    pub fn patches(&mut self, count: usize, to_world: Mat3) -> Result<Vec<EnvironmentPatch>> {
        let own =
            self.patches.get(count, || Ok(dealt(&patches::cut(&self.small_picture, count))))?;
        let turned = |patch: &EnvironmentPatch| EnvironmentPatch {
            toward: (to_world * Vec3::from(patch.toward)).into(),
            ..*patch
        };
        Ok(own.iter().map(turned).collect())
    }
}
