//! Shades fragments by the formulas of `docs/reference/shading.md`, one in each vector lane.
//!
//! Nothing is kept for a triangle: each lane fetches and projects its own, so tiny triangles fill
//! vectors as well as large ones.

mod footprint;
mod lit;
mod material;
mod normal;
mod quantity;
mod queue;
mod sampler;
mod scene_view;
mod shader;
mod surface;
mod weights;

pub use quantity::Quantity;
pub use queue::{Shaded, ShadingQueue};
pub use scene_view::SceneView;
pub use shader::{Shader, ViewShader};
