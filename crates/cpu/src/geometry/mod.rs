//! What is prepared once for a scene.

pub mod clusters;

use rastrum_core::MovableScene;
use rastrum_core::shading::MipChains;

use clusters::Cluster;

/// A scene with all that does not depend on the camera.
#[derive(Default)]
pub struct PreparedScene {
    pub scene: MovableScene,
    /// The clusters of each primitive.
    pub clusters: Vec<Vec<Cluster>>,
    pub mips: MipChains,
}
