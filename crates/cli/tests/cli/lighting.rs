//! The options of lighting, and what a scene file asks of them.

use rastrum::BackendKind;
use rastrum_tests::{Outcome, Suite};

use crate::sandbox::{HEAD_ON, Sandbox, require, tests};

pub fn register(suite: &mut Suite) {
    tests!(suite, mistakes, an_environment_is_never_overwritten, a_suite_is_lit_as_render_is);
    #[cfg(target_os = "linux")]
    tests!(suite, a_batch_goes_by_the_content_of_its_environment);
    suite.test("wgpu_says_what_it_lacks", wgpu_says_what_it_lacks);
}

/// A Radiance picture of one colour, whose channels are about these bytes / 128.
fn uniform([red, green, blue]: [u8; 3]) -> Vec<u8> {
    [&b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 1\n"[..], &[red, green, blue, 129]].concat()
}

/// With `red.hdr`, and `lit.toml`, which asks for it and for shadows.
fn with_environment() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("red.hdr", uniform([128, 0, 0]));
    let lighting = "[lighting]\nmode = 'shadowed'\nenvironment = 'red.hdr'";
    sandbox.write("lit.toml", format!("version = 1\n[[model]]\nfile = 'square.obj'\n{lighting}"));
    sandbox
}

fn mistakes() {
    for (option, cause) in [
        ("--environment gone.hdr", "cannot read gone.hdr"),
        ("--environment square.obj", "square.obj: an environment is a Radiance HDR or EXR"),
        ("--environment-strength -1", "0 or more"),
        ("--environment-turn inf", "must be finite"),
        ("--lighting traced", "direct, shadowed, bounced"),
        ("--light-quality 17", "from 1 to 16"),
        ("--ground --lighting direct", "needs shadowed or bounced"),
        ("--background sky", "transparent or environment"),
        ("--variant red", "the file has none"),
    ] {
        Sandbox::new().run(&format!("render square.obj -o a.png {option}")).fails_with(cause);
    }
}

fn an_environment_is_never_overwritten() {
    let sandbox = with_environment();
    sandbox.run(&format!("render square.obj {HEAD_ON} -o sky.exr")).exits(0);
    sandbox.write("lit.toml", sandbox.text("lit.toml").replace("red.hdr", "sky.exr"));
    for scene in ["square.obj --environment sky.exr", "lit.toml"] {
        sandbox.run(&format!("render {scene} {HEAD_ON} -o sky.exr")).fails_with("sky.exr");
    }
}

fn a_suite_is_lit_as_render_is() {
    let sandbox = with_environment();
    let cases = [
        ("square.obj", "", ""),
        (
            "square.obj",
            "environment = '../red.hdr'\nexposure = 1",
            "--environment red.hdr --exposure 1",
        ),
        ("square.obj", "ground = true\nlight_quality = 1", "--ground --light-quality 1"),
        ("square.obj", "ground = true\nlight-quality = 2", "--ground --light-quality 2"),
        ("lit.toml", "", ""),
        ("lit.toml", "environment-strength = 0.25", "--environment-strength 0.25"),
        ("lit.toml", "background = 'environment'", "--background environment"),
        ("ground.toml", "", ""),
        ("ground.toml", "ground = false\nexposure = -1", "--ground=off --exposure -1"),
    ];
    sandbox.write("ground.toml", sandbox.text("lit.toml") + "\nground = true\nquality = 1");
    let (mut suite, mut pictures) = ("backends = ['cpu']\n".to_owned(), Vec::new());
    for (name, (scene, keys, options)) in cases.iter().enumerate() {
        let line = format!("render {scene} --backend cpu --size 16x12 {options} -o {name}.exr");
        sandbox.run(&line).exits(0);
        let picture = sandbox.image(&format!("{name}.exr"));
        assert!(!pictures.contains(&picture), "{line} changes nothing");
        pictures.push(picture);
        suite += &format!(
            "[[test]]\nname = '{name}'\nscene = '../{scene}'\nsize = '16x12'\n{keys}\n\
             reference.color = '../{name}.exr'\n"
        );
    }
    sandbox.write("in/s.toml", suite);
    sandbox.run("test in/s.toml").exits(0).prints("9 passed");
}

#[cfg(target_os = "linux")]
fn a_batch_goes_by_the_content_of_its_environment() {
    let sandbox = with_environment();
    let is_drawn = |options: &str| {
        let line = format!("batch --out o --resume --json {HEAD_ON} -o a.png {options}");
        sandbox.run(&line).exits(0).json()["done"] == 1
    };
    assert!(is_drawn("square.obj --environment red.hdr"));
    sandbox.write("moved.hdr", uniform([128, 0, 0]));
    assert!(!is_drawn("square.obj --environment moved.hdr"));
    sandbox.write("moved.hdr", uniform([0, 128, 0]));
    assert!(is_drawn("square.obj --environment moved.hdr"));

    assert!(is_drawn("lit.toml") && !is_drawn("lit.toml"));
    sandbox.write("red.hdr", uniform([200, 0, 0]));
    assert!(is_drawn("lit.toml"));
    assert!(is_drawn("lit.toml --lighting direct"));
}

fn wgpu_says_what_it_lacks() -> Outcome {
    require(BackendKind::Wgpu)?;
    let sandbox = with_environment();
    let render =
        |what: &str| sandbox.run(&format!("render {what} --size 8x8 --backend wgpu -o a.png"));
    render("square.obj --environment red.hdr").fails_with("not support an environment");
    render("square.obj --ground").fails_with("a ground, shadowed lighting");
    render("lit.toml --lighting bounced").fails_with("bounced lighting");
    let warnings = render("lit.toml").exits(0).stderr;
    assert!(warnings.contains("asks for shadowed lighting, which wgpu lacks"), "{warnings}");

    let velvet = r#"{"asset": {"version": "2.0"},
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "material": 0}]}],
        "materials": [{"extensions": {"KHR_materials_sheen": {"sheenColorFactor": [0, 0, 1]}}}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "type": "VEC3", "count": 3}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}], "buffers": [{"uri": "velvet.bin"}]}"#;
    sandbox.write("velvet.gltf", velvet);
    let corners = [0u8, 0, 0, 1, 0, 0, 0, 1, 0].map(|value| f32::from(value).to_le_bytes());
    sandbox.write("velvet.bin", corners.concat());
    assert!(render("velvet.gltf").exits(0).stderr.contains("draws without KHR_materials_sheen"));
    let line = "compare velvet.gltf --backends cpu,wgpu --size 16x16 --lighting bounced";
    let warnings = sandbox.run(line).exits(0).stderr;
    assert!(warnings.contains("wgpu lacks: bounced lighting, KHR_materials_sheen"), "{warnings}");
    Ok(())
}
