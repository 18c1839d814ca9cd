//! One scene's textures on the device. Each form of each is uploaded when a frame first reads it.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use rastrum_core::shading::{Encoding, MAX_ANISOTROPY, MipChains};
use rastrum_core::{Result, Scene, Settings, Texture, TextureUse};
use rastrum_gpu::{Block, Buffer, Heap, Role, Shape, UnitSampler};
use rastrum_kernels::Span;
use rastrum_kernels::layouts::MIP_TABLE_WORDS;

pub struct Textures {
    heap: Arc<Heap>,
    mips: MipChains,
    /// For the software sampler.
    buffers: HashMap<(u32, Encoding), Buffer<u32>>,
    /// For the texture units.
    arrays: HashMap<(u32, Encoding), Array>,
}

impl Textures {
    pub fn new(heap: &Arc<Heap>) -> Self {
        let (mips, buffers, arrays) = Default::default();
        Self { heap: heap.clone(), mips, buffers, arrays }
    }

    /// Builds the mip levels that a frame with `settings` reads.
    pub fn prepare(&mut self, scene: &Scene, settings: &Settings) {
        self.mips.prepare(scene, settings);
    }

    pub fn drop_arrays(&mut self) {
        self.arrays.clear();
    }

    /// A prepared texture as `MaterialTexture::texels`.
    pub fn texels(&mut self, scene: &Scene, texture: u32, encoding: Encoding) -> Result<Span<u32>> {
        let buffer = match self.buffers.entry((texture, encoding)) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let levels = self.mips.levels(scene, texture, encoding);
                let buffer = Buffer::with_role(&self.heap, Role::Texels);
                entry.insert(buffer.holding(&end_to_end(&levels))?)
            }
        };
        Ok(buffer.span())
    }

    /// A prepared texture as `MaterialTexture::units`.
    pub fn units(
        &mut self,
        scene: &Scene,
        used: &TextureUse,
        encoding: Encoding,
    ) -> Result<[u64; 2]> {
        let array = match self.arrays.entry((used.texture, encoding)) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry
                .insert(Array::new(&self.heap, &self.mips.levels(scene, used.texture, encoding))?),
        };
        let sampler = used.sampler;
        let (wrap, mipmap) = (sampler.wrap, sampler.mipmap);
        let max_anisotropy = if sampler.is_anisotropic() { MAX_ANISOTROPY } else { 1 };
        let mut unit =
            |filter| array.unit(UnitSampler { encoding, wrap, filter, mipmap, max_anisotropy });
        Ok([unit(sampler.minify)?, unit(sampler.magnify)?])
    }
}

fn end_to_end(levels: &[&Texture]) -> Vec<u32> {
    let mut words = vec![0; MIP_TABLE_WORDS as usize];
    for (index, level) in levels.iter().enumerate() {
        words[index] = words.len() as u32;
        words.extend(level.texels.iter().copied().map(u32::from_le_bytes));
    }
    words
}

/// A mipmapped array and the texture objects that read it.
struct Array {
    heap: Arc<Heap>,
    block: Arc<Block>,
    units: HashMap<UnitSampler, u64>,
}

impl Array {
    fn new(heap: &Arc<Heap>, levels: &[&Texture]) -> Result<Self> {
        let block = heap.take(Shape::Array(levels[0].size), Role::Array)?;
        let array = Self { heap: heap.clone(), block, units: HashMap::new() };
        heap.device.fill_array(array.block.address(), levels).map(|()| array)
    }

    fn unit(&mut self, sampler: UnitSampler) -> Result<u64> {
        Ok(match self.units.entry(sampler) {
            Entry::Occupied(entry) => *entry.get(),
            Entry::Vacant(entry) => {
                *entry.insert(self.heap.device.create_texture(self.block.address(), sampler)?)
            }
        })
    }
}

impl Drop for Array {
    fn drop(&mut self) {
        self.units.values().for_each(|&unit| self.heap.device.destroy_texture(unit));
        self.heap.give_back(&self.block);
    }
}
