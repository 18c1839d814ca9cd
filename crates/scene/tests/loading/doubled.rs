//! Which faces count as doubled. The suite's `doubled` tests draw them.

use glam::Vec3;
use rastrum_core::Primitive;
use samples::Gltf;
use serde_json::json;

use super::*;

/// A 2 × 2 grid of squares, numbered by rows, and a tenth vertex above the middle.
const GRID: &str =
    "v 0 0 0\nv 1 0 0\nv 2 0 0\nv 0 1 0\nv 1 1 0\nv 2 1 0\nv 0 2 0\nv 1 2 0\nv 2 2 0\nv 1 1 1\n";

/// For each triangle in order, `d` if it shows its front only and `.` if not.
fn marks(scene: &Scene) -> String {
    let parts = scene.instances.iter().flat_map(|instance| instance.primitives.clone());
    let mark =
        |part: &Primitive| if part.front_only { "d" } else { "." }.repeat(part.element_count());
    parts.map(|index| mark(&scene.primitives[index as usize])).collect()
}

fn obj(vertices: &str, faces: &str) -> Scene {
    let text = format!("{vertices}f {}\n", faces.replace(", ", "\nf "));
    let mut options = LoadOptions::default();
    options.separate_doubled_faces = false;
    let (scene, whole) = (load("a.obj", &text), load_with("a.obj", &text, &options).unwrap().scene);
    assert_eq!(corners(&scene, Topology::Triangles), corners(&whole, Topology::Triangles));
    assert!(!marks(&whole).contains('d'));
    scene
}

#[test]
fn faces_are_doubled_however_they_are_cut() {
    for (faces, expected) in [
        ("1 2 5, 5 2 1", "dd"),
        ("1 2 5, 2 3 6, 2 1 5, 5 6 9", "d.d."),
        ("1 2 5, 1 2 5, 1 5 2", "ddd"),
        ("1 2 5 4, 4 5 2 1", "dddd"),
        ("1 2 5, 2 1 4, 1 5 4, 4 5 2", "dddd"),
        ("1 2 5 4, 2 3 6 5, 4 5 2 1", "dd..dd"),
        ("1 2 3 6 9 8 7 4, 2 1 4 7 8 9 6 3", "dddddddddddd"),
        ("1 2 3 6 5 8 7 4, 8 5 6 3 2 1 4 7", "dddddddddddd"),
        ("1 2 10, 1 1 2, 10 2 1, 1 2 3", "dddd"),
    ] {
        assert_eq!(marks(&obj(GRID, faces)), expected, "{faces}");
    }
    let apart = format!("{GRID}v -0 0 -0\nv 1 0 0\nv 1 1 0\n");
    assert_eq!(marks(&obj(&apart, "1 2 5, 13 12 11")), "dd");
    let warped = GRID.replace("v 1 1 0", "v 1 1 0.3");
    assert_eq!(marks(&obj(&warped, "1 2 5 4, 4 5 2 1")), "dddd");
}

#[test]
fn faces_that_have_no_back_of_their_own_keep_both_sides() {
    for faces in [
        "1 2 5, 1 2 5",
        "1 2 5, 1 4 5",
        "1 2 5, 4 2 1",
        "1 3 9, 5 3 1",
        // Slivers lie along all three edges.
        "1 3 9, 1 2 3, 3 6 9, 9 5 1",
        // A closed pyramid, which a camera may be inside.
        "1 7 9 3, 1 3 10, 3 9 10, 9 7 10, 7 1 10",
    ] {
        assert!(!marks(&obj(GRID, faces)).contains('d'), "{faces}");
    }
    // The back has a hole where the front has its first triangle.
    let nested = "v 0 0 0\nv 9 0 0\nv 0 9 0\nv 1 1 0\nv 5 1 0\nv 1 5 0\n";
    let faces = "4 5 6, 1 2 5 4, 2 3 6 5, 3 1 4 6, 4 5 2 1, 5 6 3 2, 6 4 1 3";
    assert_eq!(marks(&obj(nested, faces)), ".dddddddddddd");
}

