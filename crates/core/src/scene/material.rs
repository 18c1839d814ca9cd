//! The metallic-roughness material of glTF 2.0, with its extensions.

use glam::Affine2;

use super::TextureSampler;

/// What a material's alpha means.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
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
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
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
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Material {
    /// Its name in the file, which may be empty.
    pub name: String,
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
    /// The index of refraction of a dielectric: 1 or more, or 0 for one that reflects all light.
    pub ior: f32,
    /// The strength of a dielectric's reflection, from 0 to 1.
    pub specular: f32,
    /// That strength in alpha.
    pub specular_texture: Option<TextureUse>,
    /// Tints a dielectric's reflection where it is seen head on. It may exceed 1.
    pub specular_color: [f32; 3],
    /// That tint in sRGB.
    pub specular_color_texture: Option<TextureUse>,
    /// The colour of a cloth's sheen, from 0 to 1. Black is none.
    pub sheen_color: [f32; 3],
    /// That colour in sRGB.
    pub sheen_color_texture: Option<TextureUse>,
    /// The sheen's roughness, from 0 to 1.
    pub sheen_roughness: f32,
    /// That roughness in alpha.
    pub sheen_roughness_texture: Option<TextureUse>,
    /// The strength of a clear coat over all the rest, from 0 to 1.
    pub clearcoat: f32,
    /// That strength in red.
    pub clearcoat_texture: Option<TextureUse>,
    /// The coat's roughness, from 0 to 1.
    pub clearcoat_roughness: f32,
    /// That roughness in green.
    pub clearcoat_roughness_texture: Option<TextureUse>,
    /// The coat's normal map. The coat never takes `normal_texture`.
    pub clearcoat_normal_texture: Option<TextureUse>,
    /// Scales that map's x and y.
    pub clearcoat_normal_scale: f32,
    /// The share of the light that enters a dielectric and passes through, from 0 to 1.
    pub transmission: f32,
    /// That share in red.
    pub transmission_texture: Option<TextureUse>,
    /// The depth of the volume under the surface, in the mesh's own units. 0 is a thin wall.
    pub thickness: f32,
    /// That depth in green.
    pub thickness_texture: Option<TextureUse>,
    /// The distance in the world after which white light in the volume has `attenuation_color`.
    pub attenuation_distance: f32,
    /// What is left of white light after `attenuation_distance`, from 0 to 1.
    pub attenuation_color: [f32; 3],
    /// The strength of a thin film's colours, from 0 to 1.
    pub iridescence: f32,
    /// That strength in red.
    pub iridescence_texture: Option<TextureUse>,
    /// The film's index of refraction, 1 or more.
    pub iridescence_ior: f32,
    /// The film's thickness in nanometres where its texture is 0, and where it is 1 or absent.
    pub iridescence_thickness: [f32; 2],
    /// Picks between those two in green.
    pub iridescence_thickness_texture: Option<TextureUse>,
    /// How far highlights stretch along the tangent, from 0 to 1.
    pub anisotropy: f32,
    /// Turns that direction from the tangent toward the bitangent, in radians.
    pub anisotropy_rotation: f32,
    /// The direction in red and green, as in a normal map, and the strength in blue.
    pub anisotropy_texture: Option<TextureUse>,
}

impl Default for Material {
    /// A light grey, matt, double-sided surface.
    fn default() -> Self {
        Self {
            name: String::new(),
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
            ior: 1.5,
            specular: 1.0,
            specular_texture: None,
            specular_color: [1.0; 3],
            specular_color_texture: None,
            sheen_color: [0.0; 3],
            sheen_color_texture: None,
            sheen_roughness: 0.0,
            sheen_roughness_texture: None,
            clearcoat: 0.0,
            clearcoat_texture: None,
            clearcoat_roughness: 0.0,
            clearcoat_roughness_texture: None,
            clearcoat_normal_texture: None,
            clearcoat_normal_scale: 1.0,
            transmission: 0.0,
            transmission_texture: None,
            thickness: 0.0,
            thickness_texture: None,
            attenuation_distance: f32::INFINITY,
            attenuation_color: [1.0; 3],
            iridescence: 0.0,
            iridescence_texture: None,
            iridescence_ior: 1.3,
            iridescence_thickness: [100.0, 400.0],
            iridescence_thickness_texture: None,
            anisotropy: 0.0,
            anisotropy_rotation: 0.0,
            anisotropy_texture: None,
        }
    }
}

