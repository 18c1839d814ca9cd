//! Shaders and stages from the command line, and the commands of their pages in the manual.

use rastrum::BackendKind;
use rastrum_tests::{Outcome, Suite};

use crate::sandbox::{HEAD_ON, Sandbox, require, tests};

const SHADERS_PAGE: &str = include_str!("../../../../docs/reference/shaders.md");
const STAGES_PAGE: &str = include_str!("../../../../docs/reference/stages.md");
const RED: &str = "DEVICE float4 shade(Fragment&) { return {1, 0, 0, 1}; }";

pub fn register(suite: &mut Suite) {
    tests!(suite, other_back_ends_say_that_they_cannot, mistakes_are_named);
    tests!(suite, a_distorted_lens_sees_moved_vertices);
    tests!(suite, a_file_as_people_save_it_gives_the_same_image);
    for (name, device) in [("emu", "--emulate"), ("gpu", "--backend cuda")] {
        let mut add = |test: &str, body: fn(&str)| {
            suite.test(&format!("{test}::{name}"), move || -> Outcome {
                if name == "gpu" {
                    require(BackendKind::Cuda)?;
                }
                body(device);
                Ok(())
            });
        };
        add("the_shaders_page", |device| follow(SHADERS_PAGE, device));
        add("the_stages_page", |device| follow(STAGES_PAGE, device));
        add("a_kernel_that_faults_or_never_ends", a_kernel_that_faults_or_never_ends);
    }
}

fn blocks<'a>(page: &'a str, language: &str) -> impl Iterator<Item = &'a str> {
    page.split("```").skip(1).step_by(2).filter_map(move |block| block.strip_prefix(language))
}

/// Runs the page's commands. Each must draw the scene, and change it only if it names a shader.
fn follow(page: &str, device: &str) {
    let sandbox = Sandbox::with_project_folder("examples");
    sandbox.write("scenes/garden.glb", include_bytes!("../../../../scenes/garden.glb"));
    blocks(page, "cpp\n").for_each(|code| sandbox.write("stripes.cu", code));
    let small = format!("{device} --size 40x24");
    sandbox.run(&format!("render scenes/garden.glb -o plain.png {small}")).exits(0);
    let lines: Vec<_> = blocks(page, "sh\n").flat_map(str::lines).collect();
    assert!(lines.len() >= 3);
    for line in lines {
        match line.split(' ').collect::<Vec<_>>()[..] {
            ["cp", from, to] => sandbox.write(to, sandbox.text(from)),
            ["rastrum", .., "-o", image] => {
                sandbox.run(&format!("{} {small}", &line["rastrum ".len()..])).exits(0);
                sandbox
                    .run(&format!("compare plain.png {image}"))
                    .exits(line.contains("--shader").into());
            }
            _ => panic!("cannot follow `{line}`"),
        }
    }
}

fn a_kernel_that_faults_or_never_ends(device: &str) {
    let sandbox = Sandbox::new();
    // A GPU may be shared, so there the loop only outlasts the time-out by far.
    let endless = match device {
        "--emulate" => "for (;;) {}",
        _ => "for (const i64 start = clock64(); clock64() - start < 20'000'000'000;) {}",
    };
    for (body, causes) in [
        ("*(volatile int*)8 = 1;", ["bad address", "faulted"]),
        (endless, ["emulated block was still running", "kernel was still running"]),
    ] {
        let kernel =
            format!("extern \"C\" __global__ void KERNEL_NAME(TiledParams params) {{ {body} }}");
        sandbox.write("bad.cu", format!("#include \"include/layouts.cuh\"\n{kernel}"));
        let line = format!("render square.obj {HEAD_ON} -o a.png --stage bin=bad.cu --timeout 1");
        let said = sandbox.run(&format!("{line} {device}")).exits(2).stderr;
        assert!(causes.iter().any(|cause| said.contains(cause)), "it said: {said}");
        assert!(!sandbox.path("a.png").exists());
    }
}

fn other_back_ends_say_that_they_cannot() {
    let sandbox = Sandbox::new();
    sandbox.write("red.cu", RED);
    for (option, cause) in [
        ("--shader red.cu", "the cpu back end does not support shaders"),
        ("--stage bin=red.cu", "the cpu back end does not support replaced"),
        ("--check", "--check is only for the cuda back end"),
    ] {
        let ran = sandbox.run(&format!("render square.obj -o a.png --backend cpu {option}"));
        ran.fails_with(cause);
    }
}

fn mistakes_are_named() {
    let sandbox = Sandbox::new();
    sandbox.write("red.cu", RED);
    sandbox.write("main.cu", format!("#include \"lib/part.cuh\"\n{RED}"));
    sandbox.write("lib/part.cuh", "#include \"../main.cu\"\n\n#pragma rastrum blinks");
    for (options, cause) in [
        ("--shader none.cu", "cannot read none.cu"),
        ("--shader square.obj", "square.obj: line 1: a shader must define"),
        ("--shader main.cu", "part.cuh: line 3: \"blinks\""),
        ("--shader red.cu --uniform a=1", "no uniform \"a\""),
        ("--shader red.cu --uniform a", "NAME=NUMBERS"),
        ("--uniform a=1", "--shader"),
        ("--stage bins=red.cu", "use one of setup, bin,"),
        ("--tile-size 12", "8, 16 or 32"),
        ("--tile-size 32 --bin-size 32", "from 64 to 256"),
        ("--small-triangle 5000", "from 0 to 4096"),
    ] {
        sandbox
            .run(&format!("render square.obj -o a.png --backend cpu {options}"))
            .fails_with(cause);
    }
}

fn a_file_as_people_save_it_gives_the_same_image() {
    let sandbox = Sandbox::new();
    let code = "// Vert, déjà.\nstruct Uniforms {\n\tfloat green = 1;\n};\n\
                DEVICE float4 shade(Fragment& f) { return {0, f.uniforms.green, 0, 1}; } // The end.";
    let utf16 = format!("\u{feff}{code}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin1 = code.chars().map(|letter| letter as u8).collect();
    let windows = format!("\u{feff}{}", code.replace('\n', "\r\n")).into_bytes();
    for bytes in [code.into(), utf16, latin1, windows] as [Vec<u8>; 4] {
        sandbox.write("green.cu", bytes);
        sandbox
            .run(&format!("render square.obj {HEAD_ON} --shader green.cu --emulate -o a.npy"))
            .exits(0);
        let image = sandbox.image("a.npy");
        assert_eq!(image.as_f32().unwrap()[4 * (8 * 16 + 8)..][..4], [0.0, 1.0, 0.0, 1.0]);
    }
}

fn a_distorted_lens_sees_moved_vertices() {
    let sandbox = Sandbox::new();
    let vertex = "DEVICE void vertex(Vertex& v) { v.move_to(v.position() - float3{0, 0, 2}); }";
    sandbox.write("away.cu", format!("#pragma rastrum moves_vertices\n{vertex}\n{RED}"));
    let pose = [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 4], [0, 0, 0, 1]];
    let cameras = serde_json::json!({
        "w": 9, "h": 9, "fl_x": 9, "fl_y": 9, "k1": 0.01, "frames": [{ "transform_matrix": pose }],
    });
    sandbox.write("lens.json", cameras.to_string());
    let line = "render square.obj --cameras lens.json --near 1 --far 9 --shader away.cu --emulate";
    sandbox.run(&format!("{line} --save depth=a.npy")).exits(0);
    let depth = sandbox.image("a.npy").as_f32().unwrap()[4 * 9 + 4];
    assert!((depth - 6.0).abs() < 1e-3, "the depth is {depth}");
}
