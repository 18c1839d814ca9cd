//! An exact, ordered software rasterizer for CUDA and the CPU.
//!
//! [`load`] a [`Scene`] or build one, aim cameras at it with a [`Viewpoint`], draw it with a
//! [`Renderer`], and [`save`] the images.
//!
//! ```no_run
//! use rastrum::{LoadOptions, Output, Renderer, Settings, Viewpoint, WriteOptions};
//!
//! let scene = rastrum::load("helmet.glb", &LoadOptions::default())?.scene;
//! let settings = Settings::default();
//! let cameras = Viewpoint::default().frame(&scene, settings.size)?;
//!
//! let mut renderer = Renderer::new()?;
//! renderer.set_scene(scene)?;
//! renderer.draw(&cameras, &settings)?;
//! let color = renderer.read(Output::Color, 0)?;
//! rastrum::save("helmet.png", &color, Output::Color, &WriteOptions::default())?;
//! # Ok::<(), rastrum::Error>(())
//! ```

mod arrays;
mod lens;
mod normalize;
mod renderer;
mod types;
mod viewpoint;

pub use glam;
pub use rastrum_image::WriteOptions;
/// Saves an image as PNG, EXR or NPY.
///
/// ```no_run
/// # use rastrum::{Output, WriteOptions};
/// # let renderer = &mut rastrum::Renderer::new()?;
/// let depth = renderer.read(Output::Depth, 0)?;
/// rastrum::save("depth.exr", &depth, Output::Depth, &WriteOptions::default())?;
/// # Ok::<(), rastrum::Error>(())
/// ```
///
pub use rastrum_image::write as save;
/// ```
/// let garden = rastrum::load(rastrum::DEMO_SCENE, &Default::default())?.scene;
/// assert!(garden.triangle_count() > 0);
/// # Ok::<(), rastrum::Error>(())
/// ```
///
pub use rastrum_scene::DEMO_SCENE;
/// Loads a scene file.
///
/// ```no_run
/// let loaded = rastrum::load("bunny.obj", &rastrum::LoadOptions::default())?;
/// println!("{} triangles, warnings: {:?}", loaded.scene.triangle_count(), loaded.warnings);
/// # Ok::<(), rastrum::Error>(())
/// ```
///
pub use rastrum_scene::load;
/// ```no_run
/// let views = rastrum::load_cameras("sparse/0")?;
/// std::fs::write("transforms.json", rastrum::transforms_json(&views)?)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub use rastrum_scene::load_cameras;
pub use rastrum_scene::{
    AnimationInfo, CalibratedCamera, Distortion, LoadOptions, LoadedScene, transforms_json,
};
pub use renderer::{Renderer, RendererOptions};
pub use types::*;
pub use viewpoint::{Viewpoint, Views};

/// Changes to the CUDA pipelines themselves. Any release may change this module.
pub mod experimental {
    pub use rastrum_core::{Experiment, SourceFile, Stage};
}

/// What the command and the Python package need beyond the library. Any release may change it.
#[doc(hidden)]
pub mod unstable {
    pub use crate::arrays::*;
    pub use crate::normalize::Normalization;
    pub use crate::renderer::readout::read_views;
    pub use crate::renderer::{dry_renderer, into_backend, on_device};
    pub use rastrum_core::{Backend, DrawList, encoding, megabytes, rules};
    pub use rastrum_cpu::{Piece, Trace};
    pub use rastrum_cuda::{CudaBackend, Gpu, Nvrtc, RaceResult, probe};
    pub use rastrum_image as image;
    pub use rastrum_scene::MODEL_EXTENSIONS;
    pub use rastrum_workloads::{SceneCache, Workload, Workloads};
}

/// The manual's examples are compiled too.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/library.md")]
struct Manual;
