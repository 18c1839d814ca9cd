//! What a load says of the files that a scene names.

use image::ImageFormat;
use rastrum_core::{Output, Settings, Shading};
use rastrum_scene::{LoadOptions, LoadedScene};
use serde_json::json;

use crate::{Folder, picture};

const OBJ: &str = "mtllib a.mtl\nusemtl a\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1\n";

/// Which of colour, albedo, normals and depth are spoilt, by their first letters.
fn spoilt(loaded: &LoadedScene, settings: &Settings) -> String {
    let outputs = [Output::Color, Output::Albedo, Output::Normal, Output::Depth].into_iter();
    let is_spoilt = |output: &Output| loaded.missing.iter().any(|it| it.spoils(*output, settings));
    outputs.filter(is_spoilt).map(|output| &output.name()[..1]).collect()
}

#[test]
fn each_file_of_an_obj_spoils_its_own_outputs() {
    let (folder, lit) = (Folder::new(), Settings::default());
    let bare = folder.load("m.obj", OBJ);
    assert_eq!((&*bare.missing[0].name, &*spoilt(&bare, &lit)), ("a.mtl", "ca"));
    folder.write("torn.png", "not a picture");
    let (mut unlit, mut plain) = (lit.clone(), lit.clone());
    (unlit.shading, plain.materials) = (Shading::Unlit, false);
    for (statement, expected) in [
        ("map_Kd gone.png", ["ca", "ca", ""]),
        ("map_Kd torn.png", ["ca", "ca", ""]),
        ("map_d gone.png", ["cand", "cand", ""]),
        ("norm gone.png", ["cn", "n", ""]),
        ("map_Ke gone.png", ["c", "", ""]),
        ("map_Ks gone.png", ["", "", ""]),
        ("newmtl unused\nmap_Kd gone.png", ["", "", ""]),
    ] {
        folder.write("a.mtl", format!("newmtl a\n{statement}\n"));
        let placed = folder.load("s.toml", "version = 1\n[[model]]\nfile = 'm.obj'");
        for loaded in [folder.load("m.obj", OBJ), placed] {
            let found = [&lit, &unlit, &plain].map(|settings| spoilt(&loaded, settings));
            assert_eq!(found, expected, "{statement}");
        }
    }
}

#[test]
fn what_a_failed_download_leaves_is_a_missing_library() {
    let folder = Folder::new();
    for (content, what) in
        [("version https://git-lfs.github.com/spec/v1\n", "Git LFS"), ("", "empty")]
    {
        folder.write("a.mtl", content);
        let loaded = folder.load("m.obj", OBJ);
        assert!(loaded.missing.len() == 1 && loaded.warnings[0].contains(what), "{what}");
    }
    assert_eq!(folder.load("m.obj", OBJ.replace("usemtl a\n", "")).missing, []);
}

#[test]
fn a_renamed_library_is_not_missing() {
    let folder = Folder::new();
    folder.write("m.mtl", "newmtl a\nKd 1 0 0\n");
    assert_eq!(folder.load("m.obj", OBJ).missing, []);
}

fn gltf(alpha_mode: &str) -> String {
    let color = json!({"baseColorTexture": {"index": 0}});
    let root = json!({
        "asset": {"version": "2.0"},
        "accessors": [{"componentType": 5126, "type": "VEC3", "count": 3, "bufferView": 0}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}],
        "buffers": [{"byteLength": 36, "uri": format!("data:;base64,{}", "A".repeat(48))}],
        "images": [{"uri": "t.png"}],
        "textures": [{"source": 0}],
        "materials": [{"pbrMetallicRoughness": color, "alphaMode": alpha_mode}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "material": 0}]}],
        "nodes": [{"mesh": 0}],
        "scenes": [{"nodes": [0]}],
    });
    root.to_string()
}

const PLY: &str = "ply\nformat ascii 1.0\ncomment TextureFile t.png\nelement vertex 3\n\
    property float x\nproperty float y\nproperty float z\nproperty float s\nproperty float t\n\
    element face 1\nproperty list uchar int vertex_indices\nend_header\n\
    0 0 0 0 0\n1 0 0 1 0\n0 1 0 0 1\n3 0 1 2\n";

#[test]
fn a_texture_is_missing_read_or_unread_in_every_format() {
    let mut untextured = LoadOptions::default();
    untextured.textures = false;
    for (name, content, expected) in [
        ("m.gltf", gltf("OPAQUE"), "ca"),
        ("m.gltf", gltf("MASK"), "cand"),
        ("m.ply", PLY.into(), "ca"),
        ("m.obj", OBJ.into(), "ca"),
    ] {
        let folder = Folder::new();
        folder.write("a.mtl", "newmtl a\nmap_Kd t.png\n");
        let path = folder.write(name, &content);
        let loaded = folder.load(name, &content);
        assert_eq!(loaded.missing[0].to_string(), "texture \"t.png\"");
        assert_eq!(spoilt(&loaded, &Settings::default()), expected, "{name}");

        let texture = folder.write("t.png", picture(ImageFormat::Png, &[[255; 4]]));
        let whole = folder.load(name, &content);
        assert!(whole.missing.is_empty() && whole.unread_files.is_empty(), "{name}");
        assert!(whole.files.contains(&texture), "{name}");
        let bare = rastrum_scene::load(path, &untextured).unwrap();
        assert!(bare.missing.is_empty() && bare.unread_files == [texture], "{name}");
    }
}
