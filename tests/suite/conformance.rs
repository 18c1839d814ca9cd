//! Every family of random frames, on every target, against the oracle.

use rastrum_cuda::Clustering;
use rastrum_tests::cases::{FAMILIES, Family, Scale};
use rastrum_tests::{Outcome, Suite, Target, ensure, for_seeds};

/// The fewest triangles that a family must show, lest it pass by drawing next to nothing.
const MIN_VISIBLE: usize = 8;

pub fn register(suite: &mut Suite) {
    for family in FAMILIES {
        suite.test_on(Target::every_variant(), family.name, |target| check(family, target));
    }
    // Rounds stand for a very large frame, where small triangles have a path of their own.
    let as_if_large = Target::IN_ROUNDS.map(|it| Target { clustering: Clustering::Never, ..it });
    for name in ["small_triangles", "mesh_of_small_triangles"] {
        suite.test_on(as_if_large, name, move |target| check(&Family::named(name), target));
    }
}

fn check(family: &Family, target: Target) -> Outcome {
    let scale = Scale::of(target);
    let mut visible = 0;
    for_seeds(scale.seeds, |seed, _| {
        let mut backend = target.open(seed)?;
        let case = family.case(seed, scale);
        let views = case.draw(&mut *backend, target)?;
        visible += views.iter().map(|view| view.visible_ids().len()).sum::<usize>();
        case.check(&views)
    })?;
    ensure!(visible >= MIN_VISIBLE, "only {visible} triangles are visible, which proves little");
    Ok(())
}
