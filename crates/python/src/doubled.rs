//! The form of a scene in which doubled faces show their fronts only.

use std::borrow::Cow;
use std::sync::Arc;

use pyo3::prelude::*;

use crate::process::work;
use crate::scene::Scene;

/// For each piece of a mesh, as pairs of u32: each vertex's number in the whole mesh, and 1 if its
/// normal was reversed. A mesh that stays whole has no pieces.
type Pieces = Vec<Vec<u8>>;

/// That form of a scene, the pieces of each mesh and any warning.
type Separated = (Scene, Vec<Pieces>, Option<String>);

/// `None` if no face is doubled.
#[pyfunction]
pub fn separate_doubled_faces(py: Python, scene: &Scene) -> PyResult<Option<Separated>> {
    let bytes = |sources: &Vec<(u32, bool)>| {
        let words = sources.iter().flat_map(|&(vertex, reversed)| [vertex, reversed.into()]);
        words.flat_map(u32::to_ne_bytes).collect()
    };
    work(py, || {
        let mut separated = Cow::Borrowed(&*scene.0);
        Ok(rastrum::unstable::separate_doubled_faces(&mut separated)?.map(|done| {
            let pieces = done.pieces.iter().map(|mesh| mesh.iter().map(bytes).collect()).collect();
            (Scene(Arc::new(separated.into_owned())), pieces, done.warning)
        }))
    })
}
