//! The one form of a scene's meshes on the device: each of their arrays as it is, end to end.
//!
//! Vertices move here and nowhere else. Kernels derive from it whatever else a pass reads. A cloud
//! whose indices only count its vertices has no share of the indices.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use rastrum_core::{Error, MeshArray, Primitive, Result, Scene, Topology};
use rastrum_gpu::{Buffer, Heap, Role};
use rastrum_kernels::Span;
use rastrum_kernels::layouts::{Meshes, NO_INDICES, Position};
use rayon::prelude::*;

use super::gpu_mesh::GpuMesh;
use super::source::DeviceArray;

const ARRAYS: usize = MeshArray::ALL.len();

/// An array is uploaded when it is first needed, so a frame of ids needs no attributes.
pub(crate) struct DeviceMeshes {
    pub heap: Arc<Heap>,
    pub scene: Arc<Scene>,
    /// Where each primitive starts in each array, in values, and then where the last ends.
    starts: Vec<[u32; ARRAYS]>,
    arrays: [OnceCell<Buffer<u32>>; ARRAYS],
    /// Whether `store_all_indices` has been called.
    has_all_indices: bool,
    /// Whether each of `arrays` holds values that the scene has not.
    overwritten: [bool; ARRAYS],
    moved: BTreeSet<usize>,
    changed: BTreeSet<usize>,
}

/// One primitive's vertices. They hold until the next frame, and are empty where it has none.
#[derive(Clone, Copy)]
pub(crate) struct Vertices {
    pub positions: Span<Position>,
    pub normals: Span<Position>,
}

impl DeviceMeshes {
    /// `scene` must be valid.
    pub fn new(heap: &Arc<Heap>, scene: Arc<Scene>) -> Result<Self> {
        let total = |array| scene.primitives.iter().map(|each| each.len_of(array) as u64).sum();
        let most = u32::MAX.into();
        Error::check_limit("the number of stored indices", total(MeshArray::Indices), most)?;
        Error::check_limit("the number of stored vertices", total(MeshArray::Positions), most)?;
        let mut starts = vec![[0; ARRAYS]];
        for primitive in &scene.primitives {
            let start = starts[starts.len() - 1];
            let length = |array| match array {
                MeshArray::Indices if is_plain_cloud(primitive) => 0,
                _ => primitive.len_of(array) as u32,
            };
            starts.push(MeshArray::ALL.map(|array| start[array as usize] + length(array)));
        }
        let (arrays, has_all_indices, overwritten, moved, changed) = Default::default();
        Ok(Self {
            heap: heap.clone(),
            scene,
            starts,
            arrays,
            has_all_indices,
            overwritten,
            moved,
            changed,
        })
    }

    /// Gives the clouds their indices too. Returns whether that moved any primitive's share.
    pub(super) fn store_all_indices(&mut self) -> bool {
        const INDICES: usize = MeshArray::Indices as usize;
        if std::mem::replace(&mut self.has_all_indices, true) {
            return false;
        }
        let (mut end, mut moves) = (0, false);
        for (primitive, next) in self.scene.primitives.iter().zip(&mut self.starts[1..]) {
            end += primitive.len_of(MeshArray::Indices) as u32;
            moves |= std::mem::replace(&mut next[INDICES], end) != end;
        }
        if moves {
            self.arrays[INDICES].take();
        }
        moves
    }

    /// A primitive's share of `array`, in values.
    pub fn range(&self, primitive: usize, array: MeshArray) -> Range<u32> {
        self.starts[primitive][array as usize]..self.starts[primitive + 1][array as usize]
    }

    /// Where a primitive that has elements starts among the indices, or `NO_INDICES`.
    pub fn first_index(&self, primitive: usize) -> u32 {
        self.range(primitive, MeshArray::Indices).next().unwrap_or(NO_INDICES)
    }

    /// All of `array`, as values of `T`.
    pub fn whole<T>(&self, array: MeshArray) -> Result<Span<T>> {
        assert_eq!(size_of::<T>(), 4 * array.words());
        Ok(self.buffer(array)?.span().cast())
    }

    /// A primitive's share of `array`. An empty share causes no upload.
    pub fn share<T>(&self, primitive: usize, array: MeshArray) -> Result<Span<T>> {
        match self.range(primitive, array) {
            range if range.is_empty() => Ok(Span::new(0, 0)),
            range => Ok(self.whole(array)?.slice(range.start as usize, range.len())),
        }
    }

    /// What rasterization reads.
    pub fn shapes(&self) -> Result<Meshes> {
        let positions = self.whole(MeshArray::Positions)?;
        Ok(Meshes { positions, indices: self.whole(MeshArray::Indices)? })
    }

    /// A primitive's vertices, which count as moved from now on.
    pub(super) fn overwrite(&mut self, primitive: usize) -> Result<Vertices> {
        let positions = self.overwrite_array(primitive, MeshArray::Positions)?.cast();
        Ok(Vertices {
            positions,
            normals: self.overwrite_array(primitive, MeshArray::Normals)?.cast(),
        })
    }

