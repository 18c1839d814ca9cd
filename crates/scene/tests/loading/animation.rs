use samples::Gltf;
use serde_json::json;

use super::*;

fn posed(gltf: &Gltf, animation: Option<&str>, time: f64) -> Scene {
    let mut options = LoadOptions::default();
    (options.animation, options.time) = (animation.map(Into::into), Some(time));
    load_with("a.glb", gltf.glb(), &options).unwrap().scene
}

#[test]
fn each_interpolation_follows_its_formula_and_holds_its_ends() {
    let along_x = |values: &[f32]| values.iter().flat_map(|&x| [x, 0.0, 0.0]).collect::<Vec<_>>();
    for (interpolation, values, expected) in [
        ("STEP", along_x(&[4.0, 8.0]), [4.0, 4.0, 8.0, 8.0]),
        ("LINEAR", along_x(&[4.0, 8.0]), [4.0, 5.0, 8.0, 8.0]),
        // 27/32 of 4, 9/64 of 2 × 16, 5/32 of 8 and -3/64 of 2 × 32.
        ("CUBICSPLINE", along_x(&[99.0, 4.0, 16.0, 32.0, 8.0, 99.0]), [4.0, 6.125, 8.0, 8.0]),
    ] {
        let mut gltf = Gltf::triangle();
        gltf.animate(0, "translation", interpolation, "VEC3", &values);
        let x = |time| posed(&gltf, None, time).instances[0].world_from_model.translation.x;
        assert_eq!([-1.0, 1.5, 3.0, 9.0].map(x), expected, "{interpolation}");
    }
}

#[test]
fn a_rotation_takes_the_short_way_at_an_even_pace() {
    let (mut gltf, half) = (Gltf::triangle(), 0.5f32.sqrt());
    gltf.animate(0, "rotation", "LINEAR", "VEC4", &[0.0, 0.0, 0.0, 1.0, 0.0, 0.0, -half, -half]);
    let (sin, cos) = 22.5f64.to_radians().sin_cos();
    assert_triangles(&posed(&gltf, None, 1.5), &[[0.0; 3], [cos, sin, 0.0], [-sin, cos, 0.0]]);
}

#[test]
fn joints_move_a_skin_and_its_own_node_does_not() {
    let mut gltf = Gltf::rigged();
    gltf.animate(1, "scale", "LINEAR", "VEC3", &[1.0, 1.0, 1.0, -2.0, 2.0, 2.0]);
    gltf.animate(2, "translation", "LINEAR", "VEC3", &[0.0, 1.0, 0.0, 0.0, 5.0, 0.0]);
    assert_triangles(&load("a.glb", gltf.glb()), &TRIANGLE);
    assert_triangles(
        &posed(&gltf, Some("translation"), 2.0),
        &[[0.0; 3], [1.0, 0.0, 0.0], [0.0, 3.0, 0.0]],
    );
    let mirrored = posed(&gltf, Some("0"), 3.0);
    assert_triangles(&mirrored, &[[0.0; 3], [-2.0, 0.0, 0.0], [0.0, 2.0, 0.0]]);
    assert!(mirrored.instances[0].world_from_model.matrix3.determinant() < 0.0);
    let listed = Folder::new().load("a.glb", gltf.glb()).animations;
    assert_eq!((&*listed[1].name, listed[1].seconds), ("translation", 3.0));
}

#[test]
fn weights_come_from_the_animation_or_the_node_or_the_mesh() {
    let (mut gltf, lifted) = (Gltf::rigged(), |z| TRIANGLE.map(|[x, y, _]| [x, y, z]));
    gltf.animate(0, "weights", "LINEAR", "SCALAR", &[0.0, 8.0]);
    gltf.json["meshes"][0]["weights"] = json!([0.5]);
    assert_triangles(&load("a.glb", gltf.glb()), &lifted(0.5));
    gltf.json["nodes"][0]["weights"] = json!([2]);
    assert_triangles(&load("a.glb", gltf.glb()), &lifted(2.0));
    assert_triangles(&posed(&gltf, None, 2.0), &lifted(4.0));
}
