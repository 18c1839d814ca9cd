//! Scene and camera file loaders for Rastrum.
//!
//! This crate is internal. Programs should depend on `rastrum`.

// Some of glTF's schema serves only the decompressors.
#![cfg_attr(not(feature = "compressed"), allow(dead_code))]

mod bop;
mod cameras;
mod context;
mod doubled;
mod environment;
mod gltf;
mod json;
mod limits;
mod load;
mod mesh;
mod missing;
mod obj;
mod ply;
mod procedural;
mod progress;
mod scene_file;
mod srgb;
mod stl;
mod text;
mod texture;

pub use bop::BopScene;
pub use cameras::load_cameras_and_files;
pub use cameras::{BopImage, bop_pose, is_bop_scene};
pub use cameras::{CalibratedCamera, Distortion, load_cameras, load_cameras_with, transforms_json};
pub use cameras::{CameraFile, load_camera_file};
pub use context::DEMO_SCENE;
pub use doubled::{Separation, separate_doubled_faces, separate_doubled_faces_by, suspects};
pub use environment::load_environment;
pub use load::{LoadOptions, LoadedScene, MODEL_EXTENSIONS, load, load_bytes, load_watched};
pub use mesh::local_origin;
pub use missing::{Missing, MissingKind};
pub use procedural::{grid, height_field};
pub use progress::Progress;

/// What a parser returns. The error says what is wrong and where, and the caller adds the file.
type Parsed<T> = Result<T, String>;

#[cfg(not(feature = "compressed"))]
const NO_DECOMPRESSORS: &str = "this build lacks the feature `compressed`, which reads Draco, meshopt and KTX2; \
    for a command that has it, run `cargo install --locked --path crates/cli` in a checkout";
