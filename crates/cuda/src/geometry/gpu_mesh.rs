//! A mesh that is made from arrays in GPU memory, and stays there.
//!
//! It belongs to no renderer. Each one that draws it copies it into its own form of the scene.

use std::any::Any;
use std::sync::Arc;

use bytemuck::Zeroable;
use glam::{DMat3, DVec3};
use rastrum_core::{MeshArray, ResidentMesh, Result, Topology};
use rastrum_gpu::{Buffer, CurrentContext, Device, Gpu, Heap, Launch, RelaxedCapture};
use rastrum_kernels::layouts::*;
use rastrum_kernels::{MESH_BOUNDS, Span};

use super::normals;

/// The most blocks that look for a mesh's bounds. The host merges their warps' boxes.
const BOUNDS_BLOCKS: usize = 256;

pub(super) struct GpuMesh {
    /// In the order of `MeshArray::ALL`. All work on them is done.
    pub arrays: Vec<Buffer<u32>>,
}

impl GpuMesh {
    /// `mesh`, if kernels on `device` can read it.
    pub fn within_reach<'a>(
        mesh: &'a dyn ResidentMesh,
        device: &Arc<dyn Device>,
    ) -> Option<&'a Self> {
        let mesh: &Self = (mesh as &dyn Any).downcast_ref()?;
        let holder = &mesh.heap().device;
        let [own, other] = [holder, device].map(|each| each.as_gpu().map(Gpu::ordinal));
        (Arc::ptr_eq(holder, device) || (own.is_some() && own == other)).then_some(mesh)
    }

    pub fn span<T>(&self, array: MeshArray) -> Span<T> {
        self.arrays[array as usize].span().cast()
    }

    /// Gives it smooth normals, and waits for them.
    pub fn make_normals(&mut self, topology: Topology) -> Result<()> {
        let words = self.arrays[MeshArray::Positions as usize].len();
        self.arrays[MeshArray::Normals as usize].resize(words)?;
        normals::compute(self.heap(), topology, self.shape(), self.span(MeshArray::Normals))?;
        self.download(MeshArray::Normals, &mut [0][..words.min(1)])
    }

    fn heap(&self) -> &Arc<Heap> {
        self.arrays[0].heap()
    }

    fn shape(&self) -> Meshes {
        Meshes {
            positions: self.span(MeshArray::Positions),
            indices: self.span(MeshArray::Indices),
        }
    }
}

impl Drop for GpuMesh {
    /// Any thread may drop the last scene that has it, even one that is capturing a CUDA graph.
    fn drop(&mut self) {
        let gpu = self.heap().device.as_gpu();
        let _guards = gpu.map(|_| (CurrentContext::save(), RelaxedCapture::begin()));
        self.arrays.clear();
    }
}

impl ResidentMesh for GpuMesh {
    fn len_of(&self, array: MeshArray) -> usize {
        self.arrays[array as usize].len() / array.words()
    }

    fn download(&self, array: MeshArray, words: &mut [u32]) -> Result<()> {
        self.arrays[array as usize].read(0, words)
    }

    fn bounds_under(&self, linear: DMat3) -> Result<Option<[DVec3; 2]>> {
        let (mesh, columns) = (self.shape(), linear.to_cols_array_2d());
        let blocks = mesh.indices.count().div_ceil(ARRAY_THREADS as usize).clamp(1, BOUNDS_BLOCKS);
        let mut found = vec![WideBox::zeroed(); blocks * ARRAY_THREADS as usize / 32];
        let mut boxes = Buffer::empty(self.heap());
        boxes.resize(found.len())?;
        let params = MeshBoundsParams { mesh, boxes: boxes.span(), columns };
        self.heap().device.queue(&[Launch::new(MESH_BOUNDS, blocks as u32, &params)])?;
        boxes.read(0, &mut found)?;
        let low = found.iter().fold(DVec3::INFINITY, |low, each| low.min(each.low.into()));
        let high = found.iter().fold(DVec3::NEG_INFINITY, |high, each| high.max(each.high.into()));
        Ok(low.is_finite().then_some([low, high]))
    }
}
