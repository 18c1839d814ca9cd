//! The metallic-roughness material of glTF 2.0.

use glam::Affine2;

use super::TextureSampler;

/// What a material's alpha means.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum AlphaMode {
    /// Nothing: the surface is solid.
    #[default]
    Opaque,
    /// The surface is absent wherever alpha is under the cutoff, and solid elsewhere.
    Mask {
        /// The least alpha that is drawn.
        cutoff: f32,
    },
    /// The surface is blended over what lies behind it.
    Blend,
}

/// How a material reads a texture.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct TextureUse {
    /// An index into `Scene::textures`.
    pub texture: u32,
    /// Filtering and wrapping.
    pub sampler: TextureSampler,
    /// Which set of texture coordinates is read, 0 or 1. A missing set reads as (0, 0).
    pub uv_set: u32,
    /// Applied to the coordinates first.
    pub transform: Affine2,
}

impl TextureUse {
    /// Reads `texture` through the first coordinates with the default sampler.
    pub fn new(texture: u32) -> Self {
        Self {
            texture,
            sampler: TextureSampler::default(),
            uv_set: 0,
            transform: Affine2::IDENTITY,
        }
    }
}

/// How a surface looks. Colours are linear, and each texture multiplies its factor.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Material {
    /// RGBA with straight alpha.
    pub base_color: [f32; 4],
    /// sRGB colour with linear alpha.
    pub base_color_texture: Option<TextureUse>,
    /// 0 for a dielectric, 1 for a metal.
    pub metallic: f32,
    /// Perceptual roughness, from 0 to 1.
    pub roughness: f32,
    /// Roughness in green, metallic in blue.
    pub metallic_roughness_texture: Option<TextureUse>,
    /// A tangent-space normal map.
    pub normal_texture: Option<TextureUse>,
    /// Scales the normal map's x and y.
    pub normal_scale: f32,
    /// Ambient occlusion in red.
    pub occlusion_texture: Option<TextureUse>,
    /// How much of the occlusion applies, from 0 to 1.
    pub occlusion_strength: f32,
    /// Emitted light, which may exceed 1.
    pub emissive: [f32; 3],
    /// sRGB emission.
    pub emissive_texture: Option<TextureUse>,
    /// What alpha means.
    pub alpha_mode: AlphaMode,
    /// Whether `Cull::Auto` keeps back faces.
    pub double_sided: bool,
    /// Whether the base colour is shown as it is.
    pub unlit: bool,
}

impl Default for Material {
    /// A light grey, matt, double-sided surface.
    fn default() -> Self {
        Self {
            base_color: [0.6, 0.6, 0.6, 1.0],
            base_color_texture: None,
            metallic: 0.0,
            roughness: 0.6,
            metallic_roughness_texture: None,
            normal_texture: None,
            normal_scale: 1.0,
            occlusion_texture: None,
            occlusion_strength: 1.0,
            emissive: [0.0; 3],
            emissive_texture: None,
            alpha_mode: AlphaMode::Opaque,
            double_sided: true,
            unlit: false,
        }
    }
}

impl Material {
    /// The base colour, metallic-roughness, normal, occlusion and emissive textures, in that order.
    #[doc(hidden)]
    pub fn textures(&self) -> [Option<TextureUse>; 5] {
        [
            self.base_color_texture,
            self.metallic_roughness_texture,
            self.normal_texture,
            self.occlusion_texture,
            self.emissive_texture,
        ]
    }
}
