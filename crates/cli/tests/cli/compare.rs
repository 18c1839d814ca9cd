//! `compare` on images and folders.

use rastrum::{Image, Output, Pixels, Size};
use rastrum_tests::Suite;

use crate::sandbox::{HEAD_ON, SQUARE, Sandbox, tests};

pub fn register(suite: &mut Suite) {
    tests!(
        suite,
        equal_images_pass,
        limits_decide_the_exit_code,
        ids_are_compared_exactly,
        folders_name_what_is_missing,
        folders_have_limits_by_pattern_and_junit,
        misuse_is_an_error,
        a_pixel_is_explained,
        nans_are_counted_and_break_every_limit,
    );
}

/// Folder `a` shows the square, and `b` lacks its upper left triangle of 28 pixels.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("half.obj", SQUARE.replace("f 1 3 4\n", ""));
    for (folder, scene) in [("a", "square.obj"), ("b", "half.obj")] {
        sandbox.write(format!("{folder}/data/notes.txt"), "");
        let saves = format!("-o {folder}/c.png --save triangle={folder}/data/t.npy");
        sandbox.run(&format!("render {scene} {HEAD_ON} {saves}")).exits(0);
    }
    sandbox
}

fn folders_have_limits_by_pattern_and_junit() {
    let sandbox = sandbox();
    for (limits, failures) in [
        ("", 2),
        ("--limits-for *.npy:max-differing=28", 1),
        ("--limits-for data/*:max-differing=28 --limits-for c.*:max-error=1,min-psnr=3", 0),
        ("--limits-for *:max-differing=28 --limits-for c.png:max-error=1,min-psnr=40", 1),
        ("--max-differing 28 --limits-for *.png:", 1),
    ] {
        sandbox.run(&format!("compare a b --junit j.xml {limits}")).exits(failures.min(1));
        let counts = format!(r#"tests="2" failures="{failures}""#);
        assert!(sandbox.text("j.xml").contains(&counts), "{limits}");
    }
    let unmatched = sandbox.run("compare a a --limits-for *.exr:max-error=1").exits(0);
    assert!(unmatched.stderr.contains("no image matches --limits-for *.exr"));
    for (line, cause) in [
        ("a b --limits-for *.png", "write PATTERN:LIMIT=VALUE"),
        ("a b --limits-for *.png:error=1", "unexpected argument '--error'"),
        ("a b --limits-for [:max-error=1", "invalid range pattern"),
        ("a/c.png b/c.png --limits-for *:max-error=1", "only for folders"),
        ("a b --junit a/c.png", "it is an input"),
    ] {
        sandbox.run(&format!("compare {line}")).fails_with(cause);
    }
}

fn equal_images_pass() {
    let figures = sandbox().run("compare a/c.png a/c.png --json").exits(0).json();
    assert!(figures["differing_pixels"] == 0 && figures["psnr"].is_null(), "{figures}");
    assert!(figures["max_error"] == 0.0 && figures["flip_mean"] == 0.0, "{figures}");
}

fn limits_decide_the_exit_code() {
    let sandbox = sandbox();
    let line = "compare a/c.png b/c.png --diff heat.png --report r.html --json";
    let figures = sandbox.run(line).exits(1).json();
    assert!(figures["differing_pixels"] == 28 && figures["max_error"] == 1.0, "{figures}");
    assert_eq!(sandbox.image("heat.png").size().to_string(), "16x16");
    assert!(sandbox.text("r.html").contains("a/c.png"));
    for (limits, code) in [
        ("--max-differing 28", 0),
        ("--max-differing 27", 1),
        ("--max-error 1", 0),
        ("--max-error 0.9", 1),
        ("--min-psnr 3", 0),
        ("--min-psnr 40", 1),
        ("--max-flip 0.9 --max-flip-region 1", 0),
        ("--max-flip 0.9 --max-flip-region 0.01", 1),
        ("--max-flip 0.01 --max-differing 28", 1),
    ] {
        sandbox.run(&format!("compare a/c.png b/c.png {limits}")).exits(code);
    }
}

fn ids_are_compared_exactly() {
    let sandbox = sandbox();
    let line = "compare a/data/t.npy b/data/t.npy --max-error 9 --max-flip 1 --json";
    assert!(sandbox.run(line).exits(1).json()["flip_mean"].is_null());
    sandbox.run(&format!("{line} --max-differing 28")).exits(0);
}

fn folders_name_what_is_missing() {
    let sandbox = sandbox();
    sandbox.run("compare a a").exits(0).prints("2 passed");
    let summary = sandbox.run("compare a b --diff heat --json").exits(1).json();
    assert!(summary["differing_pixels"] == 56 && sandbox.path("heat/data/t.npy.diff.png").exists());

    sandbox.run("render square.obj --size 8x8 -o b/c.png -o b/<i>&.png").exits(0);
    let ran = sandbox.run("compare a b --max-differing 99 --report r.html").exits(1);
    ran.prints("missing from a").prints("16x16 and 8x8").prints("1 passed, 2 failed");
    assert!(!sandbox.text("r.html").contains("<i>&.png"));

    sandbox.write("b/c.png", "not a picture");
    sandbox.run("compare a b").exits(2).prints("1 could not be checked");
}

fn misuse_is_an_error() {
    let sandbox = sandbox();
    sandbox.run("render square.obj --size 8x8 -o small.png").exits(0);
    sandbox.write("empty/notes.txt", "");
    for (arguments, cause) in [
        ("a/c.png small.png", "16x16 and 8x8"),
        ("a/c.png lost.png", "cannot read lost.png"),
        ("a/c.png square.obj", "square.obj: not a PNG"),
        ("a/c.png b", "is a folder"),
        ("empty empty", "neither holds"),
        ("a/c.png", "required"),
        ("a/c.png b/c.png --diff heat.exr", "must end in .png"),
        ("a/c.png b/c.png --diff ./b/c.png", "it is an input"),
        ("a/c.png b/c.png --size 8x8", "need a scene"),
        ("square.obj --backends cpu", "two or more"),
        ("square.obj --backends cpu,cpu --size 8x8 --pixel 8,0", "outside the 8x8 image"),
        ("square.obj --backends cpu,cpu --view 1", "no view 1"),
    ] {
        sandbox.run(&format!("compare {arguments}")).fails_with(cause);
    }
}

/// The sample of pixel 7,8 lies on the diagonal, which is a left edge of the first triangle.
fn a_pixel_is_explained() {
    let line = format!("compare square.obj --backends cpu,cpu {HEAD_ON} --pixel 7,8 --json");
    let summary = Sandbox::new().run(&line).exits(0).json();
    assert_eq!(summary["comparisons"][0]["differing_ids"], 0);
    let (shown, triangle) =
        (&summary["pixels"][0]["backends"][0], &summary["pixels"][0]["triangles"][0]);
    assert!(shown["id"] == 1 && triangle["verdict"] == "covers the sample", "{summary}");
    assert_eq!(triangle["edges"], serde_json::json!([0, 2048 * 1152, 2048 * 896]));
    assert_eq!(triangle["raw_depth"], shown["raw_depth"]);
}

fn nans_are_counted_and_break_every_limit() {
    let sandbox = Sandbox::new();
    for (name, values) in [("a.npy", [1.0, 2.0, 3.0]), ("b.npy", [1.5, f32::NAN, 3.0])] {
        let image = Image::new(Size::new(3, 1), 1, Pixels::F32(values.into())).unwrap();
        rastrum::save(sandbox.path(name), &image, Output::Depth, &Default::default()).unwrap();
    }
    let figures = sandbox.run("compare a.npy b.npy --json --max-error 1").exits(1).json();
    assert!(figures["non_finite_pixels"] == 1 && figures["max_error"] == 0.5, "{figures}");
    sandbox.run("compare a.npy b.npy").exits(1).prints("NaN or infinite");
}
