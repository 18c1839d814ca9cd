//! A material with its textures looked up.

use std::array::from_fn;

use glam::Affine2;
use rastrum_core::shading::{MipChains, TEXTURE_ENCODINGS, textures_read};
use rastrum_core::{AlphaMode, Material, Scene, Settings, Shading};

use super::sampler::MipSampler;

/// A place in `Material::textures`.
#[derive(Clone, Copy)]
pub enum Slot {
    BaseColor,
    MetallicRoughness,
    Normal,
    Occlusion,
    Emissive,
}

pub struct BoundTexture<'a> {
    pub sampler: MipSampler<'a>,
    pub uv_set: usize,
    /// Never the identity.
    pub transform: Option<Affine2>,
}

pub struct BoundMaterial<'a> {
    pub factors: Material,
    pub lit: bool,
    /// Those that the frame reads.
    textures: [Option<BoundTexture<'a>>; 5],
}

impl<'a> BoundMaterial<'a> {
    pub fn new(
        material: &Material,
        scene: &'a Scene,
        mips: &'a MipChains,
        settings: &Settings,
    ) -> Self {
        let uses = textures_read(material, settings);
        let base = 0..if material.alpha_mode == AlphaMode::Blend { 4 } else { 3 };
        let channels = [base, 1..3, 0..3, 0..1, 0..3];
        let textures = from_fn(|slot| {
            let (used, encoding) = (uses[slot]?, TEXTURE_ENCODINGS[slot]);
            let levels = mips.levels(scene, used.texture, encoding);
            let channels = channels[slot].clone();
            Some(BoundTexture {
                sampler: MipSampler { levels, encoding, sampler: used.sampler, channels },
                uv_set: used.uv_set as usize,
                transform: (used.transform != Affine2::IDENTITY).then_some(used.transform),
            })
        });
        Self {
            factors: material.clone(),
            lit: settings.shading == Shading::Pbr && !material.unlit,
            textures,
        }
    }

    pub fn texture(&self, slot: Slot) -> Option<&BoundTexture<'a>> {
        self.textures[slot as usize].as_ref()
    }
}
