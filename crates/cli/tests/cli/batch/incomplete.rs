//! An asset that lacks a texture or material library does not count as done.

use std::fs;

use rastrum_tests::Suite;
use serde_json::json;

use super::{SMALL, counts, files, folders, logged, with_models};
use crate::sandbox::{Ran, Sandbox, tests};

pub fn register(suite: &mut Suite) {
    tests!(
        suite,
        it_is_counted_apart_and_tried_again,
        it_is_done_if_no_output_needs_the_file,
        it_may_be_accepted,
        it_keeps_the_views_of_an_earlier_run,
    );
}

fn run(sandbox: &Sandbox, options: &str) -> Ran {
    sandbox.run(&format!("batch models --out out --resume {SMALL} {options}"))
}

/// With one whole model, and `m.obj` without the file `lost`.
fn lacking(lost: &str) -> Sandbox {
    let sandbox = with_models(1);
    sandbox.write_textured("models");
    fs::remove_file(sandbox.path("models").join(lost)).unwrap();
    sandbox
}

fn it_is_counted_apart_and_tried_again() {
    for lost in ["m.png", "m.mtl"] {
        let sandbox = lacking(lost);
        let ran = run(&sandbox, "").exits(1).prints("1 done, 0 skipped, 1 incomplete and 0 failed");
        assert!(ran.stderr.contains(&format!("incomplete: models/m.obj: it lacks {lost}")));
        let summary = run(&sandbox, "--json").exits(1).json();
        assert_eq!([&summary["done"], &summary["incomplete"], &summary["failed"]], [0, 1, 0]);
        assert_eq!(
            summary["incomplete_assets"],
            json!([{"input": "models/m.obj", "missing": [lost]}])
        );
        assert_eq!(logged(&sandbox, "incomplete")[1]["missing"], json!([lost]));
        assert_eq!(folders(&sandbox, "out"), ["m00"]);
        sandbox.write_textured("models");
        assert_eq!(counts(run(&sandbox, "--json").exits(0)), [1, 1, 0]);
    }
}

fn it_is_done_if_no_output_needs_the_file() {
    let sandbox = lacking("m.png");
    for options in ["--save depth={view}.npy --save normal={view}.png", "--no-materials"] {
        assert_eq!(counts(run(&sandbox, &format!("--json {options}")).exits(0)), [2, 0, 0]);
    }
    sandbox.write("models/m.mtl", "newmtl m\nmap_d holes.png\n");
    run(&sandbox, "--save depth={view}.npy").exits(1);
}

fn it_may_be_accepted() {
    let sandbox = lacking("m.png");
    let accepted = || counts(run(&sandbox, "--json --allow-incomplete").exits(0));
    assert_eq!([accepted(), accepted()], [[2, 0, 0], [0, 2, 0]]);
    assert!(logged(&sandbox, "done").iter().any(|line| line["missing"] == json!(["m.png"])));
    run(&sandbox, "").exits(1);
    // Another output that is added once the texture is back must not vouch for the old colour.
    sandbox.write_textured("models");
    let untextured = sandbox.image("out/m/color_000.png");
    run(&sandbox, "--save depth={view}.npy").exits(0);
    assert_eq!(accepted(), [1, 1, 0]);
    assert!(sandbox.image("out/m/color_000.png") != untextured);
}

fn it_keeps_the_views_of_an_earlier_run() {
    let sandbox = Sandbox::new();
    sandbox.write_textured("models");
    run(&sandbox, "").exits(0);
    let before = files(&sandbox, "out");
    fs::remove_file(sandbox.path("models/m.png")).unwrap();
    run(&sandbox, "").exits(1);
    assert!(files(&sandbox, "out") == before);
}
