//! Bad input gets one clear line and exit code 2, and harms no file.

use rastrum_tests::Suite;

use crate::sandbox::{Ran, Sandbox, tests};

pub fn register(suite: &mut Suite) {
    tests!(
        suite,
        bad_scene_files,
        bad_options,
        unwritable_outputs,
        one_failing_output_spares_the_others,
        more_triangles_than_ids,
        wide_ids_need_an_npy,
        a_named_back_end_never_falls_back,
        closed_pipes_are_no_failure,
    );
}

/// Renders over a good `out.png`, which must survive with nothing left beside it.
#[track_caller]
fn refused(sandbox: &Sandbox, arguments: &str, cause: &str) {
    sandbox.write("out.png", "good");
    let before = sandbox.listing();
    sandbox.run(&format!("render -o out.png {arguments}")).fails_with(cause);
    assert_eq!((sandbox.text("out.png"), sandbox.listing()), ("good".into(), before));
}

fn bad_scene_files() {
    let sandbox = Sandbox::new();
    let header = "ply\nformat binary_little_endian 1.0\nelement vertex 9\nproperty float x\n\
                  property float y\nproperty float z\nend_header\n";
    sandbox.write("cut.ply", format!("{header}1234"));
    sandbox.write("cut.glb", b"glTF\x02\0\0\0\xff\0\0\0");
    sandbox.write("cut.gltf", r#"{"asset": {"version": "2.0"}, "nodes": ["#);
    sandbox.write("model.xyz", "what is this?");
    sandbox.write("folder.obj/inside", "");
    for name in ["missing.obj", "cut.ply", "cut.glb", "cut.gltf", "model.xyz", "folder.obj"] {
        refused(&sandbox, name, name);
        sandbox.run(&format!("info {name} --json")).fails_with(name);
    }
    Ran::from(sandbox.command("info").arg("two\nlines.obj")).fails_with("two\\nlines.obj");
}

fn bad_options() {
    let sandbox = Sandbox::new();
    for (options, cause) in [
        ("--eye 1,2,3 --target 1,2,3", "eye and target are the same point"),
        ("--eye 1,2", "three finite numbers"),
        ("--up 0,0,0", "is no direction"),
        ("--size 0x16", "from 1 to 16384"),
        ("--size 16385x16", "from 1 to 16384"),
        ("--size 99999999999x16", "from 1 to 16384"),
        ("--fov 180", "field of view is 180"),
        ("--fov 40 --ortho 2", "cannot be used with"),
        ("--near -1", "near plane is at -1"),
        ("--near 2 --far 1", "far plane"),
        ("--camera 0", "has no camera"),
        ("--views orbit:0", "orbit:N"),
        ("--views orbit:2", "put {view} in its name"),
        ("--msaa 3", "msaa is 3"),
        ("--cull sideways", "auto, back, front, none"),
        ("--save colour=a.png", "unknown output"),
        ("--save albedo=./out.png", "two outputs"),
        ("--sizes 8x8", "--size"),
    ] {
        refused(&sandbox, &format!("square.obj {options}"), cause);
    }
    sandbox.run("render square.obj").fails_with("nothing to save");
}

fn unwritable_outputs() {
    let sandbox = Sandbox::new();
    sandbox.write("folder.png/inside", "");
    for (save, cause) in [
        ("triangle=nowhere/a.npy", "nowhere does not exist"),
        ("triangle=nowhere/{view}/a.npy", "nowhere does not exist"),
        ("triangle=square.obj/a.npy", "cannot write square.obj/a.npy"),
        ("triangle=folder.png", "it is a folder"),
        ("triangle=a.jpg", ".png, .exr or .npy"),
        ("depth=a.png", "scale"),
    ] {
        refused(&sandbox, &format!("square.obj --save {save}"), cause);
    }
    for twice in ["--save-cameras a.png", "--save albedo=folder.png/../a.png"] {
        sandbox.run(&format!("render square.obj -o a.png {twice}")).fails_with("two outputs");
    }
}

/// A file of `nodes` that each show one mesh of `count` triangles, all at one point.
fn write_many(sandbox: &Sandbox, nodes: usize, count: usize) {
    sandbox.write("zeros.bin", vec![0; count * 3]);
    let gltf = serde_json::json!({
        "asset": {"version": "2.0"},
        "buffers": [{"uri": "zeros.bin", "byteLength": count * 3}],
        "bufferViews": [{"buffer": 0, "byteLength": count * 3}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "type": "VEC3", "count": 1},
            {"bufferView": 0, "componentType": 5121, "type": "SCALAR", "count": count * 3},
        ],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1}]}],
        "nodes": vec![serde_json::json!({"mesh": 0}); nodes],
        "scenes": [{"nodes": Vec::from_iter(0..nodes)}],
    });
    sandbox.write("many.gltf", gltf.to_string());
}

