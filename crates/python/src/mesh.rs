//! Meshes from arrays, on the host or on a GPU.

use bytemuck::Pod;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use rastrum::{MeshArrays, Primitive, Source, Topology};
use rayon::ThreadPool;
use rayon::prelude::*;

use crate::dlpack::Borrowed;
use crate::process::{note_gpu_use, refuse_gpu_after_fork, work};

/// What one thread copies at a time.
const PIECE_BYTES: usize = 1 << 20;

/// The arrays of `rastrum.Mesh`. Those on the host are dense, and of the library's own types.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Arrays {
    vertices: Borrowed,
    faces: Borrowed,
    normals: Option<Borrowed>,
    uvs: Option<Borrowed>,
    colors: Option<Borrowed>,
    /// Whether the normals are to be computed.
    smooth: bool,
}

/// A mesh that has been checked and copied on its GPU.
#[pyclass(frozen, module = "rastrum._native")]
pub struct GpuMesh(pub Primitive);

impl Arrays {
    fn topology(&self) -> Topology {
        match self.faces.shape() {
            [_, 1] => Topology::Points,
            [_, 2] => Topology::Lines,
            _ => Topology::Triangles,
        }
    }

    /// A copy of arrays that are all on the host, and whose indices are in range.
    pub fn primitive(&self, pool: &ThreadPool) -> PyResult<Primitive> {
        let positions = copy(Some(&self.vertices), pool)?;
        let mut primitive = Primitive::triangles(positions, copy(Some(&self.faces), pool)?);
        (primitive.topology, primitive.uvs[0]) = (self.topology(), copy(self.uvs.as_ref(), pool)?);
        primitive.colors = copy(self.colors.as_ref(), pool)?;
        primitive.normals = if self.smooth {
            primitive.smooth_normals()
        } else {
            copy(self.normals.as_ref(), pool)?
        };
        Ok(primitive)
    }
}

/// The calling thread allocates, as it gets back the pages of its last mesh. Each of the pool's
/// would fault in new ones, which takes longer than the copy.
fn copy<T: Pod + Send + Sync>(array: Option<&Borrowed>, pool: &ThreadPool) -> PyResult<Vec<T>> {
    let values: &[T] = array.map_or(Ok(&[][..]), Borrowed::elements)?;
    let piece = PIECE_BYTES / size_of::<T>();
    if values.len() <= 2 * piece {
        return Ok(values.to_vec());
    }
    let mut copy = Vec::with_capacity(values.len());
    let pieces = copy.spare_capacity_mut()[..values.len()].par_chunks_mut(piece);
    pool.install(|| {
        pieces.zip(values.par_chunks(piece)).for_each(|(to, from)| {
            to.write_copy_of_slice(from);
        });
    });
    // SAFETY: every value has been written.
    unsafe { copy.set_len(values.len()) };
    Ok(copy)
}

#[pymethods]
impl GpuMesh {
    /// At least one of `arrays` must be on the GPU numbered `gpu`.
    #[new]
    fn new(py: Python, arrays: Arrays, gpu: usize) -> PyResult<Self> {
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
        let Arrays { vertices, faces, normals, uvs, colors, smooth } = &arrays;
        let mut mesh =
            MeshArrays::triangles(source(vertices, "vertices", gpu)?, source(faces, "faces", gpu)?);
        (mesh.topology, mesh.smooth) = (arrays.topology(), *smooth);
        mesh.normals = normals.as_ref().map(|array| source(array, "normals", gpu)).transpose()?;
        mesh.uvs[0] = uvs.as_ref().map(|array| source(array, "uvs", gpu)).transpose()?;
        mesh.colors = colors.as_ref().map(|array| source(array, "colors", gpu)).transpose()?;
        refuse_gpu_after_fork()?;
        note_gpu_use();
        work(py, || mesh.to_gpu(gpu)).map(Self)
    }
}