    /// The same for the numbers of one attribute.
    pub(super) fn overwrite_array(
        &mut self,
        primitive: usize,
        array: MeshArray,
    ) -> Result<Span<f32>> {
        let (range, words) = (self.range(primitive, array), array.words());
        if range.is_empty() {
            return Ok(Span::new(0, 0));
        }
        let numbers = self.buffer(array)?.slice(range.start as usize * words, range.len() * words);
        self.overwritten[array as usize] = true;
        self.moved.insert(primitive);
        self.changed.insert(primitive);
        Ok(numbers.cast())
    }

    /// The arrays in which some primitive's values are no longer the scene's.
    pub fn overwritten(&self) -> impl Iterator<Item = MeshArray> {
        MeshArray::ALL.into_iter().filter(|&array| self.overwritten[array as usize])
    }

    /// The primitives whose vertices are no longer the scene's.
    pub fn moved(&self) -> &BTreeSet<usize> {
        &self.moved
    }

    /// Those of them that have moved since `forget_changes`.
    pub(super) fn changed(&self) -> &BTreeSet<usize> {
        &self.changed
    }

    pub(super) fn forget_changes(&mut self) {
        self.changed.clear();
    }

    /// Fills `words` with a primitive's share of `array`, as it now stands.
    pub fn read(&self, primitive: usize, array: MeshArray, words: &mut [u32]) -> Result<()> {
        if words.is_empty() {
            return Ok(());
        }
        self.buffer(array)?.read(self.range(primitive, array).start as usize * array.words(), words)
    }

    /// Lets go of the arrays that can be uploaded again.
    pub fn release(&mut self) {
        for (array, is_overwritten) in self.arrays.iter_mut().zip(self.overwritten) {
            if !is_overwritten {
                array.take();
            }
        }
    }

    fn buffer(&self, array: MeshArray) -> Result<&Buffer<u32>> {
        let cell = &self.arrays[array as usize];
        match cell.get() {
            Some(buffer) => Ok(buffer),
            None => self.upload(array).map(|buffer| cell.get_or_init(|| buffer)),
        }
    }

    /// Small shares are gathered, as each upload has a fixed cost.
    fn upload(&self, array: MeshArray) -> Result<Buffer<u32>> {
        const GATHERED_WORDS: usize = 1 << 18;
        let start =
            |primitive: usize| self.starts[primitive][array as usize] as usize * array.words();
        let (primitives, mut gathered) = (&self.scene.primitives, Vec::new());
        let mut buffer = Buffer::with_role(&self.heap, Role::Meshes);
        buffer.resize(start(primitives.len()))?;
        for (index, primitive) in primitives.iter().enumerate() {
            let is_stored = !self.range(index, array).is_empty();
            let words = if is_stored { primitive.words_of(array) } else { &[] };
            if !primitive.is_on_gpu() && gathered.len() + words.len() <= GATHERED_WORDS {
                gathered.extend_from_slice(words);
                continue;
            }
            buffer.write(start(index) - gathered.len(), &gathered)?;
            gathered.clear();
            buffer.write(start(index), words)?;
        }
        buffer.write(buffer.len() - gathered.len(), &gathered)?;
        self.copy_resident(array, &buffer).map(|()| buffer)
    }

    /// Fills the shares of the primitives that are on a GPU.
    fn copy_resident(&self, array: MeshArray, buffer: &Buffer<u32>) -> Result<()> {
        let mut launches = Vec::new();
        for (index, primitive) in self.scene.primitives.iter().enumerate() {
            let range = self.range(index, array);
            let Some(mesh) = primitive.resident().filter(|_| !range.is_empty()) else { continue };
            let [first, count] = [range.start as usize, range.len()].map(|it| it * array.words());
            if let Some(near) = GpuMesh::within_reach(mesh, &self.heap.device) {
                let source = DeviceArray::of_words(near.span(array));
                launches.push(source.gather(buffer.slice(first, count), 1, None));
            } else {
                let mut words = vec![0; count];
                mesh.download(array, &mut words)?;
                buffer.write(first, &words)?;
            }
        }
        if launches.is_empty() {
            return Ok(());
        }
        self.heap.device.queue(&launches)?;
        // A mesh's memory is reused once it is dropped, on a stream that knows nothing of this one.
        buffer.read(0, &mut [0])
    }
}

/// Whether it is points on the host whose indices are 0, 1, 2 and so on.
fn is_plain_cloud(primitive: &Primitive) -> bool {
    const TASK_INDICES: usize = 1 << 20;
    let counts_on = |(task, indices): (usize, &[u32])| {
        indices.iter().zip(task * TASK_INDICES..).all(|(&index, place)| index as usize == place)
    };
    primitive.topology == Topology::Points
        && !primitive.is_on_gpu()
        && primitive.indices.par_chunks(TASK_INDICES).enumerate().all(counts_on)
}
