//! Vertices and elements as shading reads them: all of a vertex together, in rows of 16 bytes.

use bytemuck::Zeroable;
use rastrum_core::{Error, MeshArray, Primitive, Result};
use rastrum_gpu::{Buffer, Launch, Role};
use rastrum_kernels::layouts::*;
use rastrum_kernels::{Float4, Span, VERTEX_ROWS};

use super::meshes::DeviceMeshes;

/// The rows of some primitives.
pub(super) struct VertexRows {
    pub rows: Buffer<Float4>,
    pub corners: Buffer<CornerRows>,
    /// In order.
    primitives: Vec<usize>,
    /// One for each of them.
    sources: Vec<RowSource>,
    device_sources: Buffer<RowSource>,
}

impl VertexRows {
    /// Queues their making. `primitives` must be in order, and each must have elements.
    pub fn new(meshes: &DeviceMeshes, primitives: Vec<usize>) -> Result<Self> {
        let (mut sources, mut vertex_count, mut element_count, mut row_count) = (vec![], 0, 0, 0);
        for &index in &primitives {
            let primitive = &meshes.scene.primitives[index];
            let rows = VertexLayout::of(primitive).rows;
            let first = |array| meshes.range(index, array).next().unwrap_or(NO_ATTRIBUTE);
            sources.push(RowSource {
                vertices_before: vertex_count,
                elements_before: element_count,
                first_row: row_count as u32,
                rows: rows.into(),
                corners: primitive.topology.corners() as u32,
                first_index: meshes.first_index(index),
                first_position: first(MeshArray::Positions),
                first_normal: first(MeshArray::Normals),
                first_tangent: first(MeshArray::Tangents),
                first_color: first(MeshArray::Colors),
                first_uv: [MeshArray::Uvs, MeshArray::SecondUvs].map(first),
            });
            vertex_count += primitive.vertex_count() as u32;
            element_count += primitive.element_count() as u32;
            row_count += primitive.vertex_count() * usize::from(rows);
        }
        let bytes = row_count as u64 * 16;
        Error::check_limit("the size in bytes of the vertices to shade", bytes, 16 << 32)?;
        let mut made = Self {
            rows: Buffer::with_role(&meshes.heap, Role::Geometry),
            corners: Buffer::with_role(&meshes.heap, Role::Geometry),
            device_sources: Buffer::with_role(&meshes.heap, Role::Geometry).holding(&sources)?,
            primitives,
            sources,
        };
        made.rows.resize(row_count)?;
        made.corners.resize(element_count as usize)?;
        let launch = made.launch(meshes, [0, vertex_count], made.corners.span())?;
        meshes.heap.device.queue(&[launch]).map(|()| made)
    }

    /// Where a primitive starts in `corners`, if it is among these.
    pub fn first_element(&self, primitive: usize) -> Option<u32> {
        Some(self.sources[self.primitives.binary_search(&primitive).ok()?].elements_before)
    }

    /// The launches that write the vertices that have moved again.
    pub fn refresh(&self, meshes: &DeviceMeshes) -> Result<Vec<Launch>> {
        let vertices = |primitive: &usize| {
            let first =
                self.sources[self.primitives.binary_search(primitive).ok()?].vertices_before;
            Some([first, first + meshes.range(*primitive, MeshArray::Positions).len() as u32])
        };
        let ranges: Vec<_> = meshes.changed().iter().filter_map(vertices).collect();
        let runs = ranges.chunk_by(|one, next| one[1] == next[0]);
        runs.map(|run| self.launch(meshes, [run[0][0], run[run.len() - 1][1]], Span::zeroed()))
            .collect()
    }

    fn launch(
        &self,
        meshes: &DeviceMeshes,
        vertices: [u32; 2],
        corners: Span<CornerRows>,
    ) -> Result<Launch> {
        let params = VertexRowsParams {
            sources: self.device_sources.span(),
            meshes: meshes.shapes()?,
            normals: meshes.whole(MeshArray::Normals)?,
            tangents: meshes.whole(MeshArray::Tangents)?,
            colors: meshes.whole(MeshArray::Colors)?,
            uvs: [meshes.whole(MeshArray::Uvs)?, meshes.whole(MeshArray::SecondUvs)?],
            vertex_rows: self.rows.span(),
            corners,
            vertices,
        };
        let threads = (vertices[1] - vertices[0]).max(corners.count() as u32);
        Ok(Launch::new(VERTEX_ROWS, threads.div_ceil(ARRAY_THREADS), &params))
    }
}

/// Which row of a vertex holds each attribute, or 0.
#[derive(Clone, Copy)]
pub(super) struct VertexLayout {
    /// With `v`.
    pub normal: u8,
    pub tangent: u8,
    pub color: u8,
    pub second_uv: u8,
    rows: u8,
}

impl VertexLayout {
    pub fn of(primitive: &Primitive) -> Self {
        use MeshArray::*;
        let mut rows = 1;
        let [normal, tangent, color, second_uv] =
            [&[Normals, Uvs][..], &[Tangents], &[Colors], &[SecondUvs]].map(|arrays| {
                let is_present = arrays.iter().any(|&array| primitive.len_of(array) > 0);
                rows += u8::from(is_present);
                if is_present { rows - 1 } else { 0 }
            });
        Self { normal, tangent, color, second_uv, rows }
    }
}
