//! Meshes from arrays, on the host or on a GPU.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytemuck::Pod;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use rastrum::unstable::MeshArray;
use rastrum::{Channel, MeshArrays, Primitive, Scene, Source, Topology};
use rayon::ThreadPool;
use rayon::prelude::*;

use crate::dlpack::Borrowed;
use crate::errors::OrRaise;
use crate::pickles;
use crate::process::{note_gpu_use, refuse_gpu_after_fork, threads, work};

/// What one thread copies at a time.
const PIECE_BYTES: usize = 512 << 10;
/// One thread copies this much in about the time that others take to wake.
const ALONE_BYTES: usize = 4 << 20;

/// The arrays of `rastrum.Mesh`. Those on the host are dense, and of the library's own types, but
/// faces may be int32.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Arrays {
    vertices: Borrowed,
    faces: Borrowed,
    normals: Option<Borrowed>,
    uvs: Option<Borrowed>,
    colors: Option<Borrowed>,
    /// They are always on the host, as [n, width].
    channels: Vec<(String, Borrowed)>,
    /// Whether the normals are to be computed.
    smooth: bool,
}

/// A checked copy of such arrays, as a scene and a place among its primitives. That scene is its
/// own until [`Mesh::scene_around`] gives it one to share. The lock is only taken with the GIL.
#[pyclass(frozen, module = "rastrum._native")]
pub struct Mesh(Mutex<(Arc<Scene>, usize)>);

impl Arrays {
    fn topology(&self) -> Topology {
        match self.faces.shape() {
            [_, 1] => Topology::Points,
            [_, 2] => Topology::Lines,
            _ => Topology::Triangles,
        }
    }

    /// The first index that is too high.
    fn index_limit(&self) -> u32 {
        let most = if self.faces.is_signed() { 1 << 31 } else { u32::MAX };
        self.vertices.shape()[0].min(most as usize) as u32
    }

    fn are_in_range(&self, indices: &[u32]) -> bool {
        // With no early end, this is vectorised.
        let limit = self.index_limit();
        indices.iter().fold(true, |all, &index| all & (index < limit))
    }

    fn refusal(&self, indices: &[u32]) -> PyErr {
        let is_signed = self.faces.is_signed();
        let value = |&index: &u32| if is_signed { i64::from(index as i32) } else { index.into() };
        let values = indices.iter().map(value);
        let index = values.clone().min().filter(|&lowest| lowest < 0).or(values.max());
        let (index, last) = (index.unwrap_or(0), self.vertices.shape()[0] as i64 - 1);
        PyValueError::new_err(format!("faces must be from 0 to {last}, but one is {index}"))
    }

    fn to_host(&self, pool: &ThreadPool) -> PyResult<Primitive> {
        fn floats<T: Pod + Send + Sync>(
            array: Option<&Borrowed>,
            pool: &ThreadPool,
        ) -> PyResult<Vec<T>> {
            Ok(copy(array.map_or(Ok(&[][..]), Borrowed::elements)?, pool, |_| true).0)
        }
        let (indices, are_in_range) =
            copy(self.faces.elements()?, pool, |it| self.are_in_range(it));
        if !are_in_range {
            return Err(self.refusal(&indices));
        }
        let mut primitive = Primitive::triangles(floats(Some(&self.vertices), pool)?, indices);
        primitive.topology = self.topology();
        primitive.uvs[0] = floats(self.uvs.as_ref(), pool)?;
        primitive.colors = floats(self.colors.as_ref(), pool)?;
        primitive.normals = if self.smooth {
            pool.install(|| primitive.smooth_normals())
        } else {
            floats(self.normals.as_ref(), pool)?
        };
        Ok(primitive)
    }

    fn to_gpu(&self, gpu: usize) -> PyResult<Primitive> {
        fn source<'a, T: Pod>(
            array: &'a Borrowed,
            noun: &str,
            gpu: usize,
        ) -> PyResult<Source<'a, T>> {
            match array.gpu() {
                None => array.elements().map(Source::Host),
                Some(own) if own != gpu => Err(PyValueError::new_err(format!(
                    "the {noun} are on GPU {own}, but other arrays of the mesh are on GPU {gpu}"
                ))),
                Some(_) if noun == "faces" => array.indices_on_gpu(noun).map(Source::Device),
                Some(_) => array.on_gpu(noun).map(Source::Device),
            }
        }
        let Self { vertices, faces, normals, uvs, colors, smooth, .. } = self;
        let mut mesh =
            MeshArrays::triangles(source(vertices, "vertices", gpu)?, source(faces, "faces", gpu)?);
        if let Source::Host(indices) = mesh.indices
            && !self.are_in_range(indices)
        {
            return Err(self.refusal(indices));
        }
        (mesh.topology, mesh.smooth) = (self.topology(), *smooth);
        mesh.normals = normals.as_ref().map(|array| source(array, "normals", gpu)).transpose()?;
        mesh.uvs[0] = uvs.as_ref().map(|array| source(array, "uvs", gpu)).transpose()?;
        mesh.colors = colors.as_ref().map(|array| source(array, "colors", gpu)).transpose()?;
        refuse_gpu_after_fork()?;
        note_gpu_use();
        mesh.to_gpu(gpu).or_raise()
    }
}

