//! The sieve spares `tiled` the triangles that cover no sample. That it keeps all the others, in
//! order, is shown by every test on the `tiled` targets.

use glam::{DAffine3, DVec3};
use rastrum_core::{Cull, Size};
use rastrum_tests::{Canvas, Case, Outcome, Suite, Target, ensure, meshes};

use crate::occlusion::count;

pub fn register(suite: &mut Suite) {
    let tiled = [Target::EMULATED[0], Target::GPU[0]];
    suite.test_on(tiled, "setup_visits_only_what_covers_a_sample", only_what_covers_a_sample);
}

fn only_what_covers_a_sample(target: Target) -> Outcome {
    let canvas = Canvas::flat(Size::new(24, 24));
    let mut case = Case { cull: Cull::Back, ..canvas.case(meshes::ball(30)) };
    case.scene_mut().instances[0].world_from_model =
        DAffine3::from_translation(-8.0 * DVec3::Z) * DAffine3::from_scale(DVec3::splat(6.0));
    let (mut backend, settings) = (target.open(0)?, case.settings(target));
    let views = case.draw(&mut *backend, target)?;
    case.check(&views)?;
    let shown = views[0].visible_ids().len() as u64;
    let visited = count(&mut *backend, &case, &settings, "triangles_set_up")?;
    // The ball's bumps hide a few triangles that face the camera.
    ensure!((shown..shown * 5 / 4).contains(&visited), "{visited} are set up, and {shown} show");
    Ok(())
}
