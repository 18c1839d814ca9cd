//! Normals from a mesh's own shape.

use std::sync::Arc;

use rastrum_core::{Result, Topology};
use rastrum_gpu::{Buffer, Heap, Launch};
use rastrum_kernels::layouts::*;
use rastrum_kernels::{NORMALS, Span};

/// Queues the making of one primitive's `Primitive::smooth_normals`, unless `normals` is empty.
pub(super) fn compute(
    heap: &Arc<Heap>,
    topology: Topology,
    mut mesh: Meshes,
    normals: Span<Position>,
) -> Result<()> {
    if normals.count() == 0 || topology != Topology::Triangles {
        mesh.indices = mesh.indices.slice(0, 0);
    }
    let mut sums = Buffer::empty(heap);
    sums.resize(normals.count())?;
    let blocks = (sums.len().max(mesh.indices.count() / 3) as u32).div_ceil(ARRAY_THREADS);
    let params = |step| NormalsParams { mesh, sums: sums.span(), normals, step, padding: 0 };
    let launches = (0..NORMAL_STEPS).map(|step| Launch::new(NORMALS, blocks, &params(step)));
    heap.device.queue(&Vec::from_iter(launches))
}
