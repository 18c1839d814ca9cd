//! Indexed geometry in one material.

use std::collections::BTreeMap;
use std::sync::Arc;

use bytemuck::{cast_slice, cast_slice_mut};
use glam::{DVec3, Vec2, Vec3};

use super::arrays::{MeshArray, ResidentMesh, SharedMesh};
use super::channel::Channel;

/// What a primitive's indices describe.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Topology {
    /// Three indices an element. Counter-clockwise is the front.
    #[default]
    Triangles,
    /// Two indices an element.
    Lines,
    /// One index an element.
    Points,
}

impl Topology {
    /// The number of indices in one element.
    pub fn corners(self) -> usize {
        match self {
            Self::Triangles => 3,
            Self::Lines => 2,
            Self::Points => 1,
        }
    }
}

/// Indexed geometry in one material. Each attribute is empty or has one value for each position.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Primitive {
    /// The name of its mesh in the file, which may be empty.
    pub name: String,
    /// What the indices describe.
    pub topology: Topology,
    /// The elements' corners, in draw order.
    pub indices: Vec<u32>,
    /// Positions in model space.
    pub positions: Vec<Vec3>,
    /// What a loader subtracted from the file's positions, so that f32 holds a far-off mesh. It is
    /// only a record: the instances' transforms already add it back.
    pub origin: DVec3,
    /// Normals in model space. Without them, triangles are shaded flat.
    pub normals: Vec<Vec3>,
    /// Tangents in model space, with the bitangent's sign last. Without them, a normal map takes
    /// its frame from each triangle's texture coordinates.
    pub tangents: Vec<[f32; 4]>,
    /// Two sets of texture coordinates, with (0, 0) at the picture's top-left corner.
    pub uvs: [Vec<Vec2>; 2],
    /// Linear RGBA with straight alpha, which multiplies the base colour.
    pub colors: Vec<[f32; 4]>,
    /// Your own values, by name. They are here even if the other arrays are on a GPU.
    pub channels: BTreeMap<String, Channel>,
    /// An index into `Scene::materials`.
    pub material: u32,
    /// Whether `Cull::Auto` drops its back faces even in a double-sided material. Loading sets it
    /// for faces that the model has twice, once for each side.
    pub front_only: bool,
    /// The arrays, in place of the lists above, if they are on a GPU.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(super) resident: Option<SharedMesh>,
}

impl Primitive {
    /// Triangles with positions alone, in material 0.
    pub fn triangles(positions: Vec<Vec3>, indices: Vec<u32>) -> Self {
        Self { positions, indices, ..Self::default() }
    }

    /// A primitive in material 0 whose arrays are those of `mesh`.
    #[doc(hidden)]
    pub fn from_resident(topology: Topology, mesh: impl ResidentMesh) -> Self {
        Self { topology, resident: Some(SharedMesh(Arc::new(mesh))), ..Self::default() }
    }

    /// Its arrays, if they are on a GPU.
    #[doc(hidden)]
    pub fn resident(&self) -> Option<&dyn ResidentMesh> {
        self.resident.as_ref().map(|shared| &*shared.0)
    }

    /// Whether its arrays are on a GPU. Its own lists are then empty, and must stay so.
    pub fn is_on_gpu(&self) -> bool {
        self.resident.is_some()
    }

    /// The number of triangles, lines or points.
    pub fn element_count(&self) -> usize {
        self.len_of(MeshArray::Indices) / self.topology.corners()
    }

    /// The number of vertices.
    pub fn vertex_count(&self) -> usize {
        self.len_of(MeshArray::Positions)
    }

    /// The number of values in `array`.
    #[doc(hidden)]
    pub fn len_of(&self, array: MeshArray) -> usize {
        let on_host = self.words_of(array).len() / array.words();
        self.resident().map_or(on_host, |mesh| mesh.len_of(array))
    }

    /// The bits of its own list of `array`.
    #[doc(hidden)]
    pub fn words_of(&self, array: MeshArray) -> &[u32] {
        match array {
            MeshArray::Indices => &self.indices,
            MeshArray::Positions => cast_slice(&self.positions),
            MeshArray::Normals => cast_slice(&self.normals),
            MeshArray::Tangents => cast_slice(&self.tangents),
            MeshArray::Uvs => cast_slice(&self.uvs[0]),
            MeshArray::SecondUvs => cast_slice(&self.uvs[1]),
            MeshArray::Colors => cast_slice(&self.colors),
        }
    }

    /// The numbers of one of `MeshArray::ATTRIBUTES`.
    #[doc(hidden)]
    pub fn numbers_of(&self, attribute: MeshArray) -> &[f32] {
        cast_slice(self.words_of(attribute))
    }

    /// The same, to change.
    #[doc(hidden)]
    pub fn numbers_of_mut(&mut self, attribute: MeshArray) -> &mut [f32] {
        match attribute {
            MeshArray::Indices => cast_slice_mut(&mut self.indices),
            MeshArray::Positions => cast_slice_mut(&mut self.positions),
            MeshArray::Normals => cast_slice_mut(&mut self.normals),
            MeshArray::Tangents => cast_slice_mut(&mut self.tangents),
            MeshArray::Uvs => cast_slice_mut(&mut self.uvs[0]),
            MeshArray::SecondUvs => cast_slice_mut(&mut self.uvs[1]),
            MeshArray::Colors => cast_slice_mut(&mut self.colors),
        }
    }
}
