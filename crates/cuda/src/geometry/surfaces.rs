//! The scene's elements in their own order, with the attributes of their vertices.
//!
//! Rasterization has its own copy, cut into clusters and with positions alone.

use std::collections::HashMap;
use std::ops::{BitOr, Range};
use std::sync::Arc;

use bytemuck::Zeroable;
use glam::{Mat3, Vec2, Vec3};
use rastrum_core::shading::DrawFrame;
use rastrum_core::{AlphaMode, DrawList, Error, Primitive, Result, Scene, Topology};
use rastrum_gpu::{Buffer, Heap, Role};
use rastrum_kernels::layouts::*;
use rastrum_kernels::{Float4, Span};
use rayon::prelude::*;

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

/// For each primitive that is read, its share of the vertex rows and the rows of one vertex.
type PrimitiveRows = HashMap<usize, (Range<usize>, usize)>;

/// The like-named fields of `Surfaces`.
pub struct Geometry {
    pub reach: Reach,
    chunk_shift: u32,
    chunk_draws: Buffer<u32>,
    last_ids: Buffer<u32>,
    draws: Buffer<SurfaceDraw>,
    corners: Buffer<CornerRows>,
    vertex_rows: Buffer<Float4>,
    instances: Buffer<SurfaceInstance>,
    primitive_rows: PrimitiveRows,
}

impl Geometry {
    /// `list` must not be empty.
    pub fn new(heap: &Arc<Heap>, scene: &Scene, list: &DrawList, reach: Reach) -> Result<Self> {
        let chunks = MIN_CHUNKS.max(CHUNKS_PER_DRAW * list.draws.len()) as u32;
        let chunk_shift = (list.id_count / chunks + 1).next_power_of_two().ilog2();
        let last_ids = list.draws.iter().map(|draw| draw.first_id + (draw.element_count - 1));
        let instances: Vec<_> = (scene.instances.par_iter())
            .map(|instance| surface_instance(DrawFrame::new(&instance.world_from_model)))
            .collect();
        let tables = Tables::new(scene, list, reach)?;
        Ok(Self {
            reach,
            chunk_shift,
            chunk_draws: Buffer::with_role(heap, Role::Geometry)
                .holding(&chunk_draws(list, chunk_shift))?,
            last_ids: Buffer::with_role(heap, Role::Geometry).holding(&Vec::from_iter(last_ids))?,
            draws: Buffer::with_role(heap, Role::Geometry).holding(&tables.draws)?,
            corners: Buffer::with_role(heap, Role::Geometry).holding(&tables.corners)?,
            vertex_rows: Buffer::with_role(heap, Role::Geometry).holding(&tables.vertex_rows)?,
            instances: Buffer::with_role(heap, Role::Geometry).holding(&instances)?,
            primitive_rows: tables.primitive_rows,
        })
    }

    /// The rows of a primitive's vertices if it is read, and how many each vertex has.
    pub fn rows_of(&self, primitive: usize) -> Option<(Span<Float4>, usize)> {
        let (rows, stride) = self.primitive_rows.get(&primitive)?;
        Some((self.vertex_rows.slice(rows.start, rows.len()), *stride))
    }

    /// These tables, and zero for the rest.
    pub fn surfaces(&self) -> Surfaces {
        Surfaces {
            chunk_shift: self.chunk_shift,
            chunk_draws: self.chunk_draws.span(),
            last_ids: self.last_ids.span(),
            draws: self.draws.span(),
            corners: self.corners.span(),
            vertex_rows: self.vertex_rows.span(),
            instances: self.instances.span(),
            ..Zeroable::zeroed()
        }
    }
}

#[derive(Default)]
struct Tables {
    draws: Vec<SurfaceDraw>,
    corners: Vec<CornerRows>,
    vertex_rows: Vec<Float4>,
    primitive_rows: PrimitiveRows,
}

