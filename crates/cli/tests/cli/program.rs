//! `test` with someone else's renderer, for which `rastrum render` and shell scripts stand in.

use std::path::Path;
use std::process::Command;

use rastrum_tests::Suite;
use serde_json::{Value, json};

use crate::sandbox::{Ran, Sandbox, tests};

const RASTRUM: &str = env!("CARGO_BIN_EXE_rastrum");
/// `--cameras` does not read the near and far planes.
const RENDER: [&str; 7] = [
    RASTRUM,
    "render",
    "--backend=cpu",
    "--cameras={camera}",
    "--near=1",
    "--far=20",
    "--save={output}={image}",
];

/// A pixel is one unit, and the triangle's long edge goes through 16 samples.
const TRIANGLE: &str = "v -8 -8 0\nv 8 -8 0\nv 8 8 0\nf 1 2 3\n";
const SUITE: &str = r#"
[[test]]
name = "half"
scene = "$(touch x) {image}.obj"
size = "16x16"
eye = [0, 0, 10]
target = [0, 0, 0]
ortho = 16
near = 1
far = 20
reference = { color = "good/color.png", triangle = "good/ids.png", depth = "good/depth.npy" }
"#;

pub fn register(suite: &mut Suite) {
    tests!(
        suite,
        a_right_renderer_passes,
        differing_pixels_are_explained_by_the_rules,
        colour_alone_is_explained_too,
        each_failure_is_reported,
        a_time_limit_ends_all_that_the_program_started,
        an_interrupt_starts_no_other_program_and_leaves_no_file,
        a_suite_file_cannot_name_a_program,
    );
}

fn with_references(suite: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("$(touch x) {image}.obj", TRIANGLE);
    sandbox.write("s.toml", suite);
    sandbox.run("test s.toml --backend cpu --update").exits(0);
    sandbox
}

fn command(sandbox: &Sandbox, options: &str, program: &[&str]) -> Command {
    let mut command = sandbox.command(&format!("test s.toml {options} --"));
    command.args(program);
    command
}

fn run(sandbox: &Sandbox, options: &str, program: &[&str]) -> Ran {
    Ran::from(&mut command(sandbox, options, program))
}

/// The causes for each output, when the program draws `scene` with `more` options.
fn causes(sandbox: &Sandbox, scene: &str, more: &[&str]) -> Vec<Value> {
    sandbox.write("other.obj", scene);
    let program = [&RENDER[..], &["other.obj"], more].concat();
    let results = run(sandbox, "--json --junit j.xml --report r.html", &program).exits(1).json();
    results["tests"].as_array().unwrap().iter().map(|test| test["causes"].clone()).collect()
}

fn a_right_renderer_passes() {
    let sandbox = with_references(SUITE);
    let program = [&RENDER[..], &["{scene}"]].concat();
    run(&sandbox, "", &program).exits(0).prints("half on program: depth").prints("3 passed");
    run(&sandbox, "--backend cpu", &program).exits(0).prints("6 passed");
    assert!(!sandbox.path("x").exists());

    let keep = ["sh", "-c", "cp $1 $2.json; cp good/color.png $3", "sh", "{camera}"];
    run(&sandbox, "", &[&keep[..], &["{width}x{height}", "{image}"]].concat()).exits(1);
    let camera: Value = serde_json::from_str(&sandbox.text("16x16.json")).unwrap();
    assert_eq!(camera["view_from_world"][2], json!([0.0, 0.0, 1.0, -10.0]));
    assert_eq!(camera["clip_from_view"][0][0], 0.125);
    assert_eq!([&camera["near"], &camera["far"]], [1.0, 20.0]);
    assert_eq!(camera["test"]["options"]["ortho"], 16);
}

