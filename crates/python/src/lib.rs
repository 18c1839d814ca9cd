//! The extension module behind the Python package. The package's own code, in `python/rastrum`,
//! checks and converts what users give, so this takes arrays of one exact type and layout.

mod cameras;
mod changes;
mod command;
mod compose;
mod derived;
mod diff;
mod diff_scene;
mod discovery;
mod dlpack;
mod doubled;
mod environment;
mod errors;
mod files;
mod flow_goal;
mod gpu_array;
mod lights;
mod materials;
mod mesh;
mod missing;
mod objects;
mod pickles;
mod process;
mod random;
mod renderer;
mod scene;
mod settings;
mod signals;
mod views;
mod worlds;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    #[pymodule_export]
    use crate::cameras::{around, check_cameras, clip_from_view, load_cameras, look_at};
    #[pymodule_export]
    use crate::command::run_command;
    #[pymodule_export]
    use crate::compose::{changed, merged, ungrouped};
    #[pymodule_export]
    use crate::derived::is_derived;
    #[pymodule_export]
    use crate::diff::run_operator;
    #[pymodule_export]
    use crate::diff_scene::{placed_meshes, texels};
    #[pymodule_export]
    use crate::discovery::{add_nvrtc_folders, has_gpu};
    #[pymodule_export]
    use crate::environment::{Environment, scene_lighting};
    #[pymodule_export]
    use crate::errors::DeviceError;
    #[pymodule_export]
    use crate::files::{
        check_video, describe_output, encode_video, save_cameras, save_image, save_video,
    };
    #[pymodule_export]
    use crate::flow_goal::{flow_goal, second_states};
    #[pymodule_export]
    use crate::gpu_array::GpuArray;
    #[pymodule_export]
    use crate::materials::complete_material;
    #[pymodule_export]
    use crate::mesh::Mesh;
    #[pymodule_export]
    use crate::missing::Missing;
    #[pymodule_export]
    use crate::objects::{Survey, is_bop_scene, load_bop};
    #[pymodule_export]
    use crate::random::{RandomLight, asset_seed};
    #[pymodule_export]
    use crate::renderer::{Renderer, ignored_options};
    #[pymodule_export]
    use crate::scene::{Scene, local_origin};
    #[pymodule_export]
    use crate::settings::{Settings, Shader};

    #[pymodule_export]
    const MAX_IMAGE_SIDE: u32 = rastrum::unstable::rules::MAX_IMAGE_SIDE;
    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