impl Tables {
    fn new(scene: &Scene, list: &DrawList, reach: Reach) -> Result<Self> {
        let mut tables = Self::default();
        let mut first_elements = vec![None; scene.primitives.len()];
        for draw in &list.draws {
            let primitive = &scene.primitives[draw.primitive as usize];
            let layout = VertexLayout::of(primitive);
            let alpha_mode = scene.materials[draw.material as usize].alpha_mode;
            let first_element = &mut first_elements[draw.primitive as usize];
            let is_read = reach == Reach::All || matches!(alpha_mode, AlphaMode::Mask { .. });
            if is_read && first_element.is_none() {
                *first_element = Some(tables.corners.len() as u32);
                let rows = (tables.append(primitive, layout)?, layout.rows.into());
                tables.primitive_rows.insert(draw.primitive as usize, rows);
            }
            tables.draws.push(SurfaceDraw {
                element_offset: first_element.unwrap_or(0).wrapping_sub(draw.first_id),
                material: draw.material,
                instance: draw.instance,
                flags: flags([
                    (SURFACE_MIRRORED, draw.mirrored),
                    (SURFACE_TRIANGLES, draw.topology == Topology::Triangles),
                    (SURFACE_NORMALS, !primitive.normals.is_empty()),
                    (SURFACE_SECOND_ROW, layout.normal != 0),
                ]),
                tangent_row: layout.tangent,
                color_row: layout.color,
                second_uv_row: layout.second_uv,
            });
        }
        Ok(tables)
    }

    /// Returns the rows that the vertices take.
    fn append(&mut self, primitive: &Primitive, layout: VertexLayout) -> Result<Range<usize>> {
        let (first_row, stride) = (self.vertex_rows.len(), usize::from(layout.rows));
        let end = first_row + primitive.positions.len() * stride;
        Error::check_limit(
            "the size in bytes of the vertices to shade",
            end as u64 * 16,
            16 << 32,
        )?;
        self.vertex_rows.resize(end, Float4([0.0; 4]));
        let vertices = self.vertex_rows[first_row..].par_chunks_exact_mut(stride).enumerate();
        vertices.with_min_len(4096).for_each(|(index, rows)| layout.write(primitive, index, rows));

        let elements = primitive.indices.par_chunks_exact(primitive.topology.corners());
        self.corners.par_extend(elements.with_min_len(4096).map(|indices| {
            let vertex = |corner: usize| indices[corner.min(indices.len() - 1)] as usize;
            CornerRows {
                rows: [0, 1, 2].map(|corner| (first_row + vertex(corner) * stride) as u32),
            }
        }));
        Ok(first_row..end)
    }
}

fn chunk_draws(list: &DrawList, shift: u32) -> Vec<u32> {
    let last_id = u64::from(list.id_count);
    (0..=(last_id >> shift) + 1)
        .map(|chunk| list.index_of((chunk << shift).clamp(1, last_id) as u32) as u32)
        .collect()
}

fn surface_instance(frame: DrawFrame) -> SurfaceInstance {
    SurfaceInstance {
        normal_matrix: rows(frame.normal_matrix),
        tangent_matrix: rows(frame.tangent_matrix),
    }
}

pub fn rows(matrix: Mat3) -> [Float4; 3] {
    [0, 1, 2].map(|row| Float4(matrix.row(row).extend(0.0).into()))
}

/// Which row of a vertex holds each attribute, or 0.
#[derive(Clone, Copy)]
struct VertexLayout {
    /// With `v`.
    normal: u8,
    tangent: u8,
    color: u8,
    second_uv: u8,
    rows: u8,
}

impl VertexLayout {
    fn of(Primitive { normals, tangents, uvs, colors, .. }: &Primitive) -> Self {
        let mut rows = 1;
        let [normal, tangent, color, second_uv] =
            [normals.len() + uvs[0].len(), tangents.len(), colors.len(), uvs[1].len()].map(
                |count| {
                    rows += u8::from(count > 0);
                    if count > 0 { rows - 1 } else { 0 }
                },
            );
        Self { normal, tangent, color, second_uv, rows }
    }

    fn write(self, primitive: &Primitive, index: usize, rows: &mut [Float4]) {
        let [uv, second_uv] =
            primitive.uvs.each_ref().map(|set| set.get(index).copied().unwrap_or(Vec2::ZERO));
        let normal = primitive.normals.get(index).unwrap_or(&Vec3::ZERO);
        // What is absent goes to row 0, which is written last.
        for (row, value) in [
            (self.normal, normal.extend(uv.y).into()),
            (self.tangent, primitive.tangents.get(index).copied().unwrap_or_default()),
            (self.color, primitive.colors.get(index).copied().unwrap_or_default()),
            (self.second_uv, [second_uv.x, second_uv.y, 0.0, 0.0]),
            (0, primitive.positions[index].extend(uv.x).into()),
        ] {
            rows[usize::from(row)] = Float4(value);
        }
    }
}

/// The union of the bits that are paired with true.
pub fn flags<T: BitOr<Output = T> + Default, const N: usize>(bits: [(T, bool); N]) -> T {
    bits.into_iter().filter(|(_, set)| *set).fold(T::default(), |union, (bit, _)| union | bit)
}
