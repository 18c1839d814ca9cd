//! The pictures of a scene: decoded in parallel, combined where a format needs it, and pruned.

mod decode;

use std::collections::HashMap;
use std::hash::Hash;

use rastrum_core::{Material, Scene, Size, Texture, TextureUse};
use rayon::prelude::*;

use crate::context::{Context, Source};
use crate::text::quoted;
use crate::{Parsed, limits};
pub use decode::size_of_file;

/// Textures, some of them known by the `Key` that their file has for them.
pub struct Textures<Key> {
    list: Vec<Texture>,
    indices: HashMap<Key, u32>,
    texel_count: u64,
}

impl<Key: Eq + Hash + Sync> Textures<Key> {
    /// A picture that cannot be decoded is a warning. `name` is for those that are not files.
    pub fn decode(
        sources: Vec<(Key, Source)>,
        name: impl Fn(&Key) -> String,
        context: &mut Context,
    ) -> Parsed<Self> {
        limits::DECODED_BYTES.check(sources.iter().map(|(_, source)| source.byte_count()).sum())?;
        let files: Vec<_> = sources.par_iter().map(|(_, source)| source.bytes()).collect();
        let texel_count = files.iter().flatten().flat_map(|bytes| decode::texel_count(bytes)).sum();
        limits::TEXELS.check(texel_count)?;
        context.progress.begin("decoding textures", files.len());
        let decoded = files.into_par_iter().map(|bytes| decode::decode(&bytes?));
        let decoded: Vec<_> = decoded.inspect(|_| context.progress.tick()).collect();
        let mut textures = Self { list: Vec::new(), indices: HashMap::new(), texel_count };
        for ((key, source), outcome) in sources.into_iter().zip(decoded) {
            match (outcome, source) {
                (Ok(texture), _) => {
                    _ = textures.indices.insert(key, push(&mut textures.list, texture))
                }
                (Err(fault), Source::File(path)) => {
                    let name = quoted(path.as_os_str().as_encoded_bytes());
                    context.warn(format!("texture {name} is left out: {fault}"));
                }
                (Err(fault), Source::Bytes(_)) => {
                    context.warn(format!("{} is left out: {fault}", name(&key)))
                }
            }
        }
        Ok(textures)
    }

    pub fn index_of(&self, key: &Key) -> Option<u32> {
        self.indices.get(key).copied()
    }

    pub fn get(&self, index: u32) -> Texels<'_> {
        Texels(&self.list[index as usize])
    }

    /// Makes `N` textures, as large as the larger source, from the texels that two sources have at
    /// each place. A source that is `None` is white.
    pub fn combine<const N: usize>(
        &mut self,
        sources: [Option<u32>; 2],
        mix: impl Fn([[u8; 4]; 2]) -> [[u8; 4]; N] + Sync,
    ) -> Parsed<[u32; N]> {
        let sources = sources.map(|index| index.map(|index| &self.list[index as usize]));
        let sizes = sources.iter().flatten().map(|texture| texture.size);
        let size = sizes.max_by_key(|size| size.pixel_count()).unwrap_or(Size::new(1, 1));
        self.texel_count += (N * size.pixel_count()) as u64;
        limits::TEXELS.check(self.texel_count)?;
        let at = |place| {
            mix(sources
                .map(|source| source.map_or([255; 4], |texture| nearest(texture, size, place))))
        };
        let mixed: Vec<_> = (0..size.pixel_count()).into_par_iter().map(at).collect();
        Ok(std::array::from_fn(|part| {
            push(
                &mut self.list,
                Texture::new(size, mixed.iter().map(|texels| texels[part]).collect()),
            )
        }))
    }
}

fn push(list: &mut Vec<Texture>, texture: Texture) -> u32 {
    list.push(texture);
    list.len() as u32 - 1
}

/// The texel of `texture` under the centre of texel `place` of a picture of `size`.
fn nearest(texture: &Texture, size: Size, place: usize) -> [u8; 4] {
    if texture.size == size {
        return texture.texels[place];
    }
    let scale = |at: usize, from: u32, to: u32| (2 * at + 1) * to as usize / (2 * from as usize);
    let x = scale(place % size.width as usize, size.width, texture.size.width);
    let y = scale(place / size.width as usize, size.height, texture.size.height);
    texture.texels[y * texture.size.width as usize + x]
}

/// Questions about a texture's content.
pub struct Texels<'a>(&'a Texture);

impl Texels<'_> {
    /// An even sample, so that a question costs the same for any size. The step is odd, so that it
    /// does not stay in one column.
    pub fn sample(&self) -> impl ExactSizeIterator<Item = [u8; 4]> {
        self.0.texels.iter().copied().step_by((self.0.texels.len() >> 14) | 1)
    }

    pub fn mean(&self) -> [u8; 4] {
        let sum = |lane: usize| self.sample().map(|texel| usize::from(texel[lane])).sum::<usize>();
        std::array::from_fn(|lane| (sum(lane) / self.sample().len()) as u8)
    }
}

/// Gives `scene` those of `textures` that its materials use.
pub fn keep_used<Key>(textures: Textures<Key>, scene: &mut Scene) {
    let mut unused: Vec<_> = textures.list.into_iter().map(Some).collect();
    let mut new_indices = vec![0; unused.len()];
    for used in scene.materials.iter_mut().flat_map(uses_mut) {
        if let Some(texture) = unused[used.texture as usize].take() {
            new_indices[used.texture as usize] = push(&mut scene.textures, texture);
        }
        used.texture = new_indices[used.texture as usize];
    }
}

pub fn uses_mut(material: &mut Material) -> impl Iterator<Item = &mut TextureUse> {
    [
        &mut material.base_color_texture,
        &mut material.metallic_roughness_texture,
        &mut material.normal_texture,
        &mut material.occlusion_texture,
        &mut material.emissive_texture,
    ]
    .into_iter()
    .flatten()
}
