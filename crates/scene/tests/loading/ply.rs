use glam::Vec2;

use super::*;

/// Three vertices, and then `elements` with their `rows`.
fn ply(elements: &str, rows: &str) -> String {
    let vertices = "element vertex 3\nproperty float x\nproperty float y\nproperty float z";
    format!("ply\nformat ascii 1.0\n{vertices}\n{elements}end_header\n0 0 0\n1 0 0\n0 1 0\n{rows}")
}

const FACE: &str = "element face 1\nproperty list uchar int vertex_indices\n";

#[test]
fn encodings_and_line_ends_change_nothing() {
    let clean = load("a.ply", samples::PLY);
    assert_eq!(areas(&clean), [0.5; 3]);
    assert_eq!(clean.primitives[0].colors[1], [0.0, 1.0, 0.0, 1.0]);
    for file in resaved(samples::PLY) {
        assert_eq!(load("a.PLY", file), clean);
    }
}

#[test]
fn binary_files_may_have_any_types_order_and_line_ends() {
    let quad = [[0, 0], [1, 0], [0, 1], [0, 0], [1, 0], [1, 1], [0, 0], [1, 1], [0, 1]];
    for order in ["little", "big"] {
        for line_end in ["\n", "\r\n", "\r"] {
            let scene = load("a.ply", samples::binary_ply(order, line_end));
            assert_triangles(&scene, &quad.map(|[x, y]| [x.into(), y.into(), 0.0]));
        }
    }
}

#[test]
fn plain_binary_triangles_are_read_and_checked() {
    let text = ply(FACE, "").replace("ascii", "binary_little_endian");
    let header = text.split_inclusive("end_header\n").next().unwrap();
    let positions = samples::floats(TRIANGLE.map(|corner| corner.map(|v| v as f32)).as_flattened());
    let file = |last: i32| {
        [header.as_bytes(), &positions, &[3], [0, 1, last].map(i32::to_le_bytes).as_flattened()]
            .concat()
    };
    assert_triangles(&load("a.ply", file(2)), &TRIANGLE);
    for last in [3, -1] {
        assert_refused(
            "a.ply",
            file(last),
            &[&format!("byte {}: vertex {last} ", header.len() + 36)],
        );
    }
}

#[test]
fn rows_may_be_wrapped_or_carry_more_than_is_declared() {
    for rows in ["3\n0\n1\n2\n", "\n3 0 1 2 255 0 0\n\n", "3.0\t0 1 2"] {
        assert_triangles(&load("a.ply", ply(FACE, rows)), &TRIANGLE);
    }
}

#[test]
fn strips_alternate_and_restart() {
    let strips = "element tristrips 1\nproperty list int int vertex_indices\n";
    assert_eq!(areas(&load("a.ply", ply(strips, "8 0 1 2 0 -1 0 1 2"))), [0.5, -0.5, 0.5]);
}

#[test]
fn without_faces_edges_or_points_are_drawn() {
    let edge = "element edge 1\nproperty int vertex1\nproperty int vertex2\n";
    assert_eq!(corners(&load("a.ply", ply(edge, "2 1")), Topology::Lines), [DVec3::Y, DVec3::X]);
    assert_eq!(corners(&load("a.ply", ply("element face 0\n", "")), Topology::Points).len(), 3);
}

#[test]
fn faces_may_carry_colours_coordinates_and_textures() {
    let colored = format!("{FACE}property float red\nproperty float green\nproperty float blue\n");
    assert_eq!(
        load("a.ply", ply(&colored, "3 0 1 2 0 0 1")).primitives[0].colors,
        [[0.0, 0.0, 1.0, 1.0]; 3]
    );

    let folder = Folder::new();
    folder.write("second map.png", picture(ImageFormat::Png, &[RED]));
    let header = "comment TextureFile gone.png\ncomment TextureFile second map.png\n";
    let header =
        format!("{header}{FACE}property list uchar float texcoord\nproperty int texnumber\n");
    let LoadedScene { scene, warnings, .. } =
        folder.load("a.ply", ply(&header, "3 0 1 2 6 0 0 1 0 0 0.25 1"));
    assert_eq!(warnings, ["texture \"gone.png\" was not found"]);
    assert_eq!(scene.primitives[0].uvs[0], [Vec2::Y, Vec2::ONE, Vec2::new(0.0, 0.75)]);
    assert!(scene.materials[scene.primitives[0].material as usize].base_color_texture.is_some());
}