/// Also returns whether each piece of the copy passed `check`, which sees it while it is cached.
///
/// The calling thread allocates, as it gets back the pages of its last mesh. Each of the pool's
/// would fault in new ones, which takes longer than the copy.
fn copy<T: Pod + Send + Sync>(
    values: &[T],
    pool: &ThreadPool,
    check: impl Fn(&[T]) -> bool + Sync,
) -> (Vec<T>, bool) {
    let (mut copy, piece) = (Vec::with_capacity(values.len()), PIECE_BYTES / size_of::<T>());
    let room = &mut copy.spare_capacity_mut()[..values.len()];
    let fails = |(to, from): (&mut [std::mem::MaybeUninit<T>], _)| {
        usize::from(!check(to.write_copy_of_slice(from)))
    };
    let faults: usize = if size_of_val(values) <= ALONE_BYTES {
        room.chunks_mut(piece).zip(values.chunks(piece)).map(fails).sum()
    } else {
        pool.install(|| room.par_chunks_mut(piece).zip(values.par_chunks(piece)).map(fails).sum())
    };
    // SAFETY: every value has been written.
    unsafe { copy.set_len(values.len()) };
    (copy, faults == 0)
}

#[pymethods]
impl Mesh {
    /// `gpu` is the number of the GPU that one of `arrays` is on, if any is.
    #[new]
    fn new(py: Python, arrays: Arrays, name: String, gpu: Option<usize>) -> PyResult<Self> {
        let (pool, mut own) = (threads(py)?, Scene::default());
        own.primitives = vec![py.detach(|| match gpu {
            Some(gpu) => arrays.to_gpu(gpu),
            None => arrays.to_host(pool),
        })?];
        own.primitives[0].name = name;
        for (name, array) in &arrays.channels {
            let channel = Channel::new(array.shape()[1] as u32, array.elements()?.to_vec());
            own.primitives[0].channels.insert(name.clone(), channel);
        }
        Ok(Self::within(own.into(), 0))
    }

    #[getter]
    fn name(&self, py: Python) -> String {
        let (scene, place) = &*self.held(py);
        scene.primitives[*place].name.clone()
    }

    fn to_bytes(&self, py: Python) -> PyResult<Vec<u8>> {
        let (scene, place) = self.held(py).clone();
        if scene.primitives[place].is_on_gpu() {
            return Err(PyTypeError::new_err("a mesh on a GPU cannot be pickled"));
        }
        py.detach(|| pickles::to_bytes(&scene.primitives[place]))
    }

    #[staticmethod]
    fn from_bytes(py: Python, bytes: &[u8]) -> PyResult<Self> {
        let scene = Scene::from_primitive(py.detach(|| pickles::from_bytes(bytes))?);
        work(py, || scene.validate()).map(|()| Self::within(scene.into(), 0))
    }
}

impl Mesh {
    /// One of the primitives of a scene.
    pub fn within(scene: Arc<Scene>, place: usize) -> Self {
        Self(Mutex::new((scene, place)))
    }

    fn held(&self, _holds_the_gil: Python) -> MutexGuard<'_, (Arc<Scene>, usize)> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// What its arrays take on the host.
    fn bytes(&self, py: Python) -> usize {
        let (scene, place) = &*self.held(py);
        let primitive = &scene.primitives[*place];
        let channels = primitive.channels.values().map(|it| size_of_val(&it.values[..]));
        MeshArray::ALL.iter().map(|&it| size_of_val(primitive.words_of(it))).chain(channels).sum()
    }

    fn copy(&self, py: Python) -> Primitive {
        let (scene, place) = self.held(py).clone();
        py.detach(move || scene.primitives[place].clone())
    }

    /// Gives `scene` a primitive for each of `meshes`, in the material beside it.
    ///
    /// A mesh that is most of the scene is moved into it and not copied, unless another scene has
    /// it. It then keeps the scene alive, which at most doubles the memory that it holds.
    pub fn scene_around(py: Python, mut scene: Scene, meshes: &[(&Self, u32)]) -> Arc<Scene> {
        let sizes = Vec::from_iter(meshes.iter().map(|(mesh, _)| mesh.bytes(py)));
        let texels: usize = scene.textures.iter().map(|it| size_of_val(&it.texels[..])).sum();
        let total = sizes.iter().sum::<usize>() + texels + size_of_val(&scene.instances[..]);
        let largest = sizes.iter().position(|&bytes| 2 * bytes > total);
        let put = |scene: &mut Scene, place: usize, primitive| {
            scene.primitives[place] = primitive;
            scene.primitives[place].material = meshes[place].1;
        };
        scene.primitives = vec![Primitive::default(); meshes.len()];
        for place in (0..meshes.len()).filter(|&place| Some(place) != largest) {
            put(&mut scene, place, meshes[place].0.copy(py));
        }
        let Some(place) = largest else { return Arc::new(scene) };
        let mut held = meshes[place].0.held(py);
        let (old, old_place) = &mut *held;
        if let Some(old) = Arc::get_mut(old) {
            put(&mut scene, place, std::mem::take(&mut old.primitives[*old_place]));
            *held = (Arc::new(scene), place);
            return held.0.clone();
        }
        drop(held);
        put(&mut scene, place, meshes[place].0.copy(py));
        Arc::new(scene)
    }
}
