//! `render` and `info`.

use rastrum::Output;
use rastrum_tests::Suite;
use serde_json::json;

use crate::sandbox::{HEAD_ON, Sandbox, tests};

pub fn register(suite: &mut Suite) {
    tests!(
        suite,
        outputs_hold_the_right_values,
        every_output_can_be_saved,
        with_no_camera_the_scene_is_framed,
        views_are_numbered,
        the_tone_map_is_for_png_alone,
        each_option_changes_the_picture,
        info_counts_and_measures,
        the_demo_scene_needs_no_file,
        an_empty_picture_gets_a_warning,
        a_z_up_model_is_lit_as_a_y_up_one,
    );
}

fn outputs_hold_the_right_values() {
    let sandbox = Sandbox::new();
    let saves = "-o c.png --save depth=d.exr --save triangle=t.npy --save instance=i.png";
    let line = format!("render square.obj {HEAD_ON} {saves} --background #336699 --json");
    let summary = sandbox.run(&line).exits(0).json();
    assert_eq!(summary["files"], json!(["c.png", "d.exr", "t.npy", "i.png"]));

    let [corner, upper_left, lower_right] = [0, 5 * 16 + 5, 10 * 16 + 10];
    let at = |name| {
        [corner, upper_left, lower_right].map(|at| sandbox.image(name).as_u32().unwrap()[at])
    };
    assert_eq!((at("t.npy"), at("i.png")), ([0, 2, 1], [0, 1, 1]));
    let depth = sandbox.image("d.exr");
    let depth = depth.as_f32().unwrap();
    assert!(depth[corner] == 0.0 && (depth[upper_left] - 5.0).abs() < 1e-5);
    assert_eq!(depth.iter().filter(|&&distance| distance > 0.0).count(), 64);
    let background = sandbox.image("c.png").as_f32().unwrap()[..4].to_vec();
    assert!(
        background.iter().map(|unit| (unit * 255.0).round() as u8).eq([0x33, 0x66, 0x99, 0xff])
    );
}

fn every_output_can_be_saved() {
    let sandbox = Sandbox::new();
    let files = || {
        Output::ALL
            .iter()
            .flat_map(|&of| ["png", "exr", "npy"].map(|kind| (of, format!("{of}.{kind}"))))
    };
    let saves: Vec<String> =
        files().map(|(output, file)| format!("--save {output}={file}")).collect();
    sandbox
        .run(&format!("render square.obj --size 7x5 --depth-scale 1000 {}", saves.join(" ")))
        .exits(0);
    for (_, file) in files() {
        assert_eq!(sandbox.image(&file).size().to_string(), "7x5");
    }
}

fn with_no_camera_the_scene_is_framed() {
    let sandbox = Sandbox::new();
    sandbox.write("far.obj", "v 900 5 -70\nv 902 5 -70\nv 902 5 -72\nv 900 5 -72\nf 1 2 3 4\n");
    sandbox.run("render far.obj --size 64x64 --save triangle=t.npy").exits(0);
    let image = sandbox.image("t.npy");
    let rows = image.as_u32().unwrap().as_chunks::<64>().0;
    let is_used = |column: &usize| rows.iter().any(|row| row[*column] != 0);
    assert!((0..64).filter(is_used).count() > 40 && !is_used(&0) && !is_used(&63));
}

fn views_are_numbered() {
    let sandbox = Sandbox::new();
    let saves = "--save triangle=v{view}/t{view:03}.npy --cull back";
    let line =
        format!("render square.obj --size 8x8 --eye -0.1,0,5 --views orbit:2 {saves} --json");
    assert_eq!(sandbox.run(&line).exits(0).json()["files"], json!(["v0/t000.npy", "v1/t001.npy"]));
    let is_blank = |name| sandbox.image(name).as_u32().unwrap().iter().all(|&id| id == 0);
    assert!(!is_blank("v0/t000.npy") && is_blank("v1/t001.npy"));
}

fn the_tone_map_is_for_png_alone() {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("render square.obj {HEAD_ON} -o mapped.png -o mapped.exr")).exits(0);
    sandbox
        .run(&format!("render square.obj {HEAD_ON} -o plain.png -o plain.exr --tonemap none"))
        .exits(0);
    assert_eq!(sandbox.image("mapped.exr"), sandbox.image("plain.exr"));
    assert_ne!(sandbox.image("mapped.png"), sandbox.image("plain.png"));
}

fn each_option_changes_the_picture() {
    let sandbox = Sandbox::with_project_folder("scenes");
    let mut scene = sandbox.text("scenes/rules/interlocked.obj");
    scene += "usemtl red\nv 0 0 5\nv 9 9 5\nv -9 9 5\nl -1 -2\np -3\n";
    sandbox.write("scenes/rules/all.obj", scene);
    let mut seen = Vec::new();
    for options in [
        "",
        "--cull front",
        "--shading unlit",
        "--no-materials",
        "--msaa 4",
        "--ssaa 2",
        "--ssaa 2 --filter gaussian",
        "--transparency ordered",
        "--opacity 0.2",
        "--wireframe",
        "--wireframe=#ff0000",
        "--line-width 3",
        "--point-size 5",
        "--conservative",
        "--fov 90",
        "--up 1,0,0",
    ] {
        let line =
            format!("render scenes/rules/all.obj --backend cpu --size 48x48 -o a.png {options}");
        sandbox.run(&line).exits(0);
        let image = sandbox.image("a.png");
        assert!(!seen.contains(&image), "{options} changes nothing");
        seen.push(image);
    }
}

fn info_counts_and_measures() {
    let sandbox = Sandbox::new();
    sandbox.write("a.obj", format!("mtllib lost.mtl\nusemtl red\n{}", crate::sandbox::SQUARE));
    let info = sandbox.run("info a.obj --json").exits(0).json();
    assert_eq!(info["triangles"], 2);
    assert_eq!(info["bounds"], json!([[-1.0, -1.0, 0.0], [1.0, 1.0, 0.0]]));
    assert!(info["warnings"][0].as_str().unwrap().contains("lost.mtl"));
    sandbox.run("info a.obj").exits(0).prints("-1,-1,0 to 1,1,0");
}

fn the_demo_scene_needs_no_file() {
    let sandbox = Sandbox::with_project_folder("scenes");
    sandbox.run("render --size 48x27 -o demo.png").exits(0);
    sandbox.run("render scenes/garden.glb --size 48x27 --lighting shadowed -o garden.png").exits(0);
    assert!(sandbox.image("demo.png") == sandbox.image("garden.png"));
}

fn an_empty_picture_gets_a_warning() {
    let warns = |options: &str| {
        let ran = Sandbox::new().run(&format!("render square.obj {HEAD_ON} -o a.png {options}"));
        ran.exits(0).stderr.contains("the background's value")
    };
    assert!(warns("--near 100") && !warns(""));
}

fn a_z_up_model_is_lit_as_a_y_up_one() {
    let sandbox = Sandbox::new();
    sandbox.write("turned.obj", "v -1 0 -1\nv 1 0 -1\nv 1 0 1\nv -1 0 1\nf 1 2 3\nf 1 3 4\n");
    sandbox.run("render square.obj --size 32x32 -o y.exr").exits(0);
    sandbox.run("render turned.obj --size 32x32 -o z.exr --up 0,0,1").exits(0);
    let [y, z] = ["y.exr", "z.exr"].map(|name| sandbox.image(name).as_f32().unwrap().to_vec());
    assert!(y.iter().any(|&value| value > 0.1));
    assert!(y.iter().zip(z).all(|(y, z)| (y - z).abs() < 1e-4));
}
