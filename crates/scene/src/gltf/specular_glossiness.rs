//! Converts `KHR_materials_pbrSpecularGlossiness` to metallic-roughness, texel by texel.

use std::collections::HashMap;

use glam::{Vec3, Vec4, Vec4Swizzles};
use rastrum_core::shading::Encoding;
use rastrum_core::{Material, TextureUse};

use super::material::color;
use super::schema::SpecularGlossiness;
use crate::Parsed;
use crate::srgb;
use crate::texture::Textures;

/// The reflectance of glTF's dielectrics, seen head-on.
const DIELECTRIC: f32 = 0.04;

/// The base colour and metallic-roughness textures made so far, by their sources and factors.
#[derive(Default)]
pub struct Conversions(HashMap<(Sources, FactorBits), [u32; 2]>);

type Sources = [Option<u32>; 2];
type FactorBits = [[u32; 4]; 2];

impl Conversions {
    /// `material` comes with the diffuse and specular-glossiness textures in its first two places.
    pub fn apply(
        &mut self,
        material: &mut Material,
        json: &SpecularGlossiness,
        textures: &mut Textures<usize>,
    ) -> Parsed<()> {
        let diffuse = Vec4::from(color(&json.diffuse_factor, 1.0));
        let glossiness = json.glossiness_factor.unwrap_or(1.0).clamp(0.0, 1.0);
        let mut specular = Vec3::from(color(&json.specular_factor, 1.0)).extend(glossiness);
        let mut uses = [material.base_color_texture, material.metallic_roughness_texture.take()];
        if let [Some(first), Some(second)] = uses
            && (first.uv_set, first.transform) != (second.uv_set, second.transform)
        {
            // Textures that are laid out differently cannot be merged.
            specular *= srgb::decode(textures.get(second.texture).mean());
            uses[1] = None;
        }
        let dielectric = uses[1].is_none() && brightness(specular.xyz()) <= DIELECTRIC;
        let Some(layout) = uses[0].or(uses[1]).filter(|_| !dielectric) else {
            let (base_color, metallic) = solve(diffuse, specular.xyz());
            (material.base_color, material.metallic) = (base_color.into(), metallic);
            material.roughness = 1.0 - specular.w;
            return Ok(());
        };
        let sources = uses.map(|used| used.map(|used| used.texture));
        let made = self.bake(sources, [diffuse, specular], textures)?.map(|texture| {
            let mut used: TextureUse = layout;
            used.texture = texture;
            Some(used)
        });
        [material.base_color_texture, material.metallic_roughness_texture] = made;
        (material.base_color, material.metallic, material.roughness) = ([1.0; 4], 1.0, 1.0);
        Ok(())
    }

    fn bake(
        &mut self,
        sources: Sources,
        factors: [Vec4; 2],
        textures: &mut Textures<usize>,
    ) -> Parsed<[u32; 2]> {
        let key = (sources, factors.map(|factor| factor.to_array().map(f32::to_bits)));
        if let Some(&made) = self.0.get(&key) {
            return Ok(made);
        }
        let made = textures.combine(sources, Encoding::Srgb, |texels| {
            let [diffuse, specular] = [0, 1].map(|i| factors[i] * srgb::decode(texels[i]));
            let (base_color, metallic) = solve(diffuse, specular.xyz());
            [srgb::encode(base_color), [0.0, 1.0 - specular.w, metallic, 1.0].map(srgb::byte)]
        })?;
        self.0.insert(key, made);
        Ok(made)
    }
}

fn brightness(color: Vec3) -> f32 {
    (color * color).dot(Vec3::new(0.299, 0.587, 0.114)).sqrt()
}

/// The base colour `c` and metallic `m` that come closest to `diffuse = c (1 - m) (1 - DIELECTRIC)
/// / (1 - max specular)` and `specular = lerp(DIELECTRIC, c, m)`. In brightness, that is a
/// quadratic in `m`.
fn solve(diffuse: Vec4, specular: Vec3) -> (Vec4, f32) {
    let body = diffuse.xyz() * (1.0 - specular.max_element()).max(0.0) / (1.0 - DIELECTRIC);
    let b = brightness(body) + brightness(specular) - 2.0 * DIELECTRIC;
    let c = DIELECTRIC - brightness(specular);
    let root = ((b * b - 4.0 * DIELECTRIC * c).max(0.0).sqrt() - b) / (2.0 * DIELECTRIC);
    let metallic = if c < 0.0 { root.clamp(0.0, 1.0) } else { 0.0 };
    let from_diffuse = body / (1.0 - metallic).max(1e-4);
    let from_specular = (specular - DIELECTRIC * (1.0 - metallic)) / metallic.max(1e-4);
    let base_color = from_diffuse.lerp(from_specular, metallic * metallic);
    (base_color.clamp(Vec3::ZERO, Vec3::ONE).extend(diffuse.w), metallic)
}
