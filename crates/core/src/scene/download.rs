//! Copies on the host of primitives whose arrays are on a GPU.

use std::sync::Arc;

use bytemuck::{Pod, cast_slice_mut, zeroed_vec};

use super::{MeshArray, Primitive, ResidentMesh, Scene};
use crate::Result;

impl Primitive {
    /// A copy whose arrays are in its own lists, downloaded if they are on a GPU.
    pub fn to_host(&self) -> Result<Self> {
        fn download<T: Pod>(mesh: &dyn ResidentMesh, array: MeshArray) -> Result<Vec<T>> {
            let mut values = zeroed_vec(mesh.len_of(array));
            mesh.download(array, cast_slice_mut(&mut values)).map(|()| values)
        }
        let Some(mesh) = self.resident() else { return Ok(self.clone()) };
        Ok(Self {
            indices: download(mesh, MeshArray::Indices)?,
            positions: download(mesh, MeshArray::Positions)?,
            normals: download(mesh, MeshArray::Normals)?,
            tangents: download(mesh, MeshArray::Tangents)?,
            uvs: [download(mesh, MeshArray::Uvs)?, download(mesh, MeshArray::SecondUvs)?],
            colors: download(mesh, MeshArray::Colors)?,
            resident: None,
            ..self.clone()
        })
    }
}

impl Scene {
    /// Itself if no primitive is on a GPU, and otherwise a copy in which none is.
    #[doc(hidden)]
    pub fn on_host(mut self: Arc<Self>) -> Result<Arc<Self>> {
        if self.primitives.iter().any(Primitive::is_on_gpu) {
            self.validate()?;
            let primitives = Arc::make_mut(&mut self).primitives.iter_mut();
            for primitive in primitives.filter(|primitive| primitive.is_on_gpu()) {
                *primitive = primitive.to_host()?;
            }
        }
        Ok(self)
    }
}
