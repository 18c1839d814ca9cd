use rastrum_core::{LightKind, Projection};
use samples::Gltf;
use serde_json::{Value, json};

use super::*;

/// The one triangle, with `value` put at the JSON pointer `place`.
fn changed(place: &str, value: Value) -> Gltf {
    let (mut gltf, (parent, key)) = (Gltf::triangle(), place.rsplit_once('/').unwrap());
    gltf.json.pointer_mut(parent).unwrap()[key] = value;
    gltf
}

/// The triangle with its positions under `EXT_meshopt_compression`.
pub fn meshopt_triangle() -> Gltf {
    let mut gltf = Gltf::triangle();
    let packed =
        meshopt::encode_vertex_buffer(&TRIANGLE.map(|corner| corner.map(|v| v as f32))).unwrap();
    let view = gltf.view(&packed);
    let mut packing = gltf.json["bufferViews"][view].clone();
    (packing["byteStride"], packing["count"], packing["mode"]) =
        (json!(12), json!(3), json!("ATTRIBUTES"));
    gltf.json["bufferViews"][0] =
        json!({ "buffer": 1, "extensions": { "EXT_meshopt_compression": packing } });
    gltf
}

#[test]
fn containers_and_spellings_agree() {
    let gltf = changed("/nodes/0/name", json!("Würfel NaN"));
    let (text, mut files) = (gltf.text(), resaved(&gltf.text()));
    files.extend([
        gltf.glb(),
        [gltf.glb(), vec![0; 9]].concat(),
        meshopt_triangle().glb(),
        text.replace("\"count\": 3", "\"count\": 3.0, \"min\": [NaN, -Infinity]").into(),
        changed("/scenes", json!([])).glb(),
        changed("/nodes/0/children", Value::Null).glb(),
    ]);
    for file in files {
        assert_triangles(&load("a.GLTF", file), &TRIANGLE);
    }
}

#[test]
fn bare_infinities_and_comments_are_passed_over() {
    let mut gltf = changed("/extras", json!({ "far": "HERE", "text": "// inf, ] \\\" /* NaN" }));
    let light = json!({ "type": "point", "range": "HERE" });
    gltf.json["extensions"] = json!({ "KHR_lights_punctual": { "lights": [light] } });
    gltf.json["nodes"][0]["extensions"] = json!({ "KHR_lights_punctual": { "light": 0 } });
    for word in ["inf", "-inf", "nan", "-nan(ind)", "1.#INF00", "/* none */ inf // é\n", "inf,"] {
        let text = gltf.text().replace("\"HERE\",", &format!("{},", word.trim_end_matches(',')));
        let scene = load("a.gltf", text.replace("\"HERE\"", word));
        assert_triangles(&scene, &TRIANGLE);
        assert_eq!(scene.lights[0].range, f32::INFINITY);
    }
    let scaled = changed("/nodes/0/scale", json!([1, 1, "HERE"])).text();
    assert_refused(
        "a.gltf",
        scaled.replace("\"HERE\"", "inf"),
        &["line ", "the number is not finite"],
    );
}

#[test]
fn uris_may_be_escaped_or_not() {
    let (mut gltf, folder) = (Gltf::triangle(), Folder::new());
    for (file, uri) in [
        ("a b.bin", "a%20b.bin"),
        ("né.bin", "n%E9.bin"),
        ("模型.bin", "模型.bin"),
        ("50%25.bin", "50%25.bin"),
        ("d/E.bin", "d\\e.bin"),
    ] {
        folder.write(file, &gltf.buffer);
        gltf.json["buffers"] = json!([{ "uri": uri }]);
        assert_triangles(&folder.load("a.gltf", gltf.json.to_string()).scene, &TRIANGLE);
    }
    gltf.json["buffers"] = json!([{ "uri": "https://example.invalid/a.bin" }]);
    assert_refused("a.gltf", gltf.json.to_string(), &["buffers[0]", "is a URL"]);
}