fn more_triangles_than_ids() {
    let sandbox = Sandbox::new();
    write_many(&sandbox, (1 << 18) + 1, 1 << 22);
    refused(&sandbox, "many.gltf", "1099515822080, over the limit of 1099511627776");
}

fn wide_ids_need_an_npy() {
    let sandbox = Sandbox::new();
    write_many(&sandbox, 1 << 14, 1 << 18);
    let render = |saves: &str| {
        let view = "--backend cpu --size 4x2 --eye 0,0,5 --target 0,0,9";
        sandbox.run(&format!("render many.gltf {view} --save instance=other.png {saves}"))
    };
    for name in ["ids.png", "ids.exr"] {
        render(&format!("--save triangle={name}")).fails_with("only an .npy file");
    }
    assert!(!sandbox.path("other.png").exists());
    render("--save triangle=ids.npy").exits(0);
    let bytes = std::fs::read(sandbox.path("ids.npy")).unwrap();
    assert!(String::from_utf8_lossy(&bytes).contains("'<u8'") && bytes.len() == 128 + 8 * 8);
}

fn a_named_back_end_never_falls_back() {
    let sandbox = Sandbox::new();
    let without_gpu = |line| Ran::from(sandbox.command(line).env("CUDA_VISIBLE_DEVICES", "-1"));
    without_gpu("render square.obj -o a.png --backend cuda")
        .fails_with("cuda back end is not available");
    without_gpu("probe write-order").fails_with("cuda back end is not available");
    assert_eq!(sandbox.listing(), ["square.obj"]);

    let auto = without_gpu("render square.obj -o a.png --size 8x8 --json").exits(0);
    assert!(auto.stderr.contains("using the cpu back end"), "{}", auto.stderr);
    assert_eq!(auto.json()["backend"], "cpu");

    let doctor = without_gpu("doctor --json").exits(0).json();
    let [cuda, cpu] = [0, 1].map(|index| &doctor["backends"][index]);
    assert!(cuda["available"] == false && cuda["problem"].is_string(), "{doctor}");
    assert!(cpu["available"] == true && doctor["auto"] == "cpu", "{doctor}");
}

fn closed_pipes_are_no_failure() {
    let sandbox = Sandbox::new();
    for (line, code) in [
        ("info square.obj", 0),
        ("render square.obj -o a.png", 0),
        ("--help", 0),
        ("info x.obj", 2),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let status =
            sandbox.command(line).stdout(writer.try_clone().unwrap()).stderr(writer).status();
        assert_eq!(status.unwrap().code(), Some(code), "{line}");
    }
}

fn one_failing_output_spares_the_others() {
    let sandbox = Sandbox::new();
    let depth_overflows = "--save normal=new.npy --save depth=depth.png --depth-scale 1e9";
    refused(&sandbox, &format!("square.obj --size 8x8 {depth_overflows}"), "over the 65535");
    refused(&sandbox, "square.obj --save-cameras square.obj", "it is an input");
}
