//! CUDA's ids against the fixed-function rasterizer's, on the benchmark workloads.

use rastrum_core::Output;
use rastrum_tests::{Outcome, Suite, Target, test_data};
use rastrum_workloads::{SceneCache, Workloads};

use super::Pair;
use crate::workloads::{ALLOWANCES, Allowance};

pub fn register(suite: &mut Suite) {
    for allowed in ALLOWANCES {
        let is_quick = allowed.workload.ends_with("-views");
        let targets = [Target::GPU[1]].into_iter().chain(is_quick.then_some(Target::CPU));
        suite.test_on(targets, allowed.workload, move |target| agree(target, allowed));
    }
}

fn agree(target: Target, allowed: Allowance) -> Outcome {
    // Without a GPU, this skips before a large scene is loaded.
    target.open(0)?;
    let workloads = Workloads::builtin();
    let workload = workloads.get(allowed.workload)?;
    let scene = SceneCache::new(test_data("bench/scenes")?).scene(workload)?;
    let mut pair = Pair::new(target, scene)?;
    pair.draw(&workload.cameras()?[..1], &workload.settings())?;
    let pictures = pair.read(Output::Triangle, 0)?;
    let [software, hardware] =
        pictures.each_ref().map(|picture| picture.image().as_u32().unwrap_or_default());
    allowed.check(software, hardware)
}
