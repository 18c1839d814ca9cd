//! The tables that lead from an id to its draw, its element and that element's vertices.

use std::ops::BitOr;

use bytemuck::Zeroable;
use rastrum_core::shading::DrawFrame;
use rastrum_core::{Draw, DrawList, IdSpan, MeshArray, Result, Scene, Topology};
use rastrum_gpu::{Buffer, Role};
use rastrum_kernels::Float4;
use rastrum_kernels::layouts::*;
use rayon::prelude::*;

use super::meshes::DeviceMeshes;
use super::vertex_rows::{VertexLayout, VertexRows};

/// The chunks of ids for each draw, and the fewest in all. More make a search rarer.
const CHUNKS_PER_DRAW: usize = 8;
const MIN_CHUNKS: usize = 4096;

/// Which primitives a frame reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// Those with an alpha mask.
    Masked,
    All,
}

/// The like-named fields of `Surfaces`.
pub(crate) struct Geometry {
    pub reach: Reach,
    chunk_shift: u32,
    chunk_draws: Buffer<u32>,
    last_ids: Buffer<u32>,
    draws: Buffer<SurfaceDraw>,
    instances: Buffer<SurfaceInstance>,
    pub(super) vertices: VertexRows,
}

impl Geometry {
    /// `list` must not be empty.
    pub fn new(meshes: &DeviceMeshes, list: &DrawList, reach: Reach) -> Result<Self> {
        let DeviceMeshes { heap, scene, .. } = meshes;
        let chunks = MIN_CHUNKS.max(CHUNKS_PER_DRAW * list.draws.len() / list.spans.len()) as u32;
        let chunk_shift = (list.id_count / chunks + 1).next_power_of_two().ilog2();
        let last_ids = list.draws.iter().map(|draw| draw.first_id + (draw.element_count - 1));
        let instances: Vec<_> = (scene.instances.par_iter())
            .map(|instance| surface_instance(DrawFrame::new(&instance.world_from_model)))
            .collect();
        let is_masked = |draw: &Draw| {
            // Shadow maps mask what is translucent.
            let material = &scene.materials[draw.material as usize];
            material.is_masked(None) || material.is_translucent()
        };
        let read = list.primitives(|draw| reach == Reach::All || is_masked(draw));
        let vertices = VertexRows::new(meshes, read)?;
        let draws: Vec<_> =
            list.draws.iter().map(|draw| surface_draw(scene, draw, &vertices)).collect();
        Ok(Self {
            reach,
            chunk_shift,
            chunk_draws: Buffer::with_role(heap, Role::Geometry)
                .holding(&chunk_draws(list, chunk_shift))?,
            last_ids: Buffer::with_role(heap, Role::Geometry).holding(&Vec::from_iter(last_ids))?,
            draws: Buffer::with_role(heap, Role::Geometry).holding(&draws)?,
            instances: Buffer::with_role(heap, Role::Geometry).holding(&instances)?,
            vertices,
        })
    }

    /// These tables, and zero for the rest.
    pub fn surfaces(&self) -> Surfaces {
        Surfaces {
            chunk_shift: self.chunk_shift,
            chunk_draws: self.chunk_draws.span(),
            last_ids: self.last_ids.span(),
            draws: self.draws.span(),
            corners: self.vertices.corners.span(),
            vertex_rows: self.vertices.rows.span(),
            instances: self.instances.span(),
            ..Zeroable::zeroed()
        }
    }
}

fn surface_draw(scene: &Scene, draw: &Draw, vertices: &VertexRows) -> SurfaceDraw {
    let primitive = &scene.primitives[draw.primitive as usize];
    let layout = VertexLayout::of(primitive);
    let first_element = vertices.first_element(draw.primitive as usize).unwrap_or(0);
    SurfaceDraw {
        element_offset: first_element.wrapping_sub(draw.first_id),
        material: draw.material,
        instance: draw.instance,
        flags: flags([
            (SURFACE_MIRRORED, draw.mirrored),
            (SURFACE_TRIANGLES, draw.topology == Topology::Triangles),
            (SURFACE_NORMALS, primitive.len_of(MeshArray::Normals) > 0),
            (SURFACE_SECOND_ROW, layout.normal != 0),
        ]),
        tangent_row: layout.tangent,
        color_row: layout.color,
        second_uv_row: layout.second_uv,
    }
}

/// A table for each span, all of one length.
fn chunk_draws(list: &DrawList, shift: u32) -> Vec<u32> {
    let table = |(span, index): (&IdSpan, u32)| {
        let (chunks, last_id) = (u64::from(list.id_count) >> shift, span.id_count.into());
        let id = move |chunk: u64| (chunk << shift).clamp(1, last_id) as u32;
        (0..=chunks + 1).map(move |chunk| list.index_in(index, id(chunk)) as u32)
    };
    list.spans.iter().zip(0..).flat_map(table).collect()
}

fn surface_instance(frame: DrawFrame) -> SurfaceInstance {
    let [normal_matrix, mut tangent_matrix] =
        [frame.normal_matrix, frame.tangent_matrix].map(Float4::rows);
    tangent_matrix[0].0[3] = frame.scale;
    SurfaceInstance { normal_matrix, tangent_matrix }
}

/// The union of the bits that are paired with true.
pub fn flags<T: BitOr<Output = T> + Default, const N: usize>(bits: [(T, bool); N]) -> T {
    bits.into_iter().filter(|(_, set)| *set).fold(T::default(), |union, (bit, _)| union | bit)
}
