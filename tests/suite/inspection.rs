//! The views into a back end that the viewer shows.

use std::collections::BTreeSet;

use rastrum_core::inspect::{Aspect, Route};
use rastrum_core::pixel_history::Fate;
use rastrum_core::{
    AlphaMode, Compare, Cull, DrawState, Pipeline, Size, Stencil, StencilOperation,
};
use rastrum_tests::{Canvas, Outcome, Painted, Processor, Suite, Target, ensure, meshes};

const SIZE: Size = Size::new(256, 192);

pub fn register(suite: &mut Suite) {
    suite.test_on(Target::all(), "routes_and_tile_loads", routes_and_tile_loads);
    suite.test_on(Target::all(), "clusters", clusters);
    suite.test("a_pixels_history_gives_each_fragments_fate", fates);
}

fn routes_and_tile_loads(target: Target) -> Outcome {
    let canvas = Canvas::flat(SIZE);
    let corner = |x, y, side| canvas.triangle([[x, y], [x, y + side], [x + side, y]], 4.0);
    let mut through_near_plane = corner(200.0, 4.0, 20.0);
    through_near_plane[1].z = 1.0;
    let large = corner(4.0, 34.0, 150.0);
    let triangles =
        [corner(4.0, 4.0, 2.0), corner(40.0, 4.0, 14.0), large, large, large, through_near_plane];
    let case = canvas.case(meshes::soup(triangles));
    let mut backend = target.open(1)?;
    backend.set_scene(case.scene.clone())?;
    let inspector = backend.inspector().ok_or("there is no inspector")?;
    let mut dissect = |aspect| inspector.dissect(&canvas.camera, &case.settings(target), aspect);
    let at = |map: &[u32], (x, y): (usize, usize)| map[y * SIZE.width as usize + x];

    let expected = match (target.processor, target.pipeline) {
        (Processor::Cpu, _) => [Route::Tiled, Route::Tiled, Route::Tiled, Route::Clipped],
        (_, Pipeline::Tiled) => [Route::Tiled; 4],
        _ => [Route::Tiny, Route::Medium, Route::Tiled, Route::Clipped],
    };
    let routes = dissect(Aspect::Route)?;
    let found = [(4, 4), (42, 6), (20, 70), (202, 5)].map(|pixel| at(&routes, pixel));
    ensure!(found == expected.map(|route| route as u32), "the routes are {found:?}");
    ensure!(at(&routes, (250, 190)) == 0, "the background has a route");

    let loads = dissect(Aspect::TileLoad)?;
    let found = [(20, 70), (250, 190)].map(|pixel| at(&loads, pixel));
    ensure!(found == [3, 0], "the loads are {found:?}");
    Ok(())
}

fn fates() -> Outcome {
    let canvas = Canvas::flat(SIZE);
    let layer = |distance, alpha| {
        let corners = canvas.triangle([[60.0, 30.0], [60.0, 90.0], [120.0, 30.0]], distance);
        (corners, [0.5, 0.25, 1.0, alpha])
    };
    let (mut frame, mut back, mut stenciled) =
        (Painted::new(Target::CPU, &canvas), layer(2.0, 1.0), DrawState::OPAQUE);
    back.0.reverse();
    stenciled.stencil = Some(Stencil::new(Compare::Equal, 1, StencilOperation::Keep));
    frame.add([layer(3.0, 0.5), layer(3.5, 0.5), layer(6.0, 0.5)], true, None);
    frame.add(
        [layer(5.0, 1.0), layer(4.0, 1.0), layer(4.0, 1.0), back, layer(2.0, 0.1)],
        false,
        None,
    );
    frame.add([layer(2.0, 1.0)], false, Some(stenciled));
    frame.scene.materials[0].alpha_mode = AlphaMode::Mask { cutoff: 0.5 };
    frame.settings.cull = Cull::Back;
    let mut backend = Target::CPU.open(0)?;
    frame.draw(&mut *backend)?;
    let inspector = backend.inspector().ok_or("there is no inspector")?;
    let mut history = |pixel| inspector.history(&frame.camera, &frame.settings, pixel);

    let found: Vec<_> = history([70, 41])?[0].iter().map(|it| (it.id, it.fate)).collect();
    use Fate::*;
    let opaque = [(4, Written), (5, Written), (6, FailedDepth), (7, Culled), (8, Masked)];
    let later = [(9, FailedStencil), (3, FailedDepth), (2, Blended), (1, Blended)];
    ensure!(found == [&opaque[..], &later].concat(), "the history is {found:?}");
    ensure!(history([119, 89])? == [[]], "a pixel beside the triangles has a history");
    ensure!(history([SIZE.width, 0]).is_err(), "a pixel outside the image has a history");
    Ok(())
}

fn clusters(target: Target) -> Outcome {
    let canvas = Canvas::flat(SIZE);
    let case = canvas.case(meshes::sheet([32, 24], |at| canvas.point(at * canvas.extent(), 4.0)));
    let mut backend = target.open(1)?;
    backend.set_scene(case.scene.clone())?;
    let inspector = backend.inspector().ok_or("there is no inspector")?;
    let map = inspector.dissect(&canvas.camera, &case.settings(target), Aspect::Cluster)?;
    let numbers = BTreeSet::from_iter(map);
    ensure!(!numbers.contains(&0), "the sheet fills the image, but the background shows");
    ensure!((4..=32).contains(&numbers.len()), "1,536 triangles make {} clusters", numbers.len());
    Ok(())
}