impl Material {
    /// The names of the glTF extensions that change how it looks.
    #[doc(hidden)]
    pub fn extensions(&self) -> impl Iterator<Item = &'static str> + use<> {
        let has_specular = (self.specular, self.specular_color) != (1.0, [1.0; 3])
            || self.specular_texture.or(self.specular_color_texture).is_some();
        let used = [
            ("KHR_materials_ior", self.ior != 1.5),
            ("KHR_materials_specular", has_specular),
            ("KHR_materials_sheen", self.sheen_color != [0.0; 3]),
            ("KHR_materials_clearcoat", self.clearcoat > 0.0),
            ("KHR_materials_transmission", self.transmission > 0.0),
            ("KHR_materials_volume", self.transmission > 0.0 && self.thickness > 0.0),
            ("KHR_materials_iridescence", self.iridescence > 0.0),
            ("KHR_materials_anisotropy", self.anisotropy > 0.0),
        ];
        let is_lit = !self.unlit;
        used.into_iter().filter(move |&(_, is_used)| is_used && is_lit).map(|(name, _)| name)
    }

    /// Whether it uses more of [`Self::extensions`] than [`Self::reflectance`] says. Blender gives
    /// most materials an `ior` and a `specular`, so those alone must not cost the rich shader.
    #[doc(hidden)]
    pub fn has_extensions(&self) -> bool {
        let is_even = self.specular_color == [self.specular_color[0]; 3]
            && self.specular_texture.or(self.specular_color_texture).is_none();
        self.extensions().any(|name| match name {
            "KHR_materials_ior" => false,
            "KHR_materials_specular" => !is_even,
            _ => true,
        })
    }

    /// What its dielectric reflects head on and edge on, if that has no tint and no texture.
    #[doc(hidden)]
    pub fn reflectance(&self) -> [f32; 2] {
        let facing = ((self.ior - 1.0) / (self.ior + 1.0)).powi(2) * self.specular_color[0];
        [facing.min(1.0) * self.specular, self.specular]
    }

    /// Fails unless each input of an extension is in its range.
    pub(super) fn check_ranges(&self) -> Result<(), String> {
        let (share, any) = ((0.0..=1.0, "from 0 to 1"), (f32::MIN..=f32::MAX, "finite"));
        let length = (0.0..=f32::MAX, "finite, and 0 or more");
        let index = (1.0..=f32::MAX, "finite, and 1 or more");
        let distance = (f32::MIN_POSITIVE..=f32::INFINITY, "over 0");
        let inputs: [(_, &[f32], _); 17] = [
            ("ior", &[self.ior], if self.ior == 0.0 { &length } else { &index }),
            ("specular", &[self.specular], &share),
            ("specular_color", &self.specular_color, &length),
            ("sheen_color", &self.sheen_color, &share),
            ("sheen_roughness", &[self.sheen_roughness], &share),
            ("clearcoat", &[self.clearcoat], &share),
            ("clearcoat_roughness", &[self.clearcoat_roughness], &share),
            ("clearcoat_normal_scale", &[self.clearcoat_normal_scale], &any),
            ("transmission", &[self.transmission], &share),
            ("thickness", &[self.thickness], &length),
            ("attenuation_distance", &[self.attenuation_distance], &distance),
            ("attenuation_color", &self.attenuation_color, &share),
            ("iridescence", &[self.iridescence], &share),
            ("iridescence_ior", &[self.iridescence_ior], &index),
            ("iridescence_thickness", &self.iridescence_thickness, &length),
            ("anisotropy", &[self.anisotropy], &share),
            ("anisotropy_rotation", &[self.anisotropy_rotation], &any),
        ];
        for (name, values, (range, rule)) in inputs {
            if let Some(value) = values.iter().find(|value| !range.contains(value)) {
                return Err(format!("has {value} in {name}, which must be {rule}"));
            }
        }
        Ok(())
    }
}
