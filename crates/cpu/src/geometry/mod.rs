//! What is prepared once for a scene.

pub mod clusters;

use std::sync::Arc;

use rastrum_core::shading::MipChains;
use rastrum_core::{DrawList, Scene};

use clusters::Cluster;

/// A scene with all that does not depend on the camera.
#[derive(Default)]
pub struct PreparedScene {
    pub scene: Arc<Scene>,
    pub draws: DrawList,
    /// The clusters of each primitive.
    pub clusters: Vec<Vec<Cluster>>,
    pub mips: MipChains,
}
