use rastrum_core::{LightKind, Projection};

use super::*;

const MODEL: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";

#[test]
fn models_lights_and_cameras_are_placed() {
    let folder = Folder::new();
    folder.write("a.obj", MODEL);
    let scene = folder.load("a.toml", samples::TOML).scene;
    let copy = |z| [[10.0, 0.0, z], [10.0, 2.0, z], [8.0, 0.0, z]];
    assert_triangles(&scene, &[copy(0.0), copy(5.0)].concat());
    assert!(matches!(scene.lights[0].kind, LightKind::Spot { direction: DVec3::NEG_Y, .. }));
    assert_eq!(scene.cameras[0].camera.projection, Projection::Orthographic { height: 4.0 });
    for file in resaved(samples::TOML) {
        assert_eq!(folder.load("a.TOML", file).scene, scene);
    }
}

#[test]
fn a_model_is_stored_once_and_keeps_its_own_textures() {
    let folder = Folder::new();
    for (name, texel) in [("a", RED), ("b", [9; 4])] {
        folder.write(&format!("{name}/m.obj"), format!("mtllib m.mtl\n{MODEL}"));
        folder.write(&format!("{name}/m.mtl"), "newmtl m\nmap_Kd m.png");
        folder.write(&format!("{name}/m.png"), picture(ImageFormat::Png, &[texel]));
    }
    let models = ["a", "b", "a"].map(|name| format!("[[model]]\nfile = '{name}/m.obj'\n")).concat();
    let scene = folder.load("a.toml", format!("version = 1\n{models}")).scene;
    let texels = scene.instances.iter().map(|instance| {
        let material = scene.primitives[instance.primitives.start as usize].material;
        scene.textures
            [scene.materials[material as usize].base_color_texture.unwrap().texture as usize]
            .texels[0]
    });
    assert_eq!((texels.collect::<Vec<_>>(), scene.primitives.len()), (vec![RED, [9; 4], RED], 2));
}

#[test]
fn a_height_field_follows_its_formula() {
    let scene =
        load("a.toml", "version = 1\n[[model]]\nheight_field = { quads = 2, height = 0.5 }");
    let field = &scene.primitives[0];
    assert_eq!((field.indices.len(), &field.indices[6..12]), (24, &[1, 4, 2, 2, 4, 5][..]));
    assert_eq!(field.positions[5].to_array(), [1.0, (0.5 * 20f64.sin()) as f32, 0.0]);
}

#[test]
fn faults_come_with_their_line() {
    let field = "[[model]]\nheight_field = { quads = 1, height = 0 }\n";
    for (text, expected) in [
        ("[[model]]\nflie = 'a.obj'", ["line 3", "unknown field `flie`"]),
        ("\n[[model]]\nfile = 'gone.obj'", ["line 3", "\"gone.obj\" was not found"]),
        ("[[light]]\ntype = 'point'", ["line 2", "`position`"]),
        ("[[camera]]\neye = [0, 0, 0]", ["line 2", "same point"]),
        (
            &format!("{field}grid = {{ count = [9000, 9000, 9000], step = [1, 1, 1] }}"),
            ["line 2", "over the limit"],
        ),
        (&format!("{field}id = 0"), ["line 4", "nonzero"]),
        (&format!("{field}matrix = [{}]", "[1, 0, 0, 0],".repeat(4)), ["line 2", "by rows"]),
        (
            &format!("{field}scale = 2\nmatrix = [{}]", "[0, 0, 0, 1],".repeat(4)),
            ["line 2", "not both"],
        ),
        (&field.replace("= 1", "= 45000"), ["line 2", "over the limit"]),
    ] {
        assert_refused("a.toml", format!("version = 1\n{text}"), &expected);
    }
    assert_refused("a.toml", "version = 2\nnovelty = 1", &["version is 2"]);
    assert_refused("a.toml", field, &["version = 1"]);
}

#[test]
fn each_placed_model_is_an_object_with_a_name_and_an_id() {
    let folder = Folder::new();
    folder.write("a.obj", MODEL);
    let tables = [
        "grid = { count = [2, 1, 1], step = [3, 0, 0] }",
        "name = 'mug'\nid = 2\nmatrix = [[0, -1, 0, 5], [1, 0, 0, 6], [0, 0, 1, 7], [0, 0, 0, 1]]",
        "visible = false\ntranslate = [90, 0, 0]",
    ];
    let models = tables.map(|keys| format!("[[model]]\nfile = 'a.obj'\n{keys}\n")).concat();
    let scene = folder.load("b.toml", format!("version = 1\n{models}")).scene;
    let objects: Vec<_> = scene.objects.iter().map(|object| (&*object.name, object.id)).collect();
    assert_eq!(objects, [("a", 1), ("a", 3), ("mug", 2), ("a", 4)]);
    let instances = scene.instances.iter().map(|it| (scene.object_id(it), it.visible));
    assert_eq!(Vec::from_iter(instances), [(1, true), (3, true), (2, true), (4, false)]);
    let mug = scene.objects[scene.find_object("mug").unwrap()].world_from_object;
    assert_eq!(mug.transform_point3(DVec3::X), DVec3::new(5.0, 7.0, 7.0));
    assert_eq!(scene.bounds().unwrap().max, DVec3::new(5.0, 7.0, 7.0));
    assert!(scene.find_object("a").unwrap_err().to_string().contains("3 objects"));
}
