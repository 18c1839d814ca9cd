use samples::{STL, binary_stl};

use super::*;

#[test]
fn text_is_read_in_any_case_and_layout() {
    let mut files = resaved(STL);
    files.extend([
        STL.to_uppercase().into(),
        STL.replace('\n', " ").into(),
        STL.replace("Würfel", "vertex test").into(),
        STL.replace("end", "end ").replace("0 0 1", "nan nan nan").into(),
    ]);
    for file in files {
        assert_triangles(&load("a.STL", file), &TRIANGLE);
    }
    assert_eq!(load("a.stl", STL.repeat(2)).triangle_count(), 2);
}

#[test]
fn binary_is_told_from_text_whatever_its_header_says() {
    for header in ["", "solid part", "solid\nfacet normal 0 0 1\n", "ply\n"] {
        let file = binary_stl(header, 1);
        for file in [[&file[..], b"\n"].concat(), binary_stl(header, 0), file] {
            assert_triangles(&load("a.stl", file), &TRIANGLE);
        }
    }
}

#[test]
fn faults_come_with_their_place() {
    assert_refused(
        "a.stl",
        binary_stl("solid", 4_000_000_000),
        &["byte 134", "1 of the 4000000000"],
    );
    assert_refused("a.stl", &STL[..STL.find("endsolid").unwrap()], &["line 8", "cut off"]);
    assert_refused("a.stl", STL.replace("vertex 1 0 0\n", ""), &["line 6", "only 2"]);
    assert_refused("a.stl", STL.replace("1 0 0", "1 O 0"), &["line 5", "not a number"]);
}
