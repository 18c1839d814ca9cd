//! Scenes, cameras, settings and the back end trait of Rastrum.
//!
//! This crate is internal. Programs should depend on `rastrum`.

mod backend;
mod camera;
mod code;
mod draw_list;
mod draw_state;
pub mod encoding;
mod error;
mod image;
pub mod inspect;
mod resolve;
pub mod rules;
mod scene;
mod schedule;
mod settings;
pub mod shading;
pub mod srgb;
mod supersample;

pub use backend::{Backend, BackendKind, DeviceInfo, FrameStats, StageTime, check_frame};
pub use camera::{Camera, DepthDecoder, Projection};
pub use code::{Effects, Experiment, MAX_UNIFORM_WORDS, Shader, SourceFile, Stage, check_support};
pub use draw_list::{Draw, DrawList, Faces};
pub use draw_state::*;
pub use error::{Error, Result, megabytes};
pub use image::{Image, Pixels};
pub use resolve::Resolve;
pub use scene::*;
pub use schedule::Ordering;
pub use settings::*;
pub use supersample::Supersampler;
