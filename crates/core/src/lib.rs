//! Scenes, cameras, settings and the back end trait of Rastrum.
//!
//! This crate is internal. Programs should depend on `rastrum`.

mod backend;
mod camera;
mod code;
mod derived;
mod draw_list;
mod draw_order;
mod draw_state;
pub mod encoding;
mod environment;
mod error;
pub mod fixed_function;
mod image;
pub mod inspect;
pub mod lens;
mod light_settings;
mod movable;
mod output;
pub mod pixel_history;
mod resolve;
pub mod rules;
mod scene;
mod settings;
mod settings_table;
pub mod shading;
pub mod srgb;
mod stats;
mod supersample;

pub use backend::{Backend, BackendKind, DeviceInfo, check_frame};
pub use camera::{Camera, DepthDecoder, Projection};
pub use code::{Effects, Experiment, MAX_UNIFORM_WORDS, Shader, SourceFile, Stage, check_support};
pub use derived::DerivedOutput;
pub use draw_list::{Draw, DrawList, Faces, IdSpan};
pub use draw_order::Ordering;
pub use draw_state::*;
pub use environment::Environment;
pub use error::{Error, Result, check_version, megabytes};
pub use image::{Image, Pixels};
pub use light_settings::{Exposure, Lighting, Lights};
pub use movable::MovableScene;
pub use output::{ColorOutput, CountOutput, KeyOutput, Output, OutputSource, SurfaceOutput};
pub use resolve::Resolve;
pub use scene::*;
pub use settings::*;
pub use stats::{FrameStats, StageTime};
pub use supersample::{Supersampler, split_supersampled};
