//! No command writes over a file that it reads or that its inputs name, or two things to one file.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use rastrum_tests::Suite;
use serde_json::json;
use walkdir::WalkDir;

use crate::sandbox::{Sandbox, tests};

const INPUT: &str = "it is an input";
const TWICE: &str = "two outputs";
const SMALL: &str = "--backend cpu --size 8x8";

pub fn register(suite: &mut Suite) {
    tests!(
        suite,
        render_spares_a_scenes_files_by_any_name,
        render_spares_cameras_and_their_photographs,
        two_outputs_cannot_share_a_file_by_any_name,
        compare_spares_its_inputs,
        a_suite_spares_its_inputs,
        bench_spares_its_inputs,
        a_batch_spares_its_inputs,
    );
}

/// All files but those that a batch keeps for itself.
fn files(sandbox: &Sandbox) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = WalkDir::new(sandbox.path("")).into_iter().map(|entry| entry.unwrap().into_path());
    let paths = paths.filter(|path| path.is_file() && !path.ends_with("out/log.jsonl"));
    paths.map(|path| (path.clone(), fs::read(path).unwrap())).collect()
}

#[track_caller]
fn refused(sandbox: &Sandbox, line: &str, cause: &str) {
    let before = files(sandbox);
    let ran = sandbox.run(line);
    assert!(files(sandbox) == before, "{line} changed a file");
    ran.fails_with(cause);
}

fn textured() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_textured("a");
    sandbox
}

/// With a NeRF folder whose one photograph is `images/0.png`.
fn with_photograph() -> Sandbox {
    let sandbox = textured();
    let pose = [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 4], [0, 0, 0, 1]];
    let frame = json!({"file_path": "images/0", "mask_path": "mask.png", "transform_matrix": pose});
    sandbox.write("transforms.json", json!({"camera_angle_x": 1, "frames": [frame]}).to_string());
    ["images/0.png", "mask.png"].iter().for_each(|name| sandbox.write_picture(name));
    sandbox
}

fn render_spares_a_scenes_files_by_any_name() {
    let sandbox = textured();
    symlink("a/m.png", sandbox.path("soft.png")).unwrap();
    symlink("a", sandbox.path("b")).unwrap();
    fs::hard_link(sandbox.path("a/m.png"), sandbox.path("hard.png")).unwrap();
    sandbox.write("s.toml", "version = 1\n[[model]]\nfile = 'a/m.obj'");
    sandbox.write("a/m.mtl", "newmtl m\nmap_Kd m.png\nmap_Ks 0.png\nnewmtl idle\nmap_Kd idle.png");
    ["a/0.png", "a/idle.png"].iter().for_each(|name| sandbox.write_picture(name));
    sandbox.write("s.cu", "#include \"part.cuh\"");
    sandbox.write("part.cuh", "DEVICE float4 shade(Fragment& fragment) {}");
    for arguments in [
        "a/m.obj -o a/m.png",
        "a/m.obj -o ./a/../a/m.png",
        "a/m.obj -o soft.png",
        "a/m.obj -o hard.png",
        "a/m.obj -o b/m.png",
        "a/m.obj -o a/m.png --no-materials",
        "a/m.obj -o a/idle.png",
        "a/m.obj -o a/{view}.png --views orbit:2",
        "s.toml -o a/m.png",
        "s.toml -o new.png --save-cameras a/m.obj",
        "a/m.obj -o new.png --save-cameras a/m.mtl",
        "a/m.obj -o new.png --shader s.cu --save-cameras part.cuh",
    ] {
        refused(&sandbox, &format!("render {SMALL} {arguments}"), INPUT);
    }
    for _ in 0..2 {
        sandbox.run(&format!("render {SMALL} a/m.obj -o a/other.png")).exits(0);
    }
}

fn render_spares_cameras_and_their_photographs() {
    let sandbox = with_photograph();
    sandbox.write("sparse/0/cameras.txt", "1 SIMPLE_PINHOLE 4 4 4 2 2\n");
    sandbox.write("sparse/0/images.txt", "1 1 0 0 0 0 0 4 1 0.png\n\n");
    for arguments in [
        "transforms.json -o {name}.png",
        "transforms.json --save triangle=mask.png",
        ". -o new.png --save-cameras transforms.json",
        "sparse/0 -o images/{name}.png",
        "sparse/0/images.txt -o new.png --save-cameras sparse/0/cameras.txt",
    ] {
        refused(&sandbox, &format!("render square.obj {SMALL} --cameras {arguments}"), INPUT);
    }
    for _ in 0..2 {
        let line = format!("render square.obj {SMALL} --cameras sparse/0 -o {{name}}.png");
        sandbox.run(&line).exits(0);
    }
}

