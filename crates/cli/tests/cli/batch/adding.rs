//! Outputs may be added to a dataset. Those that are there stay for as long as they are true.

use std::fs;
use std::os::unix::fs::MetadataExt;

use rastrum_tests::Suite;
use serde_json::json;

use super::{SMALL, counts, files, keeps_images, model, transforms, with_models};
use crate::sandbox::{Sandbox, tests};

const COLOR: &str = "-o rgb_{view}.png";
const NORMAL: &str = "--save normal=n_{view}.png --normal-space camera";
const DEPTH: &str = "--save depth=./d/{view}.png --depth-scale 1000";

pub fn register(suite: &mut Suite) {
    tests!(
        suite,
        outputs_added_one_by_one_equal_one_run,
        only_what_is_lacking_is_rendered,
        outputs_go_when_the_asset_or_its_cameras_change,
        outputs_stay_if_adding_is_cut_short,
    );
}

fn done(sandbox: &Sandbox, options: &str) -> u64 {
    let line = format!("batch models --out out --json {SMALL} {options}");
    counts(sandbox.run(&line).exits(0))[0]
}

fn outputs_added_one_by_one_equal_one_run() {
    for resume in ["--resume", ""] {
        let sandbox = Sandbox::new();
        sandbox.write_textured("models");
        for options in [&format!("{DEPTH} --no-materials"), COLOR, NORMAL] {
            assert_eq!(done(&sandbox, &format!("{options} {resume}")), 1);
        }
        sandbox.run(&format!("batch models --out once {SMALL} {COLOR} {NORMAL} {DEPTH}")).exits(0);
        assert!(files(&sandbox, "out") == files(&sandbox, "once"));
        let listed = transforms(&sandbox, "out/m");
        let names = ["file_path", "normal_file_path", "depth_file_path"];
        assert_eq!(names.map(|key| &listed["frames"][1][key]), ["rgb_1.png", "n_1.png", "d/1.png"]);
        assert_eq!(listed["depth_scale"], json!(1000.0));
        assert_eq!(done(&sandbox, &format!("--resume {COLOR} {NORMAL}")), 0);
    }
}

fn only_what_is_lacking_is_rendered() {
    let sandbox = with_models(1);
    let inode = || fs::metadata(sandbox.path("out/m00/rgb_0.png")).unwrap().ino();
    done(&sandbox, COLOR);
    let first = inode();
    assert_eq!(done(&sandbox, &format!("--resume {COLOR} {NORMAL} {DEPTH}")), 1);
    assert!(inode() == first && files(&sandbox, "out").len() == 10);
}

fn outputs_go_when_the_asset_or_its_cameras_change() {
    for (change, number) in [("--fov 50", 0), ("--size 8x8", 0), ("--normalize", 0), ("", 1)] {
        let sandbox = with_models(1);
        done(&sandbox, COLOR);
        sandbox.write("models/m00.obj", model(number));
        done(&sandbox, &format!("--resume {NORMAL} {change}"));
        assert_eq!(files(&sandbox, "out").len(), 4, "{change}");
        assert_eq!(transforms(&sandbox, "out/m00")["frames"][0]["file_path"], "n_0.png");
    }
}

fn outputs_stay_if_adding_is_cut_short() {
    let sandbox = with_models(1);
    done(&sandbox, COLOR);
    let before = files(&sandbox, "out");
    fs::create_dir(sandbox.path("out/m00/n_1.png")).unwrap();
    sandbox.run(&format!("batch models --out out --resume {SMALL} {NORMAL}")).exits(1);
    assert_eq!(transforms(&sandbox, "out/m00")["frames"][0]["file_path"], "rgb_0.png");
    fs::remove_dir(sandbox.path("out/m00/n_1.png")).unwrap();
    // Even a camera file that a power cut has emptied costs no image.
    sandbox.write("out/m00/transforms.json", "");
    assert_eq!(done(&sandbox, &format!("--resume {NORMAL}")), 1);
    let after = files(&sandbox, "out");
    assert!(keeps_images(&before, &after) && after.len() == 7);
    assert_eq!(transforms(&sandbox, "out/m00")["frames"][0]["file_path"], "rgb_0.png");
}
