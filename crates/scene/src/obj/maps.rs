//! Gives materials the textures that their MTL definitions name.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use rastrum_core::shading::Encoding;
use rastrum_core::{AlphaMode, Material, Scene, TextureUse, Wrap};

use super::mtl::{Definition, Map};
use crate::context::{Context, Source};
use crate::texture::{self, Texels, Textures};
use crate::{MissingKind, Parsed, mesh};

const MAP_COUNT: usize = 7;

/// What each of `Definition::maps` is for.
const KINDS: [MissingKind; MAP_COUNT] = {
    use MissingKind::*;
    [
        ColorTexture,
        MaskTexture,
        LightingTexture,
        NormalTexture,
        NormalTexture,
        LightingTexture,
        LightingTexture,
    ]
};

/// `definitions` has, for each material of `scene`, its definition and the library that holds it.
pub fn attach(
    definitions: &[Option<&(Definition, PathBuf)>],
    scene: &mut Scene,
    context: &mut Context,
) -> Parsed<()> {
    let mut find = |map: &Option<Map>, library| {
        let found = context.find_beside(library, &map.as_ref()?.name);
        found.map_err(|fault| context.warn(format!("texture {fault}"))).ok()
    };
    let files: Vec<[Option<PathBuf>; MAP_COUNT]> = (definitions.iter())
        .map(|&found| {
            found.map(|(it, library)| it.maps().map(|map| find(map, library))).unwrap_or_default()
        })
        .collect();
    let distinct: BTreeSet<&PathBuf> = files.iter().flatten().flatten().collect();
    let sources = distinct.into_iter().map(|path| (path, Source::File(path.clone()))).collect();
    let textures = Textures::decode(sources, |path| path.display().to_string(), context)?;
    let mut maps = Maps { textures, with_opacity: HashMap::new(), finishes: HashMap::new() };
    for ((material, found), files) in scene.materials.iter_mut().zip(definitions).zip(&files) {
        let Some((definition, _)) = found else { continue };
        let uses = std::array::from_fn(|slot| {
            let index = maps.textures.index_of(&files[slot].as_ref()?)?;
            Some(texture_use(definition.maps()[slot].as_ref()?, index))
        });
        for ((map, used), kind) in definition.maps().into_iter().zip(uses).zip(KINDS) {
            if let (Some(map), None) = (map, used) {
                context.miss(kind, &map.name);
            }
        }
        maps.apply(material, definition, uses)?;
    }
    texture::keep_used(maps.textures, scene);
    mesh::prefer_textures_to_colors(scene);
    Ok(())
}

impl Definition {
    fn maps(&self) -> [&Option<Map>; MAP_COUNT] {
        [
            &self.diffuse_map,
            &self.dissolve_map,
            &self.emissive_map,
            &self.normal_map,
            &self.bump_map,
            &self.roughness_map,
            &self.metallic_map,
        ]
    }
}

fn texture_use(map: &Map, texture: u32) -> TextureUse {
    let mut used = TextureUse::new(texture);
    used.transform = map.transform;
    if map.clamp {
        used.sampler.wrap = [Wrap::Clamp; 2];
    }
    used
}

struct Maps<'a> {
    textures: Textures<&'a PathBuf>,
    /// The textures made of a colour and an opacity.
    with_opacity: HashMap<[Option<u32>; 2], u32>,
    /// The textures made of a roughness and a metalness.
    finishes: HashMap<[Option<u32>; 2], u32>,
}

