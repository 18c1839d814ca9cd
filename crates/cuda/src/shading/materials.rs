//! Materials in the kernels' form.

use std::iter::zip;

use bytemuck::Zeroable;
use glam::Affine2;
use rastrum_core::shading::{CasterCutoff, Encoding, shows_slot, textures_read};
use rastrum_core::{
    AlphaMode, Material, Result, Sampler, Scene, Settings, Shading, Slot, TextureFilter,
    TextureUse, Wrap,
};
use rastrum_kernels::Float4;
use rastrum_kernels::layouts::*;

use super::textures::Textures;
use crate::geometry::flags;

/// All of the settings that the table of materials depends on.
#[derive(Clone, Copy, PartialEq)]
pub struct MaterialNeeds {
    materials: bool,
    sampler: Sampler,
    shading: Shading,
    caster_cutoff: Option<CasterCutoff>,
    is_lit: bool,
    has_shader: bool,
    shown_slots: [bool; Slot::COUNT],
}

impl MaterialNeeds {
    pub fn of(settings: &Settings) -> Self {
        let is_lit = settings.outputs.iter().any(|output| output.is_lit());
        let has_shader = settings.shader.is_some();
        let shown_slots = Slot::ALL.map(|slot| shows_slot(slot, settings));
        let Settings { materials, sampler, shading, caster_cutoff, .. } = *settings;
        Self { materials, sampler, shading, caster_cutoff, is_lit, has_shader, shown_slots }
    }
}

/// Whether a frame reads textures for more than alpha masks.
pub(crate) fn filters_textures(settings: &Settings) -> bool {
    settings.shader.is_some() || settings.outputs.iter().any(|output| !output.slots().is_empty())
}

/// The materials of a frame with `settings`, and their extensions. This uploads the textures that
/// they newly read.
pub fn material_tables(
    scene: &Scene,
    settings: &Settings,
    textures: &mut Textures,
) -> Result<(Vec<SurfaceMaterial>, Vec<SurfaceExtensions>)> {
    let plain = [Material::default()];
    let materials = if settings.materials { &scene.materials[..] } else { &plain };
    let (mut surfaces, mut extensions) = (Vec::new(), vec![untextured_extensions(&plain[0])]);
    for material in materials {
        let material = &material.as_drawn(settings.caster_cutoff);
        let (mut surface, more) = surface_material(material, scene, settings, textures)?;
        if let Some(more) = more {
            surface.extensions = extensions.len() as u32;
            extensions.push(more);
        }
        surfaces.push(surface);
    }
    Ok((surfaces, extensions))
}

fn untextured_extensions(material: &Material) -> SurfaceExtensions {
    SurfaceExtensions { factors: material.into(), ..Zeroable::zeroed() }
}

fn surface_material(
    material: &Material,
    scene: &Scene,
    settings: &Settings,
    textures: &mut Textures,
) -> Result<(SurfaceMaterial, Option<SurfaceExtensions>)> {
    let cutoff = match material.alpha_mode {
        AlphaMode::Mask { cutoff } => Some(cutoff),
        _ => None,
    };
    let mut surface = SurfaceMaterial {
        base_color: Float4(material.base_color),
        emissive: material.emissive,
        normal_scale: material.normal_scale,
        metallic: material.metallic,
        roughness: material.roughness,
        occlusion_strength: material.occlusion_strength,
        flags: flags([
            (MATERIAL_LIT, !material.unlit),
            (MATERIAL_MASKED, cutoff.is_some()),
            (MATERIAL_BLENDED, material.alpha_mode == AlphaMode::Blend),
            (MATERIAL_VERTEX_COLORS, settings.materials),
        ]),
        cutoff: cutoff.unwrap_or(0.0),
        reflectance: material.reflectance(),
        ..Zeroable::zeroed()
    };
    let uses_units = filters_textures(settings) && settings.sampler == Sampler::Hardware;
    let mut more = material.extensions().next().map(|_| untextured_extensions(material));
    let more_records = more.iter_mut().flat_map(|more| &mut more.textures);
    let records = surface.textures.iter_mut().chain(more_records);
    for (slot, (used, record)) in zip(textures_read(material, settings), records).enumerate() {
        let Some(used) = used else { continue };
        let encoding = Slot::ALL[slot].encoding();
        let mut texture = material_texture(&used, encoding, scene);
        // The buffer comes first, as the array can then be filled from it.
        if !uses_units || (slot == 0 && cutoff.is_some()) {
            texture.texels = textures.texels(scene, used.texture, encoding)?;
        }
        if uses_units {
            texture.units = textures.units(scene, &used, encoding)?;
        }
        let one_unit = texture.units[0] != 0 && texture.units[0] == texture.units[1];
        let plain =
            slot < Slot::CORE_COUNT && one_unit && used.uv_set == 0 && texture.transformed == 0;
        surface.flags |= flags([(MATERIAL_TEXTURE, true), (MATERIAL_PLAIN_TEXTURE, plain)]) << slot;
        *record = texture;
    }
    Ok((surface, more))
}

/// All but where the texels are.
fn material_texture(used: &TextureUse, encoding: Encoding, scene: &Scene) -> MaterialTexture {
    let (sampler, size) = (used.sampler, scene.textures[used.texture as usize].size);
    MaterialTexture {
        transform: used.transform.to_cols_array_2d(),
        size: [size.width, size.height],
        last_level: sampler.mipmap.map_or(0, |_| size.width.max(size.height).ilog2()),
        uv_set: used.uv_set,
        transformed: (used.transform != Affine2::IDENTITY).into(),
        format: match encoding {
            _ if !scene.textures[used.texture as usize].floats.is_empty() => TEXELS_FLOAT,
            Encoding::Srgb => TEXELS_SRGB,
            Encoding::Linear => TEXELS_LINEAR,
        },
        wrap: sampler.wrap.map(|wrap| match wrap {
            Wrap::Repeat => WRAP_REPEAT,
            Wrap::Mirror => WRAP_MIRROR,
            _ => WRAP_CLAMP,
        }),
        minify_linear: (sampler.minify == TextureFilter::Linear).into(),
        magnify_linear: (sampler.magnify == TextureFilter::Linear).into(),
        mipmap_linear: (sampler.mipmap == Some(TextureFilter::Linear)).into(),
        anisotropic: sampler.is_anisotropic().into(),
        ..Zeroable::zeroed()
    }
}