fn two_outputs_cannot_share_a_file_by_any_name() {
    let sandbox = textured();
    symlink("new.png", sandbox.path("dangling.png")).unwrap();
    fs::hard_link(sandbox.path("a/m.png"), sandbox.path("hard.png")).unwrap();
    for outputs in [
        "-o new.png --save normal=dangling.png",
        "-o a/m.png --save normal=hard.png",
        "-o {view}/../new.png --save normal=new.png",
    ] {
        refused(&sandbox, &format!("render square.obj {SMALL} {outputs}"), TWICE);
    }
}

fn compare_spares_its_inputs() {
    let sandbox = textured();
    ["b/m.png", "b/m.png.diff.png"].iter().for_each(|name| sandbox.write_picture(name));
    fs::hard_link(sandbox.path("a/m.png"), sandbox.path("hard.png")).unwrap();
    for (arguments, cause) in [
        ("a/m.png b/m.png --diff x.png --report ./x.png", TWICE),
        ("a/m.png b/m.png --diff hard.png", INPUT),
        ("a b --report a/m.png", INPUT),
        ("a b --diff b", INPUT),
        ("a b --diff x --report x", TWICE),
        ("a/m.obj --backends cpu,cpu --size 8x8 --diff a/m.png", INPUT),
        ("a/m.obj --backends cpu,cpu --size 8x8 --report a/m.mtl", INPUT),
        ("a/m.obj --backends cpu,cpu,cpu --size 8x8 --diff x.png --report x.cpu.png", TWICE),
    ] {
        refused(&sandbox, &format!("compare {arguments}"), cause);
    }
}

fn a_suite_spares_its_inputs() {
    let sandbox = textured();
    let test = |name: &str, scene: &str, reference: &str| {
        format!(
            "[[test]]\nname='{name}'\nscene='{scene}'\nsize='8x8'\nreference.color='{reference}'\n"
        )
    };
    let textured = test("b", "a/m.obj", "b.png");
    sandbox.write("s.toml", test("a", "square.obj", "a.png") + &textured);
    sandbox.write("bad.toml", test("a", "square.obj", "a/m.png") + &textured);
    sandbox.run("test s.toml --update --backend cpu").exits(0);
    for (arguments, cause) in [
        ("s.toml --junit x --report x", TWICE),
        ("s.toml --junit square.obj", INPUT),
        ("s.toml --report a/m.png", INPUT),
        ("s.toml --junit b.png --only a", INPUT),
        ("s.toml --junit a.png --update", TWICE),
        ("bad.toml --update --only a", INPUT),
    ] {
        refused(&sandbox, &format!("test --backend cpu {arguments}"), cause);
    }
}

fn bench_spares_its_inputs() {
    let sandbox = textured();
    let workload = json!({"m": {"mesh": "a/m.obj", "size": [8, 8], "eye": [0, 0, 3],
        "target": [0, 0, 0], "yfov": 90, "near": 0.1, "far": 9}});
    sandbox.write("w.json", workload.to_string());
    let bench = "bench w.json --scenes . --backend cpu --frames 1";
    sandbox.run(&format!("{bench} --save-json old.json")).exits(0);
    for (arguments, cause) in [
        ("--save-json x --save-csv x", TWICE),
        ("--save-ids . --save-csv m.npy", TWICE),
        ("--baseline old.json --save-json old.json", INPUT),
        ("--save-csv a/m.obj", INPUT),
        ("--sweep msaa=1,2 --save-json a/m.png", INPUT),
    ] {
        refused(&sandbox, &format!("{bench} {arguments}"), cause);
    }
}

fn a_batch_spares_its_inputs() {
    let sandbox = with_photograph();
    let batch = format!("batch a/m.obj --out out {SMALL}");
    refused(&sandbox, &format!("{batch} --contact-sheet a/m.png"), INPUT);
    refused(&sandbox, &format!("{batch} --contact-sheet out/m/color_000.png"), TWICE);
    refused(&sandbox, &format!("{batch} --cameras . --contact-sheet images/0.png"), INPUT);
    sandbox.run(&batch).exits(0);
    refused(&sandbox, &format!("{batch} --resume --contact-sheet a/m.png"), INPUT);
    refused(&sandbox, &format!("{batch} -o x.png --contact-sheet out/m/color_000.png"), TWICE);

    let before = files(&sandbox);
    let ran = sandbox.run(&format!("{batch} --cameras out/m --msaa 4")).exits(1);
    assert!(ran.stderr.contains(INPUT) && files(&sandbox) == before, "{}", ran.stderr);
}
