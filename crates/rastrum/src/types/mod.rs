//! What is public of the inner crates. Each example is shown above its item's own documentation.

mod arrays;
mod camera;
mod draw_state;
mod files;
mod gpu_mesh;
mod material;
mod results;
mod scene;
mod settings;

pub use arrays::*;
pub use camera::*;
pub use draw_state::*;
pub use files::*;
pub use gpu_mesh::*;
pub use material::*;
pub use results::*;
pub use scene::*;
pub use settings::*;