#[test]
fn a_pattern_of_doubled_squares_is_found_exactly() {
    let mut random = fastrand::Rng::with_seed(3);
    let height = |x: usize, y: usize| (0.3 * x as f64).sin() + (0.2 * y as f64).cos();
    let vertex = |at: usize| format!("v {} {} {}\n", at % 41, at / 41, height(at % 41, at / 41));
    let mut faces = Vec::new();
    for first in (0..40 * 40).map(|square| square / 40 * 41 + square % 40 + 1) {
        let mut corners = [first, first + 1, first + 42, first + 41].map(|at| at.to_string());
        let is_doubled = random.u8(..4) > 0;
        faces.push((corners.join(" "), if is_doubled { "dd" } else { ".." }));
        corners.reverse();
        corners.rotate_left(random.usize(..4));
        faces.extend(is_doubled.then(|| (corners.join(" "), "dd")));
    }
    random.shuffle(&mut faces);
    let (faces, expected): (Vec<_>, String) = faces.into_iter().unzip();
    let vertices: String = (0..41 * 41).map(vertex).collect();
    assert_eq!(marks(&obj(&vertices, &faces.join(", "))), expected);
}

/// Each triangle's normals at its corners.
fn normals(scene: &Scene) -> Vec<Vec3> {
    let of = |part: &Primitive| -> Vec<_> {
        part.indices.iter().map(|&index| part.normals[index as usize]).collect()
    };
    scene.primitives.iter().flat_map(of).collect()
}

#[test]
fn each_side_is_smoothed_as_it_would_be_alone() {
    let smooth = format!("{GRID}s 1\n");
    let sides = [["1 3 10", "3 9 10", "9 7 10"], ["10 3 1", "10 9 3", "10 7 9"]];
    let alone = sides.map(|faces| normals(&obj(&smooth, &faces.join(", "))));
    // Exporters write either twin first.
    let order = [(0, 0), (1, 0), (1, 1), (0, 1), (0, 2), (1, 2)];
    let both = normals(&obj(&smooth, &order.map(|(side, face)| sides[side][face]).join(", ")));
    let expected = order.iter().flat_map(|&(side, face)| &alone[side][3 * face..][..3]);
    assert!(both.iter().zip(expected).all(|(a, b)| a.abs_diff_eq(*b, 1e-6)), "{both:?}");
}

#[test]
fn twins_that_share_normals_each_get_their_own() {
    let scene = obj(&format!("{GRID}vn 0 0.6 0.8\n"), "1//1 2//1 5//1, 5//1 2//1 1//1");
    let normal = Vec3::new(0.0, 0.6, 0.8);
    assert_eq!(normals(&scene), [[normal; 3], [-normal; 3]].concat());
}

#[test]
fn the_pieces_of_a_far_mesh_keep_its_origin() {
    let scene = obj(&GRID.replace("v ", "v 500000"), "1 2 5, 2 3 6, 5 2 1");
    let origins: Vec<_> = scene.primitives.iter().map(|piece| piece.origin).collect();
    assert_eq!(origins, [DVec3::new(5000001.0, 1.0, 0.0); 3]);
}

#[test]
fn gltf_meshes_are_twins_only_if_they_always_stand_together() {
    let mut gltf = Gltf::triangle();
    gltf.primitive()["material"] = gltf.push("materials", json!({ "doubleSided": true })).into();
    let mut back = gltf.primitive().clone();
    back["indices"] = gltf.bytes("SCALAR", &[2, 1, 0]).into();
    gltf.push("meshes", json!({ "primitives": [back] }));
    gltf.json["scenes"] = json!([]);
    for (nodes, expected) in [
        (&[(0, 0), (1, 0)][..], "dd"),
        (&[(0, 0), (0, 5), (1, 5), (1, 0)], "dddd"),
        (&[(0, 0), (1, 5)], ".."),
        (&[(0, 0), (1, 0), (0, 5)], "..."),
    ] {
        let node = |&(mesh, x): &(u8, u8)| json!({ "mesh": mesh, "translation": [x, 0, 0] });
        gltf.json["nodes"] = nodes.iter().map(node).collect();
        assert_eq!(marks(&load("a.glb", gltf.glb())), expected);
    }
}

#[test]
fn a_great_many_cuts_are_not_made_and_a_warning_says_so() {
    let folder = Folder::new();
    folder.write("a.obj", format!("{GRID}{}f 2 3 6\n", "f 2 3 6\nf 1 2 5\nf 5 2 1\n".repeat(8)));
    let grid = "grid = { count = [32768, 1, 1], step = [3, 0, 0] }";
    let loaded = folder.load("a.toml", format!("version = 1\n[[model]]\nfile = 'a.obj'\n{grid}"));
    assert_eq!(loaded.scene.primitives.len(), 9);
    assert!(loaded.warnings.concat().starts_with("8 doubled triangles"), "{:?}", loaded.warnings);
}
