//! Sieves meshes for doubled faces where they already are.

use rastrum_core::sieve::{Suspects, table_bytes};
use rastrum_core::{MeshArray, Result};
use rastrum_gpu::{Buffer, Launch};
use rastrum_kernels::SIEVE;
use rastrum_kernels::layouts::*;

use super::meshes::DeviceMeshes;

/// The suspects among the primitives `group`, which are of triangles.
pub(crate) fn suspects(meshes: &DeviceMeshes, group: &[usize]) -> Result<Suspects> {
    let count = |primitive, array| meshes.range(primitive, array).len();
    let (mut leans, mut marks) = (Buffer::empty(&meshes.heap), Buffer::empty(&meshes.heap));
    leans.resize(table_bytes(group.iter().map(|&it| count(it, MeshArray::Positions)).sum()) / 4)?;
    let mut starts = vec![0];
    for (part, &primitive) in group.iter().enumerate() {
        starts.push(starts[part] + (count(primitive, MeshArray::Indices) / 3).div_ceil(32));
    }
    marks.resize(starts[group.len()])?;

    let launch = |step, part: usize| {
        let positions = meshes.share(group[part], MeshArray::Positions)?;
        let mesh = Meshes { positions, indices: meshes.share(group[part], MeshArray::Indices)? };
        let suspects = marks.slice(starts[part], starts[part + 1] - starts[part]);
        let threads = if step == SIEVE_CLEAR { leans.len() } else { 32 * suspects.count() };
        let params = SieveParams { mesh, leans: leans.span(), suspects, step, padding: 0 };
        Ok(Launch::new(SIEVE, threads.div_ceil(ARRAY_THREADS as usize).max(1) as u32, &params))
    };
    let steps = [(SIEVE_CLEAR, 1), (SIEVE_LEAN, usize::MAX), (SIEVE_MARK, usize::MAX)];
    let launches = steps
        .into_iter()
        .flat_map(|(step, parts)| (0..group.len().min(parts)).map(move |part| launch(step, part)));
    meshes.heap.device.queue(&launches.collect::<Result<Vec<_>>>()?)?;

    let (mut words, mut found) = (vec![0u32; marks.len()], Vec::new());
    marks.read(0, &mut words)?;
    for (part, ends) in (0..).zip(starts.windows(2)) {
        for (index, &word) in (0..).zip(&words[ends[0]..ends[1]]).filter(|(_, word)| **word != 0) {
            let bits = (0..32).filter(|bit| word >> bit & 1 == 1);
            found.extend(bits.map(|bit| (part, 32 * index + bit)));
        }
    }
    Ok(found)
}
