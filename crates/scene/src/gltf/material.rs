//! Materials, and the textures of those that are drawn.

use std::borrow::Cow;
use std::collections::BTreeSet;

use glam::{Affine2, Vec2};
use rastrum_core::{
    AlphaMode, Material, Scene, Slot, TextureFilter, TextureSampler, TextureUse, Wrap,
};

use super::accessor::Data;
use super::schema::{self, Document, TextureInfo};
use super::{extensions, specular_glossiness, uri};
use crate::MissingKind;
use crate::context::{Context, Source};
use crate::json::{Blame, Checked, Whole};
use crate::texture::{self, Textures};

/// Gives `scene` the file's materials in their order, and then the default one.
pub fn attach(
    document: &Document,
    data: &Data,
    scene: &mut Scene,
    context: &mut Context,
) -> Checked<()> {
    let drawn: BTreeSet<usize> =
        scene.primitives.iter().map(|part| part.material as usize).collect();
    let default = schema::Material::default();
    let materials = || {
        document
            .materials
            .iter()
            .chain(drawn.contains(&document.materials.len()).then_some(&default))
    };
    let names = document.images.iter().filter_map(|image| image.uri.as_ref());
    names.for_each(|name| uri::mention(name, context));
    let mut images = BTreeSet::new();
    for (index, json) in materials().enumerate().filter(|(index, _)| drawn.contains(index)) {
        for (name, fault) in extensions::faults(&json.extensions) {
            context.warn(format!("material {index}: {name} is left out: {fault}"));
        }
        for (slot, info) in texture_infos(json).filter(|_| context.options.textures) {
            match image_of(info, document) {
                Err(fault) if !is_core(slot) => context
                    .warn(format!("material {index}: its {} is left out: {fault}", slot.name())),
                image => images.extend(image.at("materials", index)?),
            }
            if !uv_sets(json).contains(&uv_set(info)) {
                context
                    .warn(format!("material {index} uses more than 2 sets of texture coordinates"));
            }
        }
    }
    let sources = images.into_iter().filter_map(|image| {
        let found = source(&document.images[image], data, context);
        let found = found.map_err(|fault| context.warn(format!("image {image}: {fault}")));
        Some((image, found.ok()?))
    });
    let mut textures =
        Textures::decode(sources.collect(), |image| format!("image {image}"), context)?;
    let mut conversions = specular_glossiness::Conversions::default();
    for (index, json) in materials().enumerate() {
        let mut material =
            convert(json, |info| texture_use(info, uv_sets(json), document, &textures));
        if context.options.textures && drawn.contains(&index) {
            for (slot, info) in texture_infos(json) {
                let kind = MissingKind::of_texture(slot, material.alpha_mode);
                let image = image_of(info, document).ok().flatten();
                if let Some(image) = image.filter(|image| textures.index_of(image).is_none()) {
                    context.miss(kind, &image_name(image, document));
                }
            }
        }
        if let Some(factors) = &json.extensions.specular_glossiness {
            conversions.apply(&mut material, factors, &mut textures)?;
        }
        material.name = json.name.clone().unwrap_or_default();
        scene.materials.push(material);
    }
    texture::keep_used(textures, scene);
    Ok(())
}

/// The textures that `json` names, in the order of their slots.
fn texture_infos(json: &schema::Material) -> impl Iterator<Item = (Slot, &TextureInfo)> {
    Slot::ALL.into_iter().filter_map(|slot| Some((slot, extensions::texture_info(json, slot)?)))
}

fn is_core(slot: Slot) -> bool {
    (slot as usize) < Slot::CORE_COUNT
}

fn uv_set(info: &TextureInfo) -> usize {
    info.extensions.transform.tex_coord.unwrap_or(info.tex_coord).0
}

/// The two sets of texture coordinates that are kept for `json`. A higher set takes the place of
/// set 1 or 0 if the material does not use that. Extensions get only the places that are left.
pub fn uv_sets(json: &schema::Material) -> [usize; 2] {
    let mut used = Vec::new();
    for (slot, set) in texture_infos(json).map(|(slot, info)| (slot, uv_set(info))) {
        used.extend((!used.contains(&set) && (is_core(slot) || used.len() < 2)).then_some(set));
    }
    let mut sets = [0, 1];
    for &set in &used {
        let free = sets.iter().rposition(|kept| !used.contains(kept));
        if let Some(slot) = free.filter(|_| !sets.contains(&set)) {
            sets[slot] = set;
        }
    }
    sets
}

fn index_of(number: Option<f64>) -> Option<Whole> {
    number.filter(|&index| index >= 0.0).map(|index| Whole(index as usize))
}

