//! `test`, and the project's own image suite.

use rastrum::BackendKind;
use rastrum_tests::Suite;

use crate::sandbox::{Sandbox, require, tests};

const SUITE: &str = r#"
[[test]]
name = "<b>square</b> & co"
scene = "../square.obj"
size = "16x16"
views = "orbit:2"
reference = { color = "good/{view}.png", depth = "good/{view}.exr" }
"#;

pub fn register(suite: &mut Suite) {
    for (name, backend) in
        [("cpu", BackendKind::Cpu), ("wgpu", BackendKind::Wgpu), ("gpu", BackendKind::Cuda)]
    {
        suite.test(&format!("the_project_suite_passes::{name}"), move || {
            require(backend)?;
            let sandbox = Sandbox::with_project_folder("scenes");
            sandbox.run(&format!("test scenes/suite.toml --backend {backend}")).exits(0);
            Ok(())
        });
    }
    tests!(
        suite,
        one_missing_triangle_fails_the_project_suite,
        the_fill_rule_reference_is_what_the_rule_gives,
        a_missing_reference_fails_until_it_is_written,
        a_broken_test_does_not_stop_the_others,
        an_incomplete_scene_does_not_update_what_it_spoils,
    );
}

/// The triangle that is taken out covers one pixel.
fn one_missing_triangle_fails_the_project_suite() {
    let sandbox = Sandbox::with_project_folder("scenes");
    let scene = sandbox.text("scenes/rules/fill-rule.obj");
    let tiny = "v -13.5 2.6 0\nf -3 -2 -1\n";
    assert!(scene.contains(tiny));
    sandbox.write("scenes/rules/fill-rule.obj", scene.replace(tiny, ""));
    let line = "test scenes/suite.toml --backend cpu --only fill-rule --only ties --json";
    let results = sandbox.run(line).exits(1).json();
    let tests = results["tests"].as_array().unwrap();
    let statuses: Vec<_> = tests.iter().map(|test| &test["status"]).collect();
    assert_eq!(statuses, ["failed", "failed", "passed", "passed"]);
    assert_eq!(tests[0]["differing_pixels"], 1);
}

fn the_fill_rule_reference_is_what_the_rule_gives() {
    let image = Sandbox::with_project_folder("scenes").image("scenes/references/fill-rule-ids.png");
    let count = |id: u32| image.as_u32().unwrap().iter().filter(|&&shown| shown == id).count();
    assert_eq!([1, 2, 11, 12, 13].map(count), [15, 10, 1, 0, 0]);
    assert_eq!((3..=10).map(count).sum::<usize>(), 14 * 14);
}

fn a_missing_reference_fails_until_it_is_written() {
    let sandbox = Sandbox::new();
    sandbox.write("in/s.toml", SUITE);
    let ran = sandbox.run("test in/s.toml --junit j.xml --report r.html").exits(1);
    ran.prints("in/good/1.exr is missing");
    assert!(sandbox.text("j.xml").contains(r#"tests="4" failures="4""#));
    assert!(
        !sandbox.text("j.xml").contains("<b>") && !sandbox.text("r.html").contains("<b>square")
    );
    assert!(!sandbox.path("in/good").exists());

    let updated =
        || sandbox.run("test in/s.toml --update --json").exits(0).json()["updated"].clone();
    assert_eq!([updated(), updated()].map(|files| files.as_array().unwrap().len()), [4, 0]);
    sandbox.run("test in/s.toml").exits(0).prints("4 passed");

    sandbox.write("in/s.toml", format!("{SUITE}fov = 42.5\nbackground = '#010101'"));
    sandbox.run("test in/s.toml").exits(1);
    let tolerances = "tolerance = { color.max-error = 1, depth.max-differing = 256 }";
    sandbox.write("in/s.toml", format!("{}\n{tolerances}", sandbox.text("in/s.toml")));
    sandbox.run("test in/s.toml").exits(0);
}

fn a_broken_test_does_not_stop_the_others() {
    let sandbox = Sandbox::new();
    sandbox.write("in/s.toml", SUITE.replace("square", "lost") + SUITE);
    let ran = sandbox.run("test in/s.toml --update --junit j.xml").exits(2);
    ran.prints("lost.obj").prints("4 passed, 0 failed, 1 could not be checked");
    assert!(sandbox.text("j.xml").contains(r#"errors="1""#));
    sandbox.run("test in/s.toml --only nothing").fails_with("no test named");
}

fn an_incomplete_scene_does_not_update_what_it_spoils() {
    for lost in ["in/m.png", "in/m.mtl"] {
        let sandbox = Sandbox::new();
        sandbox.write_textured("in");
        sandbox.write("in/s.toml", SUITE.replace("../square", "m"));
        sandbox.run("test in/s.toml --update").exits(0);
        let good = sandbox.image("in/good/0.png");
        for file in [lost, "in/good/0.exr"] {
            std::fs::remove_file(sandbox.path(file)).unwrap();
        }
        sandbox.run("test in/s.toml --update").exits(2).prints("the scene lacks the");
        assert!(sandbox.image("in/good/0.png") == good && sandbox.path("in/good/0.exr").exists());
        sandbox.run("test in/s.toml --update --allow-incomplete").exits(0);
        assert!(sandbox.image("in/good/0.png") != good);
    }
}
