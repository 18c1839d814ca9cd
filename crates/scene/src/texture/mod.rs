//! The pictures of a scene: decoded in parallel, combined where a format needs it, and pruned.

mod decode;
pub mod float;
mod ktx2;

use std::collections::HashMap;
use std::hash::{BuildHasher, Hash};

use rastrum_core::shading::Encoding;
use rastrum_core::{Material, Scene, Size, Texture, TextureUse};
use rayon::prelude::*;

use crate::context::{self, Context, Source};
use crate::text::quoted;
use crate::{Parsed, limits, srgb};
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
        let (keys, sources): (Vec<_>, _) = sources.into_iter().unzip();
        let (sources, places) = context::distinct(sources);
        limits::check_decoded("the picture files", sources.iter().map(Source::byte_count).sum())?;
        let files: Vec<_> = sources.par_iter().map(Source::bytes).collect();
        let costs: Vec<_> = files.iter().flatten().flat_map(|bytes| decode::cost(bytes)).collect();
        let texel_count = costs.iter().map(|cost| cost.texels).sum();
        limits::TEXELS.check(texel_count)?;
        let scratch_bytes = costs.iter().map(|cost| cost.scratch_bytes).max().unwrap_or(0);
        limits::check_memory("the textures", 4 * texel_count + scratch_bytes)?;
        context.progress.begin("decoding textures", files.len());
        let decoded = files.into_par_iter().map(|bytes| decode::decode(&bytes?));
        let decoded: Vec<_> = decoded.inspect(|_| context.progress.tick()).collect();
        let mut textures = Self { list: Vec::new(), indices: HashMap::new(), texel_count };
        let store = |outcome: Parsed<_>| outcome.map(|texture| push(&mut textures.list, texture));
        let stored: Vec<_> = decoded.into_iter().map(store).collect();
        for (key, place) in keys.into_iter().zip(places) {
            match (&stored[place], &sources[place]) {
                (Ok(index), _) => _ = textures.indices.insert(key, *index),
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
    /// each place. A source that is `None` is white, and one of floats gives bytes in `encoding`.
    pub fn combine<const N: usize>(
        &mut self,
        sources: [Option<u32>; 2],
        encoding: Encoding,
        mix: impl Fn([[u8; 4]; 2]) -> [[u8; 4]; N] + Sync,
    ) -> Parsed<[u32; N]> {
        let sources = sources.map(|index| index.map(|index| &self.list[index as usize]));
        let sizes = sources.iter().flatten().map(|texture| texture.size);
        let size = sizes.max_by_key(|size| size.pixel_count()).unwrap_or(Size::new(1, 1));
        self.texel_count += (N * size.pixel_count()) as u64;
        limits::TEXELS.check(self.texel_count)?;
        limits::check_memory("a combined texture", (2 * 4 * N * size.pixel_count()) as u64)?;
        let at = |place| {
            mix(sources.map(|source| {
                source.map_or([255; 4], |texture| {
                    bytes_at(texture, nearest(texture, size, place), encoding)
                })
            }))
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

fn bytes_at(texture: &Texture, index: usize, encoding: Encoding) -> [u8; 4] {
    let mut bytes = texture.texels[index];
    if let (Some(floats), Encoding::Linear) = (texture.floats.get(index), encoding) {
        bytes[..3].copy_from_slice(&floats.map(srgb::byte));
    }
    bytes
}

/// The index of the texel of `texture` under the centre of texel `place` of a picture of `size`.
fn nearest(texture: &Texture, size: Size, place: usize) -> usize {
    if texture.size == size {
        return place;
    }
    let scale = |at: usize, from: u32, to: u32| (2 * at + 1) * to as usize / (2 * from as usize);
    let x = scale(place % size.width as usize, size.width, texture.size.width);
    let y = scale(place / size.width as usize, size.height, texture.size.height);
    y * texture.size.width as usize + x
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

/// The textures of several models, which are stored once if they are alike.
#[derive(Default)]
pub struct Shared {
    by_hash: HashMap<u64, u32>,
    texel_count: u64,
}

impl Shared {
    /// Returns its index in `list`.
    pub fn add(&mut self, texture: Texture, list: &mut Vec<Texture>) -> Parsed<u32> {
        let content = (texture.size.width, texture.texels.as_flattened());
        let hash = self.by_hash.hasher().hash_one(content);
        if let Some(&known) = self.by_hash.get(&hash).filter(|&&at| list[at as usize] == texture) {
            return Ok(known);
        }
        self.texel_count += (texture.texels.len() + 3 * texture.floats.len()) as u64;
        limits::TEXELS.check(self.texel_count)?;
        self.by_hash.insert(hash, list.len() as u32);
        Ok(push(list, texture))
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
    material.textures_mut().into_iter().flatten()
}
