//! Vertex and index buffers.

use std::borrow::Cow;
use std::ops::Range;

use rastrum_core::{MeshArray, Primitive, Result};
use wgpu::{Buffer, BufferUsages, VertexFormat};

use crate::gpu::Gpu;

/// The format of each of `MeshArray::ATTRIBUTES`. Each has a vertex buffer of its own, and the shader
/// location of its place here.
pub const ATTRIBUTES: [VertexFormat; 6] = {
    use VertexFormat::{Float32x2, Float32x3, Float32x4};
    [Float32x3, Float32x3, Float32x4, Float32x2, Float32x2, Float32x4]
};
pub const COLOR_ATTRIBUTE: usize = 5;

/// For each of `ATTRIBUTES`, whether a draw reads it from its mesh.
pub type AttributeSet = [bool; ATTRIBUTES.len()];

pub fn attribute_bytes(primitive: &Primitive) -> [&[u8]; ATTRIBUTES.len()] {
    MeshArray::ATTRIBUTES.map(|attribute| bytemuck::cast_slice(primitive.numbers_of(attribute)))
}

/// A primitive on the device. Each buffer is uploaded when a frame first reads it.
#[derive(Default)]
pub struct Mesh {
    indices: Option<Buffer>,
    attributes: [Option<Buffer>; ATTRIBUTES.len()],
    corner_count: u32,
}

impl Mesh {
    /// Uploads what is `wanted` and missing. Unless `indexed`, every corner gets its own vertex.
    pub fn prepare(
        &mut self,
        gpu: &Gpu,
        primitive: &Primitive,
        wanted: AttributeSet,
        indexed: bool,
    ) -> Result<()> {
        gpu.check_limit("indices of a mesh", primitive.indices.len() as u64, u32::MAX.into())?;
        self.corner_count = primitive.indices.len() as u32;
        if indexed && self.indices.is_none() {
            self.indices = Some(gpu.upload("indices", &primitive.indices, BufferUsages::INDEX)?);
        }
        for attribute in
            MeshArray::ATTRIBUTES.into_iter().filter(|&each| wanted[each.attribute_slot()])
        {
            if self.attributes[attribute.attribute_slot()].is_none() {
                let bytes = self.vertex_bytes(primitive, attribute);
                self.attributes[attribute.attribute_slot()] =
                    Some(gpu.upload("vertices", &bytes, BufferUsages::VERTEX)?);
            }
        }
        Ok(())
    }

    /// Overwrites the buffer of `attribute`, if it has been uploaded.
    pub fn rewrite(&self, gpu: &Gpu, primitive: &Primitive, attribute: MeshArray) {
        if let Some(buffer) = &self.attributes[attribute.attribute_slot()] {
            gpu.queue.write_buffer(buffer, 0, &self.vertex_bytes(primitive, attribute));
        }
    }

    fn vertex_bytes<'a>(&self, primitive: &'a Primitive, attribute: MeshArray) -> Cow<'a, [u8]> {
        let bytes = bytemuck::cast_slice(primitive.numbers_of(attribute));
        match self.indices {
            Some(_) => bytes.into(),
            None => per_corner(bytes, 4 * attribute.words(), &primitive.indices).into(),
        }
    }

    /// Draws `instances`. A slot that is not `wanted` gets its buffer from `constants`.
    pub fn draw(
        &self,
        pass: &mut wgpu::RenderPass,
        wanted: &[bool],
        constants: &[Buffer],
        instances: Range<u32>,
    ) {
        for (slot, &wanted) in wanted.iter().enumerate() {
            let own = self.attributes[slot].as_ref().filter(|_| wanted);
            pass.set_vertex_buffer(slot as u32, own.unwrap_or(&constants[slot]).slice(..));
        }
        match &self.indices {
            Some(indices) => {
                pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint32);
                pass.draw_indexed(0..self.corner_count, 0, instances);
            }
            None => pass.draw(0..self.corner_count, instances),
        }
    }

    pub fn bytes(&self) -> u64 {
        self.attributes.iter().chain([&self.indices]).flatten().map(Buffer::size).sum()
    }
}

/// What stands in for each missing attribute: white for the colour, and otherwise zero.
pub fn constant_attributes(gpu: &Gpu) -> Result<Vec<Buffer>> {
    let value = |slot| [if slot == COLOR_ATTRIBUTE { 1.0_f32 } else { 0.0 }; 4];
    (0..ATTRIBUTES.len())
        .map(|slot| gpu.upload("a constant attribute", &value(slot), BufferUsages::VERTEX))
        .collect()
}

fn per_corner(vertices: &[u8], stride: usize, indices: &[u32]) -> Vec<u8> {
    let mut corners = Vec::with_capacity(indices.len() * stride);
    for &index in indices {
        corners.extend_from_slice(&vertices[index as usize * stride..][..stride]);
    }
    corners
}