fn differing_pixels_are_explained_by_the_rules() {
    let sandbox = with_references(SUITE);
    // One sub-pixel gives the samples on the edge to the other side, as another fill rule would.
    let nudged = "v -7.996 -8 0\nv 8 -8 0\nv 8.004 8 0\nf 1 2 3\n";
    assert_eq!(causes(&sandbox, nudged, &[]), vec![json!({"edge": 16}); 3]);
    assert!(sandbox.text("j.xml").contains("coverage at an edge (16, first at 15,0)"));
    assert!(sandbox.text("r.html").contains("<td>1 and 0</td><td>coverage at an edge</td>"));

    let moved = "v -6.5 -8 0\nv 8 -8 0\nv 8 6.5 0\nf 1 2 3\n";
    assert_eq!(causes(&sandbox, moved, &[])[2], json!({"edge": 16, "unexplained": 15}));
    let nearer = causes(&sandbox, &TRIANGLE.replace(" 0\n", " 1\n"), &["--exposure", "1"]);
    assert_eq!(nearer, [json!({"shading": 136}), json!({"interpolation": 136}), Value::Null]);

    sandbox.write("other.obj", nudged);
    let limits = ["color", "depth", "triangle"]
        .map(|it| format!("tolerance.program.{it}.max-differing = 16\n"));
    sandbox.write("s.toml", format!("{SUITE}{}", limits.concat()));
    run(&sandbox, "", &[&RENDER[..], &["other.obj"]].concat()).exits(0).prints("at an edge (16");
}

fn colour_alone_is_explained_too() {
    let sandbox = with_references(&SUITE.replace(", triangle", " } #"));
    let moved = "v -6.5 -8 0\nv 8 -8 0\nv 8 6.5 0\nf 1 2 3\n";
    assert_eq!(causes(&sandbox, moved, &[]), [json!({"edge": 16, "shading": 15})]);
}

fn each_failure_is_reported() {
    let sandbox = with_references(SUITE);
    for (script, fault) in [
        ("seq 100000; echo no GPU >&2; exit 3", "no GPU"),
        ("exit 3", "sh failed (exit status: 3)"),
        ("kill -SEGV $$", "SIGSEGV"),
        ("true", "sh wrote no picture"),
        ("echo junk > $0", "the picture cannot be read"),
    ] {
        let ran = run(&sandbox, "--junit j.xml", &["sh", "-c", script, "{image}"]).exits(2);
        ran.prints(fault).prints("3 could not be checked");
        assert!(sandbox.text("j.xml").contains(r#"errors="3""#));
    }
    run(&sandbox, "", &["./absent", "{image}"]).exits(2).prints("./absent cannot start");
    run(&sandbox, "", &["true"]).fails_with("put {image} where");
    sandbox.run("test s.toml --time-limit 1").fails_with("PROGRAM");
}

fn a_time_limit_ends_all_that_the_program_started() {
    let sandbox = with_references(&SUITE.replace(", triangle", " } #"));
    let program = ["sh", "-c", "sleep 600 & echo helper $!; wait", "{image}"];
    let results = run(&sandbox, "--time-limit 2 --json", &program).exits(2);
    let text = results.json().to_string();
    // The output ends, and so is shown, only once the helper has let go of it too.
    assert!(text.contains("stopped at the time limit of 2s: helper"), "{text}");
}

fn an_interrupt_starts_no_other_program_and_leaves_no_file() {
    let sandbox = with_references(SUITE);
    let program = ["sh", "-c", "echo $0 >> runs; kill -TERM $PPID; exec sleep 600", "{image}"];
    assert_eq!(run(&sandbox, "", &program).code, None);
    let runs = sandbox.text("runs");
    assert_eq!(runs.lines().count(), 1);
    assert!(!Path::new(runs.trim()).ancestors().nth(2).unwrap().exists());
}

fn a_suite_file_cannot_name_a_program() {
    let sandbox = with_references(SUITE);
    let key = "program = ['touch', 'x', '{image}']\n";
    for text in
        [format!("{key}{SUITE}"), format!("{SUITE}{key}"), format!("backends = ['program']{SUITE}")]
    {
        sandbox.write("s.toml", text);
        sandbox.run("test s.toml").fails_with("program");
    }
    assert!(!sandbox.path("x").exists());
}