fn image_of(info: &TextureInfo, document: &Document) -> Checked<Option<usize>> {
    let Some(index) = index_of(info.index) else { return Ok(None) };
    let texture = index.of(&document.textures, "texture")?;
    // Where a file has both, Basis Universal is the one that has lost more.
    let sources =
        [texture.extensions.webp.source, texture.source, texture.extensions.basisu.source];
    let Some(image) = sources.into_iter().flatten().next() else { return Ok(None) };
    image.of(&document.images, "image").at("textures", index.0)?;
    Ok(Some(image.0))
}

fn image_name(image: usize, document: &Document) -> String {
    let file = document.images[image].uri.as_ref().filter(|name| !uri::is_embedded(name));
    file.map_or_else(|| format!("image {image}"), ToString::to_string)
}

fn source<'a>(
    image: &schema::Image,
    data: &Data<'a>,
    context: &mut Context,
) -> Result<Source<'a>, String> {
    match (image.buffer_view, &image.uri) {
        (Some(view), _) => {
            let bytes =
                data.view(view).map_err(|_| format!("buffer view {} has no data", view.0))?;
            Ok(Source::Bytes(Cow::Borrowed(bytes)))
        }
        (None, Some(name)) => uri::resolve(name, context),
        (None, None) => Err("it has no data".into()),
    }
}

fn texture_use(
    info: &TextureInfo,
    uv_sets: [usize; 2],
    document: &Document,
    textures: &Textures<usize>,
) -> Option<TextureUse> {
    let mut used = TextureUse::new(textures.index_of(&image_of(info, document).ok()??)?);
    used.uv_set = uv_sets.iter().position(|&set| set == uv_set(info))? as u32;
    let schema::TextureTransform { offset, rotation, scale, .. } = info.extensions.transform;
    // The rotation is counter-clockwise in a picture whose v runs down.
    let scale = scale.map_or(Vec2::ONE, Vec2::from);
    used.transform = Affine2::from_scale_angle_translation(scale, -rotation, offset.into());
    let texture = &document.textures[index_of(info.index)?.0];
    if let Some(json) = index_of(texture.sampler).and_then(|index| document.samplers.get(index.0)) {
        used.sampler = sampler(json);
    }
    Some(used)
}

/// The numbers are OpenGL's.
fn sampler(json: &schema::Sampler) -> TextureSampler {
    use TextureFilter::{Linear, Nearest};
    let code = |value: Option<f64>| value.unwrap_or(0.0) as u32;
    let mut sampler = TextureSampler::default();
    sampler.wrap = [json.wrap_s, json.wrap_t].map(|wrap| match code(wrap) {
        33071 => Wrap::Clamp,
        33648 => Wrap::Mirror,
        _ => Wrap::Repeat,
    });
    sampler.magnify = if code(json.mag_filter) == 9728 { Nearest } else { Linear };
    (sampler.minify, sampler.mipmap) = match code(json.min_filter) {
        9728 => (Nearest, None),
        9729 => (Linear, None),
        9984 => (Nearest, Some(Nearest)),
        9985 => (Linear, Some(Nearest)),
        9986 => (Nearest, Some(Linear)),
        _ => (Linear, Some(Linear)),
    };
    sampler
}

/// The first `N` of `values`. Exporters give colours three or four, whichever is asked for.
pub fn color<const N: usize>(values: &[f32], default: f32) -> [f32; N] {
    std::array::from_fn(|lane| values.get(lane).map_or(default, |value| value.clamp(0.0, f32::MAX)))
}

fn convert(
    json: &schema::Material,
    texture: impl Fn(&TextureInfo) -> Option<TextureUse>,
) -> Material {
    let (pbr, mut material) = (&json.pbr_metallic_roughness, Material::default());
    for (slot, info) in texture_infos(json) {
        *material.textures_mut()[slot as usize] = texture(info);
    }
    extensions::set_factors(&mut material, &json.extensions);
    material.base_color = color(&pbr.base_color_factor, 1.0);
    material.metallic = pbr.metallic_factor.unwrap_or(1.0).clamp(0.0, 1.0);
    material.roughness = pbr.roughness_factor.unwrap_or(1.0).clamp(0.0, 1.0);
    material.normal_scale = json.normal_texture.as_ref().and_then(|info| info.scale).unwrap_or(1.0);
    material.occlusion_strength =
        json.occlusion_texture.as_ref().and_then(|info| info.strength).unwrap_or(1.0);
    // Without its texture, a factor of 1 would make the whole surface glow white.
    if json.emissive_texture.is_none() || material.emissive_texture.is_some() {
        let strength = json.extensions.emission.emissive_strength.unwrap_or(1.0);
        material.emissive = color(&json.emissive_factor, 0.0).map(|value| value * strength);
    }
    material.alpha_mode = match json.alpha_mode.as_deref() {
        Some("MASK") => AlphaMode::Mask { cutoff: json.alpha_cutoff.unwrap_or(0.5) },
        Some("BLEND") => AlphaMode::Blend,
        _ => AlphaMode::Opaque,
    };
    material.double_sided = json.double_sided.unwrap_or(false);
    material.unlit = json.extensions.unlit.is_some();
    material
}
