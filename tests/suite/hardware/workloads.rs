//! CUDA's ids against the fixed-function rasterizer's, on the benchmark workloads.

use rastrum_core::Output;
use rastrum_tests::{Outcome, Suite, Target, ensure, test_data};
use rastrum_workloads::{SceneCache, Workloads};

use super::Pair;

/// The pixels of view 0 whose id may differ, and those that only one of the two may cover.
/// Sibenik has coincident faces, whose ids turn on how depth is rounded.
const ALLOWED: [(&str, usize, usize); 9] = [
    ("sponza", 100, 2),
    ("sibenik", usize::MAX, 2),
    ("bunny", 100, 2),
    ("dragon", 100, 2),
    ("dragons-16", 100, 2),
    ("dragons-1024", 600, 10),
    ("layers", 10, 2),
    ("bunny-views", 10, 2),
    ("sponza-views", 5, 2),
];

pub fn register(suite: &mut Suite) {
    for (name, ids, covered) in ALLOWED {
        let is_quick = name.ends_with("-views");
        let targets = [Target::GPU[1]].into_iter().chain(is_quick.then_some(Target::CPU));
        suite.test_on(targets, name, move |target| agree(target, name, [ids, covered]));
    }
}

fn agree(target: Target, name: &str, allowed: [usize; 2]) -> Outcome {
    // Without a GPU, this skips before a large scene is loaded.
    target.open(0)?;
    let workloads = Workloads::builtin();
    let workload = workloads.get(name)?;
    let scene = SceneCache::new(test_data("bench/scenes")?).scene(workload)?;
    let mut pair = Pair::new(target, scene)?;
    pair.draw(&workload.cameras()?[..1], &workload.settings())?;
    let pictures = pair.read(Output::Triangle, 0)?;
    let [software, hardware] =
        pictures.each_ref().map(|picture| picture.image().as_u32().unwrap_or_default());
    let differing = || software.iter().zip(hardware).filter(|(a, b)| a != b);
    let (ids, covered) =
        (differing().count(), differing().filter(|(a, b)| **a == 0 || **b == 0).count());
    println!("{name}, {target} against wgpu: {ids} ids differ, {covered} in being covered");
    ensure!(software.iter().any(|&id| id > 0), "nothing was drawn");
    ensure!(ids <= allowed[0] && covered <= allowed[1], "{ids} and {covered} are over {allowed:?}");
    Ok(())
}