impl Maps<'_> {
    fn apply(
        &mut self,
        material: &mut Material,
        definition: &Definition,
        uses: [Option<TextureUse>; MAP_COUNT],
    ) -> Parsed<()> {
        let [diffuse, dissolve, emissive, normal, bump, roughness, metallic] = uses;
        material.base_color_texture = diffuse;
        if diffuse.is_some() {
            // Exporters leave Kd at black or at a default grey when a texture takes its place.
            material.base_color[..3].fill(1.0);
        }
        if let Some(dissolve) = dissolve {
            let mut used = diffuse.unwrap_or(dissolve);
            used.texture = self.add_opacity(diffuse.map(|used| used.texture), dissolve.texture)?;
            material.base_color_texture = Some(used);
            if material.alpha_mode == AlphaMode::Opaque {
                material.alpha_mode = alpha_mode(self.textures.get(used.texture));
            }
        }
        if emissive.is_some() {
            material.emissive_texture = emissive;
            material.emissive =
                definition.emissive.filter(|&ke| ke != [0.0; 3]).unwrap_or([1.0; 3]);
        }
        // `bump` should be a height map, but most exporters put their normal map there.
        let bump = bump.filter(|used| is_normal_map(self.textures.get(used.texture)));
        material.normal_texture = normal.or(bump);
        let map = if normal.is_some() { &definition.normal_map } else { &definition.bump_map };
        material.normal_scale = map.as_ref().map_or(1.0, |map| map.bump_scale);
        self.set_finish(material, [roughness, metallic])
    }

    /// Each map takes its factor's place. Roughness is read in green and metalness in blue, which
    /// suits grey pictures and those that are packed as in glTF alike.
    fn set_finish(&mut self, material: &mut Material, uses: [Option<TextureUse>; 2]) -> Parsed<()> {
        let Some(mut used) = uses[0].or(uses[1]) else { return Ok(()) };
        material.roughness = uses[0].map_or(material.roughness, |_| 1.0);
        material.metallic = uses[1].map_or(material.metallic, |_| 1.0);
        let sources = uses.map(|used| used.map(|used| used.texture));
        if let Some(&made) = self.finishes.get(&sources) {
            used.texture = made;
        } else if sources[0] != sources[1] {
            [used.texture] =
                self.textures.combine(sources, Encoding::Linear, |[rough, metal]| {
                    [[0, rough[1], metal[2], 255]]
                })?;
            self.finishes.insert(sources, used.texture);
        }
        material.metallic_roughness_texture = Some(used);
        Ok(())
    }

    fn add_opacity(&mut self, color: Option<u32>, opacity: u32) -> Parsed<u32> {
        let sources = [color, Some(opacity)];
        if color == Some(opacity) {
            return Ok(opacity);
        }
        if let Some(&made) = self.with_opacity.get(&sources) {
            return Ok(made);
        }
        let lane = opacity_lane(self.textures.get(opacity));
        let [made] =
            self.textures.combine(sources, Encoding::Srgb, |[[r, g, b, _], opacity]| {
                [[r, g, b, opacity[lane]]]
            })?;
        self.with_opacity.insert(sources, made);
        Ok(made)
    }
}

/// Opacity is the alpha of its picture if that has any, and else its grey. A few stray texels of alpha
/// do not count against a picture that is plainly a grey mask.
fn opacity_lane(texels: Texels) -> usize {
    let below_full = |lane: usize| texels.sample().filter(|texel| texel[lane] < 255).count();
    let is_grey = texels.sample().all(|[red, green, blue, _]| red == green && green == blue);
    let strays = if is_grey { below_full(1) / 100 } else { 0 };
    if below_full(3) > strays { 3 } else { 1 }
}

/// Leaves and fences are cut out, so that ids and depth see through them too.
fn alpha_mode(texels: Texels) -> AlphaMode {
    let partial = texels.sample().filter(|texel| (16..240).contains(&texel[3])).count();
    if 4 * partial > texels.sample().len() {
        AlphaMode::Blend
    } else {
        AlphaMode::Mask { cutoff: 0.5 }
    }
}

/// Normals point out of the surface on average, which is light blue. Heights are grey.
fn is_normal_map(texels: Texels) -> bool {
    let [red, green, blue, _] = texels.mean();
    blue > red.max(green).saturating_add(32)
}
