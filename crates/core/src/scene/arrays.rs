//! A primitive's arrays by name, and the form that they take on a GPU.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use glam::{DMat3, DVec3};

use crate::Result;

/// One of a primitive's arrays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum MeshArray {
    /// `Primitive::indices`.
    Indices,
    /// `Primitive::positions`.
    Positions,
    /// `Primitive::normals`.
    Normals,
    /// `Primitive::tangents`.
    Tangents,
    /// The first of `Primitive::uvs`.
    Uvs,
    /// The second.
    SecondUvs,
    /// `Primitive::colors`.
    Colors,
}

impl MeshArray {
    /// All, in the order of their numbers.
    pub const ALL: [Self; 7] = {
        use MeshArray::*;
        [Indices, Positions, Normals, Tangents, Uvs, SecondUvs, Colors]
    };

    /// Those that have a value for each vertex.
    pub const ATTRIBUTES: [Self; 6] = *Self::ALL.last_chunk().unwrap();

    /// The place of an attribute among `ATTRIBUTES`.
    pub fn attribute_slot(self) -> usize {
        self as usize - Self::Positions as usize
    }

    /// What its values are called.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Indices => "indices",
            Self::Positions => "positions",
            Self::Normals => "normals",
            Self::Tangents => "tangents",
            Self::Uvs => "texture coordinates",
            Self::SecondUvs => "second texture coordinates",
            Self::Colors => "colours",
        }
    }

    /// The 32-bit words in one value.
    pub fn words(self) -> usize {
        match self {
            Self::Indices => 1,
            Self::Uvs | Self::SecondUvs => 2,
            Self::Positions | Self::Normals => 3,
            Self::Tangents | Self::Colors => 4,
        }
    }
}

/// A mesh's arrays in a device's memory. They never change, and every index is in range.
pub trait ResidentMesh: Any + Send + Sync {
    /// The number of values in `array`.
    fn len_of(&self, array: MeshArray) -> usize;

    /// Fills `words` with all of `array`.
    fn download(&self, array: MeshArray, words: &mut [u32]) -> Result<()>;

    /// The lowest and highest corner of the finite vertices that elements use, after `linear`.
    fn bounds_under(&self, linear: DMat3) -> Result<Option<[DVec3; 2]>>;
}

/// Copies of a primitive share it, and are equal only then.
#[derive(Clone)]
pub(super) struct SharedMesh(pub Arc<dyn ResidentMesh>);

impl PartialEq for SharedMesh {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl fmt::Debug for SharedMesh {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} vertices on a GPU", self.0.len_of(MeshArray::Positions))
    }
}
