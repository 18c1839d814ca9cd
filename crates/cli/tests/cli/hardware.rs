//! The CPU against a fixed-function rasterizer, which in CI is lavapipe.

use rastrum::BackendKind;
use rastrum_tests::{Outcome, Suite, test_data};

use crate::sandbox::{Ran, Sandbox, require};

const MOST_PER_MILLION: f64 = 100.0;

const SCENES: [(&str, &str); 5] = [
    ("garden.glb", ""),
    ("rules/fill-rule.obj", ""),
    ("rules/interlocked.obj", ""),
    ("rules/ties.obj", "--eye 0,0,10 --target 0,0,0 --ortho 32"),
    ("rules/clipping.obj", "--eye 0,1,4 --target 0,0.6,0 --fov 60 --near 1 --far 30"),
];

pub fn register(suite: &mut Suite) {
    for (scene, camera) in SCENES {
        suite.test(scene, move || {
            require(BackendKind::Wgpu)?;
            let line =
                format!("compare scenes/{scene} {camera} --backends cpu,wgpu --ids-only --json");
            agree(Sandbox::with_project_folder("scenes").run(&line))
        });
    }
    for model in ["Duck/glTF/Duck.gltf", "DamagedHelmet/glTF-Binary/DamagedHelmet.glb"] {
        suite.test(&format!("passes_by_default::{model}"), move || {
            require(BackendKind::Wgpu)?;
            let sandbox = Sandbox::new();
            let mut command = sandbox.command("compare --backends cpu,wgpu --size 400x300 --json");
            command.arg(test_data("corpus/gltf/samples")?.join(model));
            let comparison = Ran::from(&mut command).exits(0).json()["comparisons"][0].take();
            let filtered = &comparison["causes"]["texture_filtering"];
            rastrum_tests::ensure!(*filtered != 0, "no difference needed explaining");
            Ok(())
        });
    }
    suite.test("a_wireframe_passes_by_default", || {
        require(BackendKind::Wgpu)?;
        let sandbox = Sandbox::new();
        let mut command = sandbox.command("compare --backends cpu,wgpu --size 400x300 --wireframe");
        command.arg(test_data("corpus/gltf/samples/Duck/glTF/Duck.gltf")?);
        Ran::from(&mut command).exits(0).prints("the border of a wire");
        Ok(())
    });
    for workload in ["bunny", "dragon", "sponza"] {
        suite.test(workload, move || {
            require(BackendKind::Wgpu)?;
            let sandbox = Sandbox::with_project_folder("bench");
            let mut command =
                sandbox.command("compare bench/workloads.json --backends cpu,wgpu --json");
            command.args(["--workload", workload, "--scenes"]).arg(test_data("bench/scenes")?);
            agree(Ran::from(&mut command))
        });
    }
}

/// Few ids differ, and rounding accounts for each.
fn agree(ran: Ran) -> Outcome {
    rastrum_tests::ensure!(matches!(ran.code, Some(0 | 1)), "{}", ran.stderr);
    let mut comparison = ran.json()["comparisons"][0].take();
    comparison["listed"].take();
    let [differing, pixels] =
        ["differing_ids", "pixels"].map(|key| comparison[key].as_f64().unwrap());
    rastrum_tests::ensure!(differing * 1e6 / pixels <= MOST_PER_MILLION, "{comparison}");
    rastrum_tests::ensure!(comparison["causes"]["unexplained"] == 0, "{comparison}");
    Ok(())
}
