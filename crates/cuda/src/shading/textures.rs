//! One scene's textures on the device. Each form of each is uploaded when a frame first reads it.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use rastrum_core::shading::{Encoding, MAX_ANISOTROPY};
use rastrum_core::{Result, Scene, TextureUse};
use rastrum_gpu::{ArrayShape, Block, Heap, Role, Shape, UnitSampler};
use rastrum_kernels::Span;

use super::mipmaps::MipChain;

pub struct Textures {
    heap: Arc<Heap>,
    /// For the software sampler.
    buffers: HashMap<(u32, Encoding), MipChain>,
    /// For the texture units.
    arrays: HashMap<(u32, Encoding), Array>,
}

impl Textures {
    pub fn new(heap: &Arc<Heap>) -> Self {
        let (buffers, arrays) = Default::default();
        Self { heap: heap.clone(), buffers, arrays }
    }

    pub fn drop_arrays(&mut self) {
        self.arrays.clear();
    }

    /// Drops every form of a texture that has changed.
    pub fn forget(&mut self, texture: u32) {
        self.buffers.retain(|&(held, _), _| held != texture);
        self.arrays.retain(|&(held, _), _| held != texture);
    }

    /// A texture as `MaterialTexture::texels`.
    pub fn texels(&mut self, scene: &Scene, texture: u32, encoding: Encoding) -> Result<Span<u32>> {
        let buffer = match self.buffers.entry((texture, encoding)) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let texture = &scene.textures[texture as usize];
                entry.insert(MipChain::new(&self.heap, Role::Texels, texture, encoding)?)
            }
        };
        Ok(buffer.span())
    }

    /// A texture as `MaterialTexture::units`.
    pub fn units(
        &mut self,
        scene: &Scene,
        used: &TextureUse,
        encoding: Encoding,
    ) -> Result<[u64; 2]> {
        let key = (used.texture, encoding);
        let array = match self.arrays.entry(key) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let texture = &scene.textures[used.texture as usize];
                let array = Array::new(
                    &self.heap,
                    ArrayShape { size: texture.size, has_floats: !texture.floats.is_empty() },
                )?;
                // The memory of a chain that is dropped here serves the next one, in stream order.
                match self.buffers.get(&key) {
                    Some(chain) => array.fill(chain),
                    None => {
                        array.fill(&MipChain::new(&self.heap, Role::Transit, texture, encoding)?)
                    }
                }?;
                entry.insert(array)
            }
        };
        let sampler = used.sampler;
        let encoding = if array.shape.has_floats { Encoding::Linear } else { encoding };
        let (wrap, mipmap) = (sampler.wrap, sampler.mipmap);
        let max_anisotropy = if sampler.is_anisotropic() { MAX_ANISOTROPY } else { 1 };
        let mut unit =
            |filter| array.unit(UnitSampler { encoding, wrap, filter, mipmap, max_anisotropy });
        Ok([unit(sampler.minify)?, unit(sampler.magnify)?])
    }
}

/// A mipmapped array and the texture objects that read it.
struct Array {
    heap: Arc<Heap>,
    block: Arc<Block>,
    shape: ArrayShape,
    units: HashMap<UnitSampler, u64>,
}

impl Array {
    fn new(heap: &Arc<Heap>, shape: ArrayShape) -> Result<Self> {
        let block = heap.take(Shape::Array(shape), Role::Array)?;
        Ok(Self { heap: heap.clone(), block, shape, units: HashMap::new() })
    }

    fn fill(&self, chain: &MipChain) -> Result<()> {
        self.heap.device.fill_array(self.block.address(), self.shape, chain.levels().address())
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
