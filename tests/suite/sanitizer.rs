//! Few and small frames that still reach every rasterization kernel, for `compute-sanitizer`.

use rastrum_tests::cases::{Family, Scale};
use rastrum_tests::{Outcome, Suite, Target};

const FAMILIES: [&str; 8] = [
    "mixed_triangles",
    "crowded_tile",
    "near_plane",
    "hostile_values",
    "floor_to_the_horizon",
    "layers_back_to_front",
    "many_primitives",
    "view_batch",
];

pub fn register(suite: &mut Suite) {
    suite.test_on(Target::GPU, "frames", |target| draw(target, &FAMILIES));
    suite.test_on([Target::INDEXED[1]], "frames", |target| draw(target, &FAMILIES));
    let as_if_large =
        ["mesh_of_small_triangles", "long_slivers", "long_wedges", "layers_front_to_back"];
    suite.test_on([Target::IN_ROUNDS[1]], "frames", move |target| draw(target, &as_if_large));
    suite.test_on([Target::GPU[1]], "ordered_frames", crate::ordered::frames_without_races);
    suite.test_on([Target::GPU[1]], "lit_frames", crate::light::every_kernel);
    let tiny = Target::GPU.map(|target| Target { tiny_queues: true, ..target });
    suite.test_on(tiny, "frames", |target| draw(target, &["mixed_triangles", "near_plane"]));
}

fn draw(target: Target, families: &[&str]) -> Outcome {
    families.iter().try_for_each(|&name| {
        // A fresh back end has buffers that just fit, so that an overrun leaves them.
        let mut backend = target.open(0)?;
        let case = Family::named(name).case(0, Scale::SMALL);
        case.check(&case.draw(&mut *backend, target)?).map_err(|stop| stop.within(name))
    })
}