#[test]
fn a_sparse_accessor_needs_no_view() {
    let mut gltf = Gltf::triangle();
    let sparse = json!({
        "count": 2,
        "indices": { "bufferView": gltf.view(&[1, 2]), "componentType": 5121 },
        "values": { "bufferView": 0, "byteOffset": 12 },
    });
    gltf.json["accessors"][0] =
        json!({ "componentType": 5126, "type": "VEC3", "count": 3, "sparse": sparse });
    assert_triangles(&load("a.glb", gltf.glb()), &TRIANGLE);
    gltf.json["accessors"][0]["count"] = json!(2);
    assert_refused("a.glb", gltf.glb(), &["accessors[0]", "sparse index 2"]);
}

#[test]
fn every_mode_becomes_a_list() {
    let expected: [&[u32]; 7] = [
        &[0, 1, 2, 0],
        &[0, 1, 2, 0],
        &[0, 1, 1, 2, 2, 0, 0, 0],
        &[0, 1, 1, 2, 2, 0],
        &[0, 1, 2],
        &[0, 1, 2, 1, 0, 2],
        &[1, 2, 0, 2, 0, 0],
    ];
    for (mode, indices) in expected.into_iter().enumerate() {
        let mut gltf = changed("/meshes/0/primitives/0/mode", json!(mode));
        gltf.primitive()["indices"] = gltf.bytes("SCALAR", &[0, 1, 2, 0]).into();
        assert_eq!(load("a.glb", gltf.glb()).primitives[0].indices, indices, "mode {mode}");
    }
}

#[test]
fn a_primitive_keeps_only_its_share_of_a_large_vertex_array() {
    let mut gltf = Gltf::triangle();
    gltf.primitive()["attributes"]["POSITION"] =
        gltf.bytes("VEC3", &(0..60).collect::<Vec<_>>()).into();
    gltf.primitive()["indices"] = gltf.bytes("SCALAR", &[19, 2, 7]).into();
    let scene = load("a.glb", gltf.glb());
    assert_triangles(&scene, &[[57.0, 58.0, 59.0], [6.0, 7.0, 8.0], [21.0, 22.0, 23.0]]);
    assert_eq!(scene.primitives[0].positions.len(), 3);
}

#[test]
fn nodes_are_drawn_depth_first_with_their_instances() {
    let mut gltf =
        changed("/scenes", json!([{ "nodes": [3] }, { "name": "all", "nodes": [2, 0, 3] }]));
    let copies =
        json!({ "attributes": { "TRANSLATION": gltf.bytes("VEC3", &[1, 0, 0, 2, 0, 0]) } });
    gltf.json["nodes"] = json!([
        { "mesh": 0, "translation": [1, 0, 0] },
        { "mesh": 0, "extensions": { "EXT_mesh_gpu_instancing": copies } },
        { "mesh": 0, "scale": [10, 1, 1], "translation": [100, 0, 0], "children": [1, 0] },
        { "mesh": 0, "translation": [7, 0, 0] },
    ]);
    let places = |scene: Option<&str>| {
        let mut options = LoadOptions::default();
        options.scene = scene.map(Into::into);
        let scene = load_with("a.glb", gltf.glb(), &options)?.scene;
        Ok::<Vec<f64>, String>(
            scene.instances.iter().map(|it| it.world_from_model.translation.x).collect(),
        )
    };
    assert_eq!(places(None).unwrap(), [7.0]);
    assert_eq!(places(Some("all")).unwrap(), [100.0, 110.0, 120.0, 110.0, 7.0]);
    assert_eq!(places(Some("1")), places(Some("all")));
    assert!(places(Some("2")).unwrap_err().contains("0 \"\", 1 \"all\""));
}

#[test]
fn cameras_and_lights_follow_their_nodes() {
    let down = json!([-(0.5f64.sqrt()), 0, 0, 0.5f64.sqrt()]);
    let light = json!({ "KHR_lights_punctual": { "light": 0 } });
    let node = json!({ "mesh": 0, "camera": 0, "rotation": down, "scale": [3, 3, 3], "translation": [0, 5, 0], "extensions": light });
    let mut gltf = changed("/nodes", json!([node]));
    gltf.push("cameras", json!({ "name": "top", "type": "orthographic", "orthographic": { "ymag": 2, "znear": 0, "zfar": 9 } }));
    gltf.json["extensions"] =
        json!({ "KHR_lights_punctual": { "lights": [{ "type": "directional", "intensity": 2 }] } });
    let scene = load("a.glb", gltf.glb());
    let camera = scene.cameras[0].camera;
    assert_eq!(
        (&*scene.cameras[0].name, camera.projection),
        ("top", Projection::Orthographic { height: 4.0 })
    );
    assert!(
        camera
            .view_from_world
            .transform_point3(DVec3::NEG_Z)
            .abs_diff_eq(DVec3::new(0.0, 1.0, -5.0), 1e-12)
    );
    assert!(
        matches!(scene.lights[0].kind, LightKind::Directional { direction } if direction.y < -0.999)
    );
    assert_eq!(scene.lights[0].intensity, [2.0; 3]);
}

