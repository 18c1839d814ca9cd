//! Gives a renderer a scene that has not been searched for doubled faces.

use std::borrow::Cow;
use std::sync::Arc;

use rastrum_scene::{Separation, separate_doubled_faces_by};

use crate::{Renderer, Result, Scene};

/// The host sieves this many triangles in about the time that a primitive's launches take.
const TRIANGLES_PER_LAUNCH: usize = 1 << 10;

type Separated = Option<(Arc<Scene>, Separation)>;

/// Sets the valid `scene` with its doubled faces separated. Returns that form of it, if it has any.
///
/// Few scenes do, so CUDA is given the scene first, and sieves the arrays that it will draw. If a
/// later step fails, the renderer goes back to the scene that it was given before, without the
/// changes that were made to that. It never keeps an unseparated one.
pub fn set_scene_separated(renderer: &mut Renderer, scene: &Arc<Scene>) -> Result<Separated> {
    if renderer.cuda().is_none() {
        return separate(renderer, scene, false);
    }
    let before = renderer.scene.clone();
    renderer.set_scene(scene.clone())?;
    separate(renderer, scene, true).inspect_err(|_| _ = renderer.set_scene(before))
}

/// `is_set` is whether `renderer` has `scene` already.
fn separate(renderer: &mut Renderer, scene: &Arc<Scene>, is_set: bool) -> Result<Separated> {
    let sieve = |group: &[usize]| {
        let triangles: usize = group.iter().map(|&it| scene.primitives[it].element_count()).sum();
        let pays = triangles >= TRIANGLES_PER_LAUNCH * (group.len() + 3);
        renderer.cuda().filter(|_| pays).map_or(Ok(None), |cuda| cuda.sieve(group))
    };
    let mut separated = Cow::Borrowed(&**scene);
    let found = separate_doubled_faces_by(&mut separated, sieve)?;
    let found = found.map(|separation| (Arc::new(separated.into_owned()), separation));
    if found.is_some() || !is_set {
        renderer.set_scene(found.as_ref().map_or(scene, |(separated, _)| separated).clone())?;
    }
    Ok(found)
}
