//! A user's arrays, on the host or on a GPU, made into a mesh on that GPU.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use bytemuck::Pod;
use glam::{Vec2, Vec3};
use rastrum_core::{Error, MeshArray, Primitive, Result, Topology};
use rastrum_gpu::{Buffer, Device, Gpu, Heap, Launch};
use rastrum_kernels::Span;

use super::gpu_mesh::GpuMesh;
use super::source::{DeviceArray, Source};

/// The arrays of a mesh, each on the host or on a GPU. They mean what those of a `Primitive` do.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct MeshArrays<'a> {
    /// What the indices describe.
    pub topology: Topology,
    /// Vectors of 3 floats.
    pub positions: Source<'a, Vec3>,
    /// Integers: a vector for each element, or single ones.
    pub indices: Source<'a, u32>,
    /// Vectors of 3 floats.
    pub normals: Option<Source<'a, Vec3>>,
    /// Whether the normals are to be the mesh's `Primitive::smooth_normals`, in place of those.
    pub smooth: bool,
    /// Vectors of 4 floats.
    pub tangents: Option<Source<'a, [f32; 4]>>,
    /// Vectors of 2 floats.
    pub uvs: [Option<Source<'a, Vec2>>; 2],
    /// Vectors of 4 floats, or of 3 for an alpha of 1.
    pub colors: Option<Source<'a, [f32; 4]>>,
}

impl<'a> MeshArrays<'a> {
    /// Triangles with positions alone.
    pub fn triangles(positions: Source<'a, Vec3>, indices: Source<'a, u32>) -> Self {
        let (topology, uvs) = (Topology::Triangles, [None; 2]);
        Self {
            topology,
            positions,
            indices,
            normals: None,
            smooth: false,
            tangents: None,
            uvs,
            colors: None,
        }
    }

    /// Checks the arrays and copies them into a primitive, in material 0, on the GPU numbered
    /// `ordinal`. Device arrays must be on that GPU, and may be overwritten once this returns.
    ///
    /// A renderer on that GPU draws the primitive with no trip to the host. Any other downloads it.
    pub fn to_gpu(&self, ordinal: usize) -> Result<Primitive> {
        self.to_heap(shared_heap(ordinal)?)
    }

    /// The same on any device, such as the emulator.
    #[doc(hidden)]
    pub fn to_device(&self, device: Arc<dyn Device>) -> Result<Primitive> {
        self.to_heap(Heap::new(device))
    }

    fn to_heap(self, heap: Arc<Heap>) -> Result<Primitive> {
        let vertex_count = self.positions.count();
        Error::check_limit("the number of vertices", vertex_count as u64, u32::MAX.into())?;
        let fault = Buffer::from_slice(&heap, &[0; 2])?;
        let mut copier = Copier { heap: &heap, vertex_count, launches: Vec::new() };
        let arrays = vec![
            copier.indices(self.indices, self.topology, fault.span())?,
            copier.attribute(Some(self.positions), MeshArray::Positions)?,
            copier.attribute(self.normals.filter(|_| !self.smooth), MeshArray::Normals)?,
            copier.attribute(self.tangents, MeshArray::Tangents)?,
            copier.attribute(self.uvs[0], MeshArray::Uvs)?,
            copier.attribute(self.uvs[1], MeshArray::SecondUvs)?,
            copier.attribute(self.colors, MeshArray::Colors)?,
        ];
        heap.device.as_gpu().map_or(Ok(()), Gpu::wait_for_default_stream)?;
        heap.device.queue(&copier.launches)?;
        let mut found = [0; 2];
        fault.read(0, &mut found)?;
        check_indices(found, vertex_count)?;
        let mut mesh = GpuMesh { arrays };
        if self.smooth {
            mesh.make_normals(self.topology)?;
        }
        // Each mesh counts as a frame, so that memory which goes unused is freed.
        heap.end_frame();
        Ok(Primitive::from_resident(self.topology, mesh))
    }
}

/// `found` is `GatherArrayParams::fault`.
fn check_indices(found: [u64; 2], vertex_count: usize) -> Result<()> {
    let index = match found.map(i128::from) {
        [0, 0] => return Ok(()),
        [0, after_highest] => after_highest - 1,
        [below_zero, _] => -below_zero,
    };
    let last = vertex_count as i64 - 1;
    Err(Error::Invalid(format!("indices must be from 0 to {last}, but one is {index}")))
}

/// Takes the memory for each array, and gathers the launches that fill it.
struct Copier<'a> {
    heap: &'a Arc<Heap>,
    vertex_count: usize,
    launches: Vec<Launch>,
}

impl Copier<'_> {
    fn indices(
        &mut self,
        source: Source<u32>,
        topology: Topology,
        fault: Span<u64>,
    ) -> Result<Buffer<u32>> {
        let (mut buffer, corners) = (Buffer::empty(self.heap), topology.corners());
        let count = match source {
            Source::Host(indices) => indices.len(),
            Source::Device(array) => {
                array.check_vectors(MeshArray::Indices, &[corners, 1])?;
                source.count().saturating_mul(array.width())
            }
        };
        Error::check_limit("the number of indices", count as u64, u32::MAX.into())?;
        if count % corners != 0 {
            let fault = format!("there are {count} indices, not a multiple of {corners}");
            return Err(Error::Invalid(fault));
        }
        buffer.resize(count)?;
        let source = match source {
            // They are checked where they land.
            Source::Host(indices) => {
                buffer.write(0, indices).map(|()| DeviceArray::of_words(buffer.span()))?
            }
            Source::Device(array) => array,
        };
        let check = (self.vertex_count as u32, fault);
        self.launches.push(source.gather(buffer.span(), source.width(), Some(check)));
        Ok(buffer)
    }

    fn attribute<T: Pod>(
        &mut self,
        source: Option<Source<T>>,
        array: MeshArray,
    ) -> Result<Buffer<u32>> {
        let (mut buffer, noun, width) = (Buffer::empty(self.heap), array.noun(), array.words());
        let Some(source) = source else { return Ok(buffer) };
        let (count, wanted) = (source.count(), self.vertex_count);
        if count != wanted {
            return Err(Error::Invalid(format!("there are {count} {noun} for {wanted} positions")));
        }
        let source = match source {
            Source::Host(values) => return buffer.holding(bytemuck::cast_slice(values)),
            Source::Device(source) => source,
        };
        let widths = if array == MeshArray::Colors { &[3, 4][..] } else { &[width] };
        source.check_vectors(array, widths)?;
        buffer.resize(count * width)?;
        self.launches.push(source.gather(buffer.span(), width, None));
        Ok(buffer)
    }
}

/// The memory of the meshes on one GPU. While any lives, a new one reuses what an old one gave up.
fn shared_heap(ordinal: usize) -> Result<Arc<Heap>> {
    type Shared = (Arc<Gpu>, Weak<Heap>);
    static GPUS: Mutex<BTreeMap<usize, Shared>> = Mutex::new(BTreeMap::new());
    let mut gpus = GPUS.lock().unwrap_or_else(PoisonError::into_inner);
    let (gpu, shared) = match gpus.entry(ordinal) {
        Entry::Occupied(entry) => entry.into_mut(),
        Entry::Vacant(entry) => entry.insert((Arc::new(Gpu::open(ordinal)?), Weak::new())),
    };
    let heap = shared.upgrade().unwrap_or_else(|| Heap::new(gpu.clone()));
    *shared = Arc::downgrade(&heap);
    Ok(heap)
}
