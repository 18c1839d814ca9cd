//! A scene's meshes and draws on the device, and how they move.

mod clusters;
mod deform;
mod gpu_mesh;
mod items;
mod mesh_arrays;
mod meshes;
mod motion;
mod normals;
mod scene;
mod second_state;
pub(crate) mod sieve;
mod source;
mod surfaces;
mod vertex_rows;
mod worlds;

pub(crate) use clusters::Clusters;
pub use items::Item;
pub use mesh_arrays::MeshArrays;
pub(crate) use motion::Motion;
pub(crate) use scene::{ClusterForm, DeviceScene};
pub(crate) use second_state::SecondArrays;
pub use second_state::SecondState;
pub(crate) use source::pose;
pub use source::{DeviceArray, NumberType, Source, by_rows};
pub(crate) use surfaces::{Geometry, Reach, flags};
pub use worlds::Worlds;
pub(crate) use worlds::unsound;
