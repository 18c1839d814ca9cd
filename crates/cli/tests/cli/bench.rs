//! `bench`. No test here judges a time.

use rastrum_tests::Suite;
use serde_json::json;

use crate::sandbox::{Sandbox, tests};

const WORKLOADS: &str = r#"{
  "squares": {"mesh": "square.obj", "grid": {"count": [2, 2, 1], "step": [2, 2, 0]},
              "views": {"count": 2, "turn": "eye"}, "size": [16, 16],
              "eye": [1, 1, 2], "target": [1, 1, 0], "yfov": 90, "near": 0.1, "far": 9},
  "field":   {"mesh": {"quads": 4, "height": 0.1}, "size": [16, 8],
              "eye": [0, 2, 1], "target": [0, 0, 0], "yfov": 40, "near": 0.1, "far": 9}
}"#;

const BENCH: &str = "bench w.json --scenes . --backend cpu --frames 3";

pub fn register(suite: &mut Suite) {
    tests!(
        suite,
        reports_figures_and_saves_ids,
        shows_the_change_from_a_baseline,
        faults_come_first
    );
}

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("w.json", WORKLOADS);
    sandbox
}

fn reports_figures_and_saves_ids() {
    let sandbox = sandbox();
    let report = sandbox.run(&format!("{BENCH} --save-ids ids --json")).exits(0).json();
    let squares = &report["workloads"]["squares"];
    assert!(report["backend"] == "cpu" && report["device"].is_string());
    assert!(squares["triangles"] == 8 && squares["views"] == 2, "{squares}");
    for key in ["ms", "wall_ms", "memory_bytes"] {
        assert!(squares[key].as_f64().unwrap() > 0.0, "{key}");
    }
    assert!(!squares["stages"].as_object().unwrap().is_empty());

    // Copies run along x first, and row 0 is the top.
    let ids = sandbox.image("ids/squares.npy");
    let copy_at = |x: usize, y: usize| ids.as_u32().unwrap()[16 * y + x].div_ceil(2);
    assert_eq!([copy_at(3, 12), copy_at(12, 12), copy_at(3, 3), copy_at(12, 3)], [1, 2, 3, 4]);

    let options = "--only squares --save-ids all --all-views --blend --msaa 4 --shading pbr";
    sandbox.run(&format!("{BENCH} {options}")).exits(0);
    let stack = std::fs::read(sandbox.path("all/squares.npy")).unwrap();
    assert!(String::from_utf8_lossy(&stack).contains("(2, 16, 16"));
    assert!(!sandbox.path("all/field.npy").exists());
}

fn shows_the_change_from_a_baseline() {
    let sandbox = sandbox();
    let old = json!({"backend": "cpu", "workloads": {"field": {"ms": 1e12}}});
    sandbox.write("old.json", old.to_string());
    sandbox
        .run(&format!("{BENCH} --baseline old.json --save-json new.json"))
        .exits(0)
        .prints("-100.0%");
    let again = sandbox.run(&format!("{BENCH} --baseline new.json --json")).exits(0).json();
    let saved: serde_json::Value = serde_json::from_str(&sandbox.text("new.json")).unwrap();
    let [baseline, before] =
        [&again["workloads"]["field"]["baseline_ms"], &saved["workloads"]["field"]["ms"]];
    assert!((baseline.as_f64().unwrap() / before.as_f64().unwrap() - 1.0).abs() < 1e-9);
}

fn faults_come_first() {
    let sandbox = sandbox();
    sandbox.run(&format!("{BENCH} --only bunny")).fails_with("use one of squares, field");
    sandbox
        .run(&format!("{BENCH} --baseline w.json"))
        .fails_with("not the JSON of `rastrum bench`");
    sandbox.run(&format!("{BENCH} --save-json no/new.json")).fails_with("does not exist");
    sandbox.run(&format!("{BENCH} --msaa 5")).fails_with("msaa is 5");
    sandbox.run("bench w.json --scenes elsewhere").fails_with("square.obj");
}
