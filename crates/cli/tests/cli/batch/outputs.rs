//! What an asset's folder holds.

use std::fs;

use rastrum::BackendKind;
use rastrum_tests::Suite;
use serde_json::{Value, json};

use super::{SMALL, files, logged, model, transforms, with_models};
use crate::sandbox::{SQUARE, Sandbox, require, tests};

pub fn register(suite: &mut Suite) {
    tests!(
        suite,
        normalizing_is_recorded_and_takes_lights_and_cameras_along,
        a_seed_turns_each_assets_views_repeatably,
        failures_and_empty_views_are_logged_and_shown,
    );
    suite.test("files_are_those_of_render::cpu", || {
        files_are_those_of_render("cpu");
        Ok(())
    });
    suite.test("files_are_those_of_render::gpu", || {
        require(BackendKind::Cuda).map(|()| files_are_those_of_render("cuda"))
    });
}

fn files_are_those_of_render(backend: &str) {
    let sandbox = with_models(2);
    let look = format!("--backend {backend} --size 33x20 --msaa 4 --normalize --depth-scale 1000");
    let saves = |to: &str| {
        format!(
            "-o {to}{{view}}/a.png -o {to}{{view}}/a.exr --save depth={to}{{view}}/d.png \
             --save normal={to}{{view}}/n.npy --save triangle={to}{{view}}/t.png"
        )
    };
    sandbox.run(&format!("batch models --out out --views sphere:3 {look} {}", saves(""))).exits(0);
    fs::create_dir(sandbox.path("same")).unwrap();
    let render = format!("render models/m01.obj {look}");
    sandbox.run(&format!("{render} --views sphere:3 {}", saves("same/"))).exits(0);
    let mut made = files(&sandbox, "out/m01");
    made.retain(|name, _| !name.ends_with("transforms.json"));
    assert!(made.len() == 15 && made == files(&sandbox, "same"));

    let written = transforms(&sandbox, "out/m01");
    let names = ["file_path", "depth_file_path"].map(|key| &written["frames"][2][key]);
    assert_eq!(
        (&written["format_version"], names),
        (&json!(1), [&json!("2/a.png"), &json!("2/d.png")])
    );
    sandbox.run(&format!("{render} --cameras out/m01 --camera 2 --save triangle=t.png")).exits(0);
    assert!(sandbox.image("t.png") == sandbox.image("out/m01/2/t.png"));
}

fn normalizing_is_recorded_and_takes_lights_and_cameras_along() {
    let sandbox = Sandbox::new();
    let scene = "version = 1\n[[model]]\nfile = 'square.obj'\nscale = [4, 2, 1]\ntranslate = [80, 0, -8]\n\
        [[light]]\ntype = 'point'\nposition = [81, 1, -5]\nintensity = 20\nrange = 6\n\
        [[camera]]\neye = [80, 0, 4]\ntarget = [80, 0, -8]\n";
    sandbox.write("far.toml", scene);
    let line = "batch far.toml --size 32x32 -o c.png --save depth=d.npy";
    sandbox.run(&format!("{line} --out plain")).exits(0);
    sandbox.run(&format!("{line} --out unit --normalize")).exits(0);
    let recorded = &transforms(&sandbox, "unit/far")["normalization"];
    assert_eq!(*recorded, json!({ "scale": 0.125, "offset": [-10.0, 0.0, 1.0] }));
    let depth = sandbox.image("unit/far/d.npy").as_f32().unwrap()[16 * 32 + 16];
    assert!((depth - 12.0 / 8.0).abs() < 1e-4, "{depth}");
    sandbox.run("compare plain/far/c.png unit/far/c.png --max-error 0.005").exits(0);
}

fn a_seed_turns_each_assets_views_repeatably() {
    let sandbox = Sandbox::new();
    ["in/a.obj", "in/b.obj"].iter().for_each(|name| sandbox.write(name, model(0)));
    let poses = |input: &str, out: &str, seed: u32, asset: &str| {
        sandbox.run(&format!("batch {input} --out {out} --seed {seed} {SMALL}")).exits(0);
        transforms(&sandbox, &format!("{out}/{asset}"))["frames"].clone()
    };
    let first = poses("in", "first", 1, "a");
    assert_eq!(first, poses("in/a.obj", "alone", 1, "a"));
    assert_ne!(first, poses("in", "second", 2, "a"));
    assert_ne!(first, transforms(&sandbox, "first/b")["frames"]);
}

fn failures_and_empty_views_are_logged_and_shown() {
    let sandbox = Sandbox::new();
    sandbox.write("in/flat.obj", SQUARE);
    sandbox.write("in/torn.glb", "glTF");
    let views = "--size 16x16 --eye 0,0,5 --views orbit:4 --cull back --background #345678";
    for output in ["-o {view}.png", "-o {view}.exr --ssaa 3", "--save depth={view}.npy"] {
        let line =
            format!("batch in gone.obj --out out --contact-sheet out/all.png {views} {output}");
        let summary = sandbox.run(&(line + " --json")).exits(1).json();
        assert_eq!([&summary["empty_views"], &summary["failed"]], [3, 2]);
        assert_eq!(logged(&sandbox, "done").pop().unwrap()["empty_views"], json!([1, 2, 3]));
    }
    let reasons = Value::from(logged(&sandbox, "failed")).to_string();
    assert!(reasons.contains("cannot read gone.obj") && reasons.contains("in/torn.glb: "));
    // Four views and two failures make two rows of three, with a red square first and last.
    let sheet = sandbox.image("out/all.png");
    let (size, values) = (sheet.size(), sheet.as_f32().unwrap());
    let is_red = |cell: u32| {
        let (x, y) = (size.width * (cell % 3 * 2 + 1) / 6, size.height * (cell / 3 * 2 + 1) / 4);
        let pixel = &values[4 * (y * size.width + x) as usize..];
        pixel[0] > 2.0 * pixel[1]
    };
    assert_eq!([0, 1, 2, 3, 4, 5].map(is_red), [true, false, false, false, false, true]);
}
