//! The benchmark workloads of Rastrum: their file format, scenes and cameras.
//!
//! This crate is internal. Programs should depend on `rastrum`.

mod file;
mod meshes;
mod scenes;
mod thin;
mod workload;
mod worlds;

pub use file::Workloads;
pub use scenes::SceneCache;
pub use workload::Workload;
pub use worlds::Arrangements;
