//! Runs the commands of `docs/reference/batch.md`.

use std::path::Path;
use std::process::Command;

use rastrum_tests::Suite;

use super::{folders, with_models};
use crate::sandbox::{Ran, SQUARE, tests};

const MANUAL: &str = include_str!("../../../../../docs/reference/batch.md");

pub fn register(suite: &mut Suite) {
    tests!(suite, the_manuals_commands_work);
}

fn the_manuals_commands_work() {
    let sandbox = with_models(2);
    sandbox.write("models/torn.glb", "glTF");
    sandbox.write("scan/mesh.obj", SQUARE);
    sandbox.write("scan/sparse/0/cameras.txt", "1 SIMPLE_RADIAL 40 30 35 20 15 0.01\n");
    let images = "1 1 0 0 0 0 0 4 1 IMG_0007.JPG\n\n2 1 0 0 0 0 0 5 1 left/IMG_0009.JPG\n\n";
    sandbox.write("scan/sparse/0/images.txt", images);
    let programs = Path::new(env!("CARGO_BIN_EXE_rastrum")).parent().unwrap().display();
    let blocks = MANUAL.split("```sh\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    for block in blocks.filter(|block| !block.starts_with("cargo ")) {
        let script = block.replace("--backend cuda", "--backend cpu").replace("512x512", "32x32");
        // Each task of a job array.
        for task in 0..if script.contains("#SBATCH") { 8 } else { 1 } {
            let mut shell = Command::new("bash");
            shell.args(["-uc", &script]).current_dir(sandbox.path(""));
            shell.env("PATH", format!("{programs}:{}", std::env::var("PATH").unwrap()));
            let ran = Ran::from(shell.env("SLURM_ARRAY_TASK_ID", task.to_string()));
            let is_the_torn_model = ran.code == Some(1) && ran.stderr.contains("torn.glb");
            assert!(ran.code == Some(0) || is_the_torn_model, "{script}\n{}", ran.stderr);
        }
    }
    assert_eq!([folders(&sandbox, "dataset"), folders(&sandbox, "renders")], [["m00", "m01"]; 2]);
    assert!(
        sandbox.path("dataset/m01/depth_023.exr").exists() && sandbox.path("sheet.png").exists()
    );
    let depth = sandbox.image("truth/mesh/depth/left/IMG_0009.npy");
    assert!((depth.as_f32().unwrap()[15 * 40 + 20] - 5.0).abs() < 1e-4);
}