#[test]
fn unknown_extensions_are_named() {
    assert_refused(
        "a.glb",
        changed("/extensionsRequired", json!(["ACME_x"])).glb(),
        &["requires", "ACME_x"],
    );
    for (list, name) in
        [("/extensionsUsed", "ACME_x"), ("/extensionsRequired", "KHR_materials_dispersion")]
    {
        let warnings = Folder::new().load("a.glb", changed(list, json!([name])).glb()).warnings;
        assert!(matches!(&warnings[..], [warning] if warning.contains(name)));
    }
    assert_refused("a.glb", "not a model", &["is not glTF"]);
    assert_refused("a.gltf", r#"{"nodes": {}, "asset": {"version": "1.0"}}"#, &["version \"1.0\""]);
}

#[test]
fn faults_come_with_their_place() {
    let mut bad_index = Gltf::triangle();
    bad_index.primitive()["indices"] = bad_index.bytes("SCALAR", &[0, 1, 3]).into();
    let mut bomb = meshopt_triangle();
    bomb.json["bufferViews"][0]["extensions"]["EXT_meshopt_compression"]["count"] =
        json!(2_000_000_000);
    let zeros = json!([{ "componentType": 5126, "type": "VEC3", "count": 2_000_000_000 }]);
    let doubling: Vec<_> =
        (1..60).map(|next| json!({ "children": [next, next] })).chain([json!({})]).collect();
    for (gltf, expected) in [
        (bad_index, "meshes[0]: vertex 3 does not exist"),
        (bomb, "bufferViews[0]: it claims 2000000000"),
        (changed("/accessors", zeros), "accessors[0]: it claims 2000000000"),
        (
            changed("/accessors/0/count", json!(4_000_000_000u64)),
            "accessors[0]: its 4000000000 elements",
        ),
        (changed("/accessors/0/count", json!(-1)), "not a usable count"),
        (changed("/bufferViews/0/byteLength", json!(40)), "cut off at byte 36"),
        (changed("/nodes/0/mesh", json!(1)), "nodes[0]: mesh 1 does not exist"),
        (
            changed("/nodes", json!([{}, { "children": [0, 1] }])),
            "nodes[1]: it is its own ancestor",
        ),
        (changed("/nodes", json!(doubling)), "the number of nodes"),
    ] {
        assert_refused("a.gltf", gltf.text(), &["line ", expected]);
        assert_refused("a.glb", gltf.glb(), &["byte ", expected]);
    }
    let text = changed("/nodes/0/children", json!([0])).text();
    let line = text.lines().position(|line| line.contains("\"mesh\"")).unwrap();
    assert_refused("a.gltf", text, &[&format!("line {line}, column 5: nodes[0]")]);
}

#[test]
fn a_deep_tree_needs_no_deep_stack() {
    let chain = (1..50_000).map(|next| json!({ "children": [next] })).chain([json!({ "mesh": 0 })]);
    assert_triangles(&load("a.glb", changed("/nodes", chain.collect()).glb()), &TRIANGLE);
}

#[test]
fn nodes_meshes_and_materials_keep_their_names() {
    let mut gltf = Gltf::triangle();
    gltf.primitive()["material"] = gltf.push("materials", json!({ "name": "Brass" })).into();
    (gltf.json["nodes"][0]["name"], gltf.json["meshes"][0]["name"]) = ("Lid".into(), "Disc".into());
    let scene = load("Pot.glb", gltf.glb());
    assert_eq!([&*scene.objects[0].name, &*scene.instances[0].name], ["Pot", "Lid"]);
    assert_eq!([&scene.primitives[0].name, &scene.materials[0].name], ["Disc", "Brass"]);
}
