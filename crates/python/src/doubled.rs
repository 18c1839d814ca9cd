//! The form of a scene in which doubled faces show their fronts only.

use std::sync::Arc;

use rastrum::unstable::Separation;

use crate::scene::Scene;

/// For each piece of a mesh, as pairs of u32: each vertex's number in the whole mesh, and 1 if its
/// normal was reversed. A mesh that stays whole has no pieces.
type Pieces = Vec<Vec<u8>>;

/// That form of a scene, the pieces of each mesh and any warning.
pub type Separated = (Scene, Vec<Pieces>, Option<String>);

pub fn for_python((scene, done): (Arc<rastrum::Scene>, Separation)) -> Separated {
    let bytes = |sources: &Vec<(u32, bool)>| {
        let words = sources.iter().flat_map(|&(vertex, reversed)| [vertex, reversed.into()]);
        words.flat_map(u32::to_ne_bytes).collect()
    };
    let pieces = done.pieces.iter().map(|mesh| mesh.iter().map(bytes).collect()).collect();
    (Scene(scene), pieces, done.warning)
}