/// The linear colour of each point, whose `properties` of `scalar` have the values in `rows`.
fn point_colors(scalar: &str, properties: [&str; 3], rows: &[&str]) -> Vec<[f32; 4]> {
    let properties = properties.map(|name| format!("property {scalar} {name}\n")).concat();
    let header = format!("element vertex {}\nproperty float x\nproperty float y\n", rows.len());
    let rows: String = rows.iter().map(|row| format!("0 0 {row}\n")).collect();
    let text = format!("ply\nformat ascii 1.0\n{header}{properties}end_header\n{rows}");
    load("a.ply", text).primitives.remove(0).colors
}

#[test]
fn a_few_outliers_do_not_decide_the_range_of_colours() {
    for (scalar, usual, odd) in [
        ("float", "0 1 0", "0 3 0"),
        ("double", "0 255 0", "0 1 0"),
        ("ushort", "0 255 0", "0 256 0"),
        ("ushort", "0 65535 0", "0 200 0"),
    ] {
        let colors = point_colors(scalar, ["red", "green", "blue"], &[usual, usual, usual, odd]);
        assert_eq!(colors[0], [0.0, 1.0, 0.0, 1.0], "{scalar} {usual}");
    }
}

#[test]
fn the_points_of_gaussian_splats_have_their_mean_colour() {
    let colors = point_colors("float", ["f_dc_0", "f_dc_1", "f_dc_2"], &["9 0.886227 -1.772454"]);
    // 0.75 in sRGB is 0.5225.
    assert!(glam::Vec4::from(colors[0]).abs_diff_eq([1.0, 0.5225, 0.0, 1.0].into(), 1e-4));
}

#[test]
fn survey_coordinates_keep_their_centimetres() {
    let text = ply(FACE, "3 0 1 2")
        .replace("0 0 0\n1 0 0\n0 1 0", "4500000.01 0 0\n4500001.02 0 0\n4500000.01 1 0");
    assert_triangles(
        &load("a.ply", text),
        &[[4500000.01, 0.0, 0.0], [4500001.02, 0.0, 0.0], [4500000.01, 1.0, 0.0]],
    );
}

#[test]
fn faults_come_with_their_place() {
    assert_refused("a.ply", ply(FACE, "3 0 1 3"), &["line 13", "vertex 3 does not exist"]);
    assert_refused("a.ply", ply(FACE, "3 0 1 -1"), &["line 13", "vertex -1"]);
    assert_refused("a.ply", ply(FACE, "3 0 1"), &["line 13", "missing"]);
    assert_refused("a.ply", ply(FACE, "4000000000 0 1 2"), &["line 13", "missing"]);
    assert_refused(
        "a.ply",
        ply(&FACE.replace('1', "9000000000"), "3 0 1 2"),
        &["line 13", "cut off"],
    );
    assert_refused(
        "a.ply",
        "ply\nformat ascii 1.0\nelement vertex -1\n",
        &["line 3", "not a count"],
    );
    assert_refused(
        "a.ply",
        ply(&FACE.replace("y l", "y\u{a0}l"), "3 0 1 2"),
        &["line 8", "not a keyword"],
    );
    let huge = "ply\nformat binary_little_endian 1.0\nelement vertex 4000000000\nproperty float x\nend_header\n1234";
    assert_refused("a.ply", huge, &["byte 94", "cut off", "2 of 4000000000"]);
}
