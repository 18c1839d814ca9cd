//! `bench`. No test here judges a time.

use std::collections::HashMap;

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
        a_baseline_of_other_work_is_not_compared,
        faults_come_first,
        worlds_are_timed_lit_and_by_stage,
        a_scene_file_is_timed_as_it_is,
        the_csv_has_stage_times_and_counters,
        a_sweep_gives_json_csv_and_a_chart,
        a_bad_sweep_times_nothing,
        triangles_have_the_size_asked_for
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
    // As PowerShell saves what a command prints.
    let utf16: Vec<u8> =
        format!("\u{feff}{old}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    sandbox.write("old.json", utf16);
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

fn a_baseline_of_other_work_is_not_compared() {
    let sandbox = sandbox();
    sandbox.run(&format!("{BENCH} --save-json old.json")).exits(0);
    let again = |options: &str| sandbox.run(&format!("{BENCH} --baseline old.json {options}"));
    again("--size 32x32").fails_with("at 16x16, so it cannot be compared at 32x32");
    assert!(again("--msaa 4").exits(0).stderr.contains("the baseline had another --msaa"));
    sandbox.write("w.json", WORKLOADS.replace(r#""quads": 4"#, r#""quads": 5"#));
    let workloads = &again("--json").exits(0).json()["workloads"];
    assert!(workloads["squares"]["baseline_ms"].is_f64());
    assert!(workloads["field"]["baseline_ms"].is_null());
}

fn a_scene_file_is_timed_as_it_is() {
    let sandbox = sandbox();
    let (bench, view) =
        ("bench square.obj --backend cpu --frames 1", "--size 16x16 --views orbit:3");
    let report = sandbox.run(&format!("{bench} {view} --save-ids . --json")).exits(0).json();
    let square = &report["workloads"]["square"];
    assert!(square["triangles"] == 2 && square["views"] == 3, "{report}");
    let saves = "--save triangle={view}.npy --save-cameras c.json";
    sandbox.run(&format!("render square.obj {view} {saves}")).exits(0);
    assert!(sandbox.image("square.npy") == sandbox.image("0.npy"));

    sandbox.run(&format!("{bench} --cameras c.json --size 16x16 --shading pbr")).exits(0);
    sandbox.run(&format!("{bench} --cameras c.json")).fails_with("give --size");
    sandbox.run(&format!("{bench} --only field")).fails_with("for a workload file");
    sandbox.run(&format!("{bench} --save-csv square.obj")).fails_with("it is an input");
    sandbox.run(&format!("{BENCH} --fov 30")).fails_with("its own scene and camera");
    sandbox.write("model.fbx", "Kaydara");
    sandbox.run("bench model.fbx").fails_with("not a workload file");
}

fn the_csv_has_stage_times_and_counters() {
    let sandbox = sandbox();
    let backends = "--backend cpu,cuda --emulate --frames 1 --warmups 0 --only field";
    let line = format!("bench w.json {backends} --save-csv s.csv --json");
    let (report, csv) = (sandbox.run(&line).exits(0).json(), sandbox.text("s.csv"));
    let mut reader = csv::Reader::from_reader(csv.as_bytes());
    let rows: Vec<HashMap<String, String>> = reader.deserialize().map(Result::unwrap).collect();
    for (row, run) in rows.iter().zip([&report, &report["others"][0]]) {
        for (key, prefix) in [("stages", "stage_ms."), ("counters", "counter.")] {
            let expected = run["workloads"]["field"][key].as_object().unwrap();
            let filled = row.iter().filter(|it| it.0.starts_with(prefix) && !it.1.is_empty());
            assert!(!expected.is_empty() && filled.count() == expected.len(), "{csv}");
            for (name, value) in expected {
                let cell: f64 =
                    row[&format!("{prefix}{}", name.replace(' ', "_"))].parse().unwrap();
                assert!((cell - value.as_f64().unwrap()).abs() < 1e-9, "{name} in {csv}");
            }
        }
    }
    assert_eq!(rows.len(), 2);
}

fn worlds_are_timed_lit_and_by_stage() {
    let sandbox = Sandbox::new();
    let rings = r#""mesh": {"rings": 2}, "views": {"count": 2, "turn": "eye"}, "size": [24, 24],
        "eye": [5, 5, 0], "target": [0, 0.5, 0], "yfov": 50, "near": 0.1, "far": 99"#;
    sandbox.write("w.json", format!(r#"{{"two": {{{rings}, "worlds": 2}}, "one": {{{rings}}}}}"#));
    let options = "--emulate --frames 1 --warmups 0 --save-ids . --all-views --json";
    let report = sandbox.run(&format!("bench w.json --backend cpu,cuda {options}")).exits(0).json();
    let two = &report["others"][0]["workloads"]["two"];
    assert!(two["views"] == 2 && two["triangles"] == 4002, "{two}");
    assert!(two["frame"]["shading"] == "pbr" && two["stages"]["shade"].is_f64(), "{two}");

    let [one, two, emulated] = ["one", "two", "cuda-hybrid/two"]
        .map(|name| std::fs::read(sandbox.path(format!("{name}.npy"))).unwrap());
    let second_view = one.len() - 24 * 24 * 4;
    assert!(two == emulated && one[..second_view] == two[..second_view] && one != two);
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

fn a_sweep_gives_json_csv_and_a_chart() {
    let sandbox = Sandbox::new();
    sandbox.write("w.json", WORKLOADS.replace("field", "=<a>,b"));
    let sweep = "--sweep size=8x8,64x64 --save-csv s.csv --save-chart s.svg --title Sizes --json";
    let swept = sandbox.run(&format!("{BENCH} {sweep}")).exits(0).json();
    let [small, large] =
        ["8x8", "64x64"].map(|size| &swept["values"][size]["workloads"]["squares"]);
    assert!(
        swept["sweep"] == "size" && small["memory_bytes"].as_u64() < large["memory_bytes"].as_u64()
    );

    let (csv, svg) = (sandbox.text("s.csv"), sandbox.text("s.svg"));
    let rows: Vec<&str> = csv.lines().collect();
    assert!(rows.len() == 5 && rows[0].starts_with("option,value,workload,"), "{csv}");
    assert!(rows[4].starts_with("size,64x64,\"'=<a>,b\",cpu,,"), "{csv}");
    assert!(svg.contains("=&lt;a&gt;,b") && svg.contains("64x64"), "{svg}");
    assert!(svg.contains("Sizes") && svg.contains("with bars"), "{svg}");
    assert_eq!(svg.matches("<circle").count(), 4);

    let swept = sandbox.run(&format!("{BENCH} --sweep blend=off,on --json")).exits(0).json();
    let held =
        |value: &str| swept["values"][value]["workloads"]["squares"]["memory_bytes"].as_u64();
    assert!(held("off") < held("on"), "only blending needs a colour image");
}

fn a_bad_sweep_times_nothing() {
    let sandbox = sandbox();
    for (options, cause) in [
        ("msaa", "write OPTION=A,B,C"),
        ("msaa=1,1", "each value once"),
        ("tiles=1,2", "use one of"),
        ("save-json=a,b", "cannot sweep"),
        ("msaa=1,5", "msaa is 5"),
        ("tile-size=8,x", "invalid value 'x'"),
        ("blend=off,maybe", "off and on"),
        ("msaa=1,2 --sweep ssaa=1,2", "one option"),
        ("frames=1,2", "cannot also be given"),
        ("msaa=1,2 --save-chart a.png", "end in .svg"),
        ("triangle-size=1,2", "cannot be used with"),
    ] {
        sandbox.run(&format!("{BENCH} --sweep {options}")).fails_with(cause);
    }
    let unheeded = sandbox.run(&format!("{BENCH} --sweep tile-size=8,16")).exits(0);
    assert!(unheeded.stderr.starts_with("warning: only the cuda back end heeds"));
}

fn triangles_have_the_size_asked_for() {
    let sandbox = Sandbox::new();
    for area in [0.1_f64, 3.0, 200.0] {
        let options = format!("--triangle-size {area} --size 320x180 --save-ids . --json");
        let report =
            sandbox.run(&format!("bench --backend cpu --frames 1 {options}")).exits(0).json();
        let image = sandbox.image("triangles.npy");
        let mut ids = image.as_u32().unwrap().to_vec();
        ids.sort_unstable();
        ids.dedup();
        let needed = 320.0 * 180.0 / area;
        let drawn = report["workloads"]["triangles"]["triangles"].as_f64().unwrap();
        let seen = ids.len() as f64 / needed.min(320.0 * 180.0);
        assert!(ids[0] != 0 && (0.99..1.15).contains(&seen), "{area}: {seen} of those needed show");
        assert!((1.0..1.5).contains(&(drawn / needed)), "{area}: {drawn} were drawn");
    }
    sandbox.run("bench --triangle-size 0").fails_with("must be from 0.01");
}
