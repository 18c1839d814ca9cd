//! A material with its textures looked up.

use glam::Affine2;
pub use rastrum_core::Slot;
use rastrum_core::shading::{MipChains, is_rich, textures_read};
use rastrum_core::{AlphaMode, Material, Scene, Settings, Shading};
use rastrum_kernels::layouts::ExtensionFactors;

use super::sampler::MipSampler;

pub struct BoundTexture<'a> {
    pub sampler: MipSampler<'a>,
    pub uv_set: usize,
    /// Never the identity.
    pub transform: Option<Affine2>,
}

pub struct BoundMaterial<'a> {
    pub factors: Material,
    pub lit: bool,
    pub reflectance: [f32; 2],
    /// Its extensions, if it needs the rich shader.
    pub rich: Option<ExtensionFactors>,
    /// Those that the frame reads.
    textures: [Option<BoundTexture<'a>>; Slot::COUNT],
}

impl<'a> BoundMaterial<'a> {
    pub fn new(
        material: &Material,
        scene: &'a Scene,
        mips: &'a MipChains,
        settings: &Settings,
    ) -> Self {
        let uses = textures_read(material, settings);
        let textures = Slot::ALL.map(|slot| {
            let (used, encoding) = (uses[slot as usize]?, slot.encoding());
            let levels = mips.levels(scene, used.texture, encoding);
            let is_solid = slot == Slot::BaseColor && material.alpha_mode != AlphaMode::Blend;
            let channels = if is_solid { 0..3 } else { slot.channels() };
            Some(BoundTexture {
                sampler: MipSampler { levels, encoding, sampler: used.sampler, channels },
                uv_set: used.uv_set as usize,
                transform: (used.transform != Affine2::IDENTITY).then_some(used.transform),
            })
        });
        Self {
            factors: material.clone(),
            lit: settings.shading == Shading::Pbr && !material.unlit,
            reflectance: material.reflectance(),
            rich: is_rich(material.has_extensions(), settings).then(|| material.into()),
            textures,
        }
    }

    pub fn texture(&self, slot: Slot) -> Option<&BoundTexture<'a>> {
        self.textures[slot as usize].as_ref()
    }
}
