//! A dataset that release 0.1 began. The folder `first_release` is as that release left it, and
//! must never be rewritten to make these pass.
//!
//! It ran `JOB` with `OUTPUTS`. `plain`, `painted`, `doubled` and `lit` are finished, and so is `bare`, whose
//! material library is missing. `torn` was cut short while it was being replaced, and `late` came later.

use std::fs;
use std::path::Path;

use rastrum_tests::Suite;

use super::{counts, files, folders, keeps_images, logged, transforms};
use crate::sandbox::{Sandbox, tests};

const JOB: &str = "batch models --out out --resume --json --backend cpu --size 8x8 --normalize \
                   --views orbit:2 --seed 1";
const OUTPUTS: &str = "-o c{view}.png --save depth=d{view}.png --depth-scale 1000";
const FOLDERS: [&str; 7] = ["bare", "doubled", "late", "lit", "painted", "plain", "torn"];

pub fn register(suite: &mut Suite) {
    tests!(suite, it_resumes_without_losing_a_file, an_output_may_be_added, it_may_grow);
}

fn dataset() -> Sandbox {
    let (sandbox, root) = (Sandbox::new(), Path::new(env!("CARGO_MANIFEST_DIR")));
    sandbox.copy_in(&root.join("tests/cli/batch/first_release"), "".as_ref());
    sandbox
}

fn it_resumes_without_losing_a_file() {
    let sandbox = dataset();
    let (before, old_lines) = (files(&sandbox, "out"), logged(&sandbox, "done").len());
    let summary = sandbox.run(&format!("{JOB} {OUTPUTS}")).exits(1).json();
    assert_eq!([&summary["skipped"], &summary["incomplete"], &summary["failed"]], [2, 1, 0]);
    let redone = logged(&sandbox, "done").split_off(old_lines);
    let mut redone = Vec::from_iter(redone.iter().map(|line| line["folder"].as_str().unwrap()));
    redone.sort();
    // Doubled faces and a scene's own lights are drawn otherwise today.
    assert_eq!(redone, ["doubled", "late", "lit", "torn"]);
    let after = files(&sandbox, "out");
    assert!(before.keys().all(|name| after.contains_key(name)) && after.len() == 5 * FOLDERS.len());
    for name in ["bare", "painted", "plain"] {
        assert!(before.iter().filter(|it| it.0.starts_with(name)).all(|it| after[it.0] == *it.1));
    }
    let again = sandbox.run(&format!("{JOB} {OUTPUTS} --allow-incomplete")).exits(0);
    assert!(counts(again) == [0, 7, 0] && files(&sandbox, "out") == after);
}

fn an_output_may_be_added() {
    let sandbox = dataset();
    let finished = ["bare", "lit", "painted", "plain"].map(|name| format!("out/{name}"));
    let before = finished.each_ref().map(|folder| files(&sandbox, folder));
    assert_eq!(
        counts(sandbox.run(&format!("{JOB} --save normal=n{{view}}.png")).exits(0)),
        [7, 0, 0]
    );
    for (folder, before) in finished.iter().zip(before) {
        assert!(keeps_images(&before, &files(&sandbox, folder)), "{folder}");
        let listed = transforms(&sandbox, folder);
        let keys = ["file_path", "depth_file_path", "normal_file_path"];
        assert_eq!(keys.map(|key| &listed["frames"][1][key]), ["c1.png", "d1.png", "n1.png"]);
        assert_eq!(listed["depth_scale"], 1000.0);
    }
}

fn it_may_grow() {
    let sandbox = dataset();
    let before = files(&sandbox, "out/plain");
    fs::create_dir(sandbox.path("models/more")).unwrap();
    fs::copy(sandbox.path("square.obj"), sandbox.path("models/more/plain.obj")).unwrap();
    sandbox.run(&format!("{JOB} {OUTPUTS} --allow-incomplete")).exits(0);
    assert_eq!(folders(&sandbox, "out").len(), FOLDERS.len() + 1);
    assert!(files(&sandbox, "out/plain") == before);
}
