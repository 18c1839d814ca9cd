//! An exact, ordered software rasterizer for CUDA and the CPU.
//!
//! [`load`] a [`Scene`] or build one, aim cameras at it with a [`Viewpoint`], draw it with a
//! [`Renderer`], and [`save`] the images.
//!
//! ```
//! # let folder = tempfile::tempdir().unwrap();
//! # std::env::set_current_dir(&folder).unwrap();
//! use rastrum::{LoadOptions, Output, Renderer, Settings, Viewpoint, SaveOptions};
//!
//! let scene = rastrum::load(rastrum::DEMO_SCENE, &LoadOptions::default())?.scene;
//! let settings = Settings::default();
//! let cameras = Viewpoint::default().frame(&scene, settings.size)?;
//!
//! let mut renderer = Renderer::new()?;
//! renderer.set_scene(scene)?;
//! renderer.draw(&cameras, &settings)?;
//! let color = renderer.read(Output::Color, 0)?;
//! rastrum::save("garden.png", &color, Output::Color, &SaveOptions::default())?;
//! # Ok::<(), rastrum::Error>(())
//! ```

mod batch;
mod derived;
mod doubled;
mod edits;
mod lens;
mod motion;
mod random;
mod renderer;
mod survey;
mod types;
mod viewpoint;
mod worlds;

pub use batch::Batch;
pub use derived::FlowTo;
pub use glam;
pub use renderer::{Renderer, RendererOptions};
pub use types::*;
pub use viewpoint::{Viewpoint, Views};

/// Changes to the CUDA pipelines themselves. Any release may change this module.
///
/// ```
/// use rastrum::experimental::{SourceFile, Stage};
///
/// let mut settings = rastrum::Settings::default();
/// (settings.pipeline, settings.experiment.tile_size) = (rastrum::Pipeline::Tiled, 16);
/// let own = SourceFile::new("fine.cu", r#"#include "tiled/tiled_fine.cu""#)?;
/// settings.experiment.stages.insert(Stage::Fine, own);
/// settings.validate()?;
/// # Ok::<(), rastrum::Error>(())
/// ```
pub mod experimental {
    pub use rastrum_core::{Experiment, SourceFile, Stage};
}

/// What the command and the Python package need beyond the library. Any release may change it.
#[doc(hidden)]
pub mod unstable {
    pub use crate::derived::FlowGoal;
    pub use crate::doubled::set_scene_separated;
    pub use crate::random::{Environments, RandomLight, ViewLight, stable_hash};
    pub use crate::renderer::{
        dissect, dry_renderer, from_backend, ignored_options, into_backend, on_device,
    };
    pub use crate::survey::{Extent, Silhouette, Survey};
    pub use crate::viewpoint::{Placement, swept_bounds};
    pub use crate::worlds::draw_each_part;
    pub use rastrum_core::{Backend, DrawList, check_version, encoding, megabytes, rules};
    pub use rastrum_core::{MeshArray, Normalization, each_setting, fixed_function};
    pub use rastrum_cpu::{Piece, Trace};
    pub use rastrum_cuda::{CudaBackend, RaceResult};
    pub use rastrum_gpu::{Consumer, Gpu, Nvrtc, RelaxedCapture};
    pub use rastrum_image as image;
    pub use rastrum_probe as probe;
    pub use rastrum_scene::{BopScene, bop_pose, is_bop_scene};
    pub use rastrum_scene::{MODEL_EXTENSIONS, Separation};
    pub use rastrum_scene::{load_cameras_and_files, local_origin};
    pub use rastrum_workloads::{Arrangements, SceneCache, Workload, Workloads};
}

/// The manual's examples are compiled too.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/reference/library.md")]
struct Manual;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/reference/motion.md")]
struct MotionManual;

#[cfg(doctest)]
#[doc = include_str!("../../../tests/first_release/manual.md")]
struct FirstReleaseManual;
