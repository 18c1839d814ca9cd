//! Normals that follow moved vertices.

use rastrum_core::{MeshArray, Result, Topology};
use rastrum_gpu::{Buffer, Launch};
use rastrum_kernels::NORMALS;
use rastrum_kernels::layouts::*;

use super::meshes::{DeviceMeshes, Vertices};

/// Queues the making of a primitive's `Primitive::smooth_normals`, into its `vertices`.
pub(super) fn recompute(meshes: &DeviceMeshes, primitive: usize, vertices: Vertices) -> Result<()> {
    let Vertices { positions, normals, .. } = vertices;
    let mut indices = meshes.share(primitive, MeshArray::Indices)?;
    if normals.count() == 0 || meshes.scene.primitives[primitive].topology != Topology::Triangles {
        indices = indices.slice(0, 0);
    }
    let mut sums = Buffer::empty(&meshes.heap);
    sums.resize(normals.count())?;
    let (mesh, threads) = (Meshes { positions, indices }, sums.len().max(indices.count() / 3));
    let launch = |step| {
        let params = NormalsParams { mesh, sums: sums.span(), normals, step, padding: 0 };
        Launch::new(NORMALS, (threads as u32).div_ceil(ARRAY_THREADS), &params)
    };
    meshes.heap.device.queue(&Vec::from_iter((0..NORMAL_STEPS).map(launch)))
}
