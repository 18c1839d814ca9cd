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

/// The rigged triangle with every attribute morphed, a second node that shares its mesh, a lamp
/// and a camera on a joint, and an animation for each of four properties.
fn puppet() -> Gltf {
    let mut gltf = Gltf::rigged();
    for (name, shape, width) in [
        ("NORMAL", "VEC3", 3),
        ("TANGENT", "VEC4", 4),
        ("TEXCOORD_0", "VEC2", 2),
        ("COLOR_0", "VEC4", 4),
    ] {
        let values: Vec<_> = (1..=3 * width).map(|index| 1.0 / index as f32).collect();
        let accessor = json!(gltf.floats(shape, &values));
        gltf.primitive()["attributes"][name] = accessor.clone();
        gltf.primitive()["targets"][0][name] = accessor;
    }
    let twin = gltf.push("nodes", json!({ "mesh": 0 }));
    let lamp = json!({ "KHR_lights_punctual": { "light": 0 } });
    let held = gltf.push("nodes", json!({ "mesh": 0, "camera": 0, "extensions": lamp }));
    gltf.json["nodes"][2]["children"] = json!([held]);
    gltf.json["scenes"][0]["nodes"] = json!([0, twin, 1]);
    gltf.json["extensions"] = json!({ "KHR_lights_punctual": { "lights": [{ "type": "spot" }] } });
    gltf.push(
        "cameras",
        json!({ "type": "perspective", "perspective": { "yfov": 1, "znear": 0.1 } }),
    );
    gltf.animate(2, "rotation", "LINEAR", "VEC4", &[0.0, 0.0, 0.0, 1.0, 0.5, 0.5, -0.5, 0.5]);
    gltf.animate(1, "scale", "LINEAR", "VEC3", &[1.0, 1.0, 1.0, -2.0, 2.0, 3.0]);
    gltf.animate(0, "weights", "CUBICSPLINE", "SCALAR", &[0.0, 0.0, 1.0, -1.0, 0.7, 0.0]);
    gltf.animate(twin, "weights", "STEP", "SCALAR", &[0.0, 0.3]);
    gltf
}

/// All that is drawn or seen through. Instances need not share primitives in the same way.
#[track_caller]
fn assert_same_pose(played: &Scene, loaded: &Scene) {
    let draws = |scene: &Scene| -> Vec<_> {
        let parts = |at: &std::ops::Range<u32>| {
            scene.primitives[at.start as usize..at.end as usize].to_vec()
        };
        scene.instances.iter().map(|it| (it.world_from_model, parts(&it.primitives))).collect()
    };
    assert_eq!(draws(played), draws(loaded));
    assert_eq!((&played.lights, &played.cameras), (&loaded.lights, &loaded.cameras));
}

fn baked_at(animation: Option<&str>, time: f64) -> LoadOptions {
    let mut options = LoadOptions::default();
    (options.animation, options.time) = (animation.map(Into::into), Some(time));
    // Without these, the loader poses the file as it reads it, and builds no rig.
    (options.keep_animations, options.separate_doubled_faces) = (false, false);
    options
}

#[test]
fn playing_gives_what_loading_at_that_time_gives() {
    let file = puppet().glb();
    let mut scene = load("a.glb", &file);
    let normalization = rastrum_core::Normalization::of(&scene);
    let mut normalized = scene.clone();
    normalization.apply(&mut normalized);
    for animation in [Some("scale"), Some("weights"), None, Some("3")] {
        for time in [2.9, 0.0, 1.3, 7.0] {
            let mut loaded = load_with("a.glb", &file, &baked_at(animation, time)).unwrap().scene;
            assert!(loaded.animations().is_empty());
            scene.set_time(animation, time).unwrap();
            assert_same_pose(&scene, &loaded);
            normalized.set_time(animation, time).unwrap();
            normalization.apply(&mut loaded);
            assert_same_pose(&normalized, &loaded);
        }
    }
}

#[test]
fn the_default_animation_is_the_one_that_was_loaded() {
    let mut scene = posed(&puppet(), Some("scale"), 1.1);
    scene.set_time(None, 2.5).unwrap();
    assert_same_pose(&scene, &posed(&puppet(), Some("scale"), 2.5));
}

#[test]
fn the_models_of_a_scene_file_play_together_unless_they_have_a_time() {
    let folder = Folder::new();
    folder.write("a.glb", puppet().glb());
    let models = [
        "rotate = [10, 20, 30]\ngrid = { count = [2, 1, 2], step = [0.1, 0, 0.7] }",
        "time = 1.5",
        "animation = \"weights\"\nscale = -0.3",
        "translate = [0.1, 0.2, 0.3]",
    ];
    let tables = models.map(|keys| format!("[[model]]\nfile = \"a.glb\"\n{keys}\n")).concat();
    let mut scene = folder.load("a.toml", format!("version = 1\n{tables}")).scene;
    assert_eq!(Vec::from_iter(scene.animations().iter().map(|each| each.seconds)), [3.0]);
    for time in [2.2, 1.0] {
        scene.set_time(None, time).unwrap();
        let loaded = rastrum_scene::load(folder.0.path().join("a.toml"), &baked_at(None, time));
        assert_same_pose(&scene, &loaded.unwrap().scene);
    }
}

#[test]
fn what_cannot_be_played_loads_and_is_refused_when_it_is_played() {
    let refusal = |scene: &Scene, animation, time| {
        let mut played = scene.clone();
        let fault = played.set_time(animation, time).unwrap_err().to_string();
        assert_eq!(&played, scene);
        fault
    };
    let mut gltf = puppet();
    gltf.json["animations"][1]["samplers"][0]["output"] = json!(999);
    gltf.primitive()["targets"][0]["NORMAL"] = json!(998);
    let mut scene = load("a.glb", gltf.glb());
    scene.set_time(Some("rotation"), 2.0).unwrap();
    assert!(refusal(&scene, Some("scale"), 2.0).contains("animations[1]: accessor 999"));
    assert!(refusal(&scene, Some("weights"), 2.0).contains("accessor 998"));
    assert!(refusal(&scene, Some("walk"), 2.0).contains("no animation \"walk\""));
    assert!(refusal(&scene, None, f64::NAN).contains("must be finite"));
    let mut shrunk = scene.clone();
    shrunk.instances.pop();
    assert!(refusal(&shrunk, None, 2.0).contains("instances were removed"));
    scene.primitives[0].normals.clear();
    assert!(refusal(&scene, None, 2.0).contains("primitive 0"));
    assert!(refusal(&load("a.glb", Gltf::triangle().glb()), None, 0.0).contains("no animation"));
}

#[test]
fn doubled_faces_are_the_same_at_every_time() {
    // The triangle, and its twin on the same vertices.
    let mut gltf = puppet();
    gltf.primitive()["indices"] = gltf.bytes("SCALAR", &[0, 1, 2, 2, 1, 0]).into();
    gltf.primitive()["material"] = gltf.push("materials", json!({ "doubleSided": true })).into();
    let (mut scene, mut options) = (load("a.glb", gltf.glb()), baked_at(None, 0.0));
    assert!(scene.primitives.iter().all(|it| it.front_only && it.positions.len() == 6));
    for (animation, time) in [("weights", 2.5), ("rotation", 1.7), ("scale", 2.9)] {
        scene.set_time(Some(animation), time).unwrap();
        let whole = load_with("a.glb", gltf.glb(), &baked_at(Some(animation), time)).unwrap().scene;
        assert_eq!(corners(&scene, Topology::Triangles), corners(&whole, Topology::Triangles));
        let (normals, own) = (&scene.primitives[0].normals, whole.primitives[0].normals[0]);
        assert!(normals.contains(&own) && normals.contains(&-own));
        (options.animation, options.time) = (Some(animation.into()), Some(time));
        options.separate_doubled_faces = true;
        assert_same_pose(&scene, &load_with("a.glb", gltf.glb(), &options).unwrap().scene);
    }
}

#[test]
fn faces_that_an_animation_moves_apart_are_no_twins() {
    let mut gltf = Gltf::triangle();
    gltf.primitive()["material"] = gltf.push("materials", json!({ "doubleSided": true })).into();
    let mut back = gltf.primitive().clone();
    back["indices"] = gltf.bytes("SCALAR", &[2, 1, 0]).into();
    gltf.push("meshes", json!({ "primitives": [back] }));
    gltf.json["nodes"] = json!([{ "children": [1, 2] }, { "mesh": 0 }, { "mesh": 1 }]);
    for (node, are_twins) in [(0, true), (2, false)] {
        let mut gltf = gltf.clone();
        gltf.animate(node, "translation", "LINEAR", "VEC3", &[0.0, 0.0, 0.0, 5.0, 0.0, 0.0]);
        assert_eq!(load("a.glb", gltf.glb()).primitives[0].front_only, are_twins);
    }
}

#[test]
fn merged_models_play_as_each_does_alone() {
    let mut models = [Some("scale"), Some("weights")].map(|name| posed(&puppet(), name, 0.0));
    rastrum_core::Normalization::of(&models[1]).apply(&mut models[1]);
    let turn = glam::DAffine3::from_rotation_z(1.0);
    let poses = [glam::DAffine3::from_translation(DVec3::X), turn * turn];
    let mut scene = load("still.glb", Gltf::triangle().glb());
    let mut expected = corners(&scene, Topology::Triangles);
    let mut lights = Vec::new();
    for (model, pose) in models.iter_mut().zip(poses) {
        scene.merge(model.clone(), pose).unwrap();
        model.set_time(None, 2.2).unwrap();
        let own = corners(model, Topology::Triangles);
        expected.extend(own.into_iter().map(|corner| pose.transform_point3(corner)));
        lights.push(pose.transform_point3(lamp(&model.lights[0])));
    }
    scene.set_time(None, 2.2).unwrap();
    assert_triangles(&scene, &Vec::from_iter(expected.iter().map(DVec3::to_array)));
    assert!(scene.lights.iter().zip(lights).all(|(light, at)| lamp(light).abs_diff_eq(at, 1e-9)));
    let objects: Vec<_> = scene.objects.iter().map(|object| (&*object.name, object.id)).collect();
    assert_eq!(objects, [("still", 1), ("a", 2), ("a", 3)]);
    let ids: Vec<_> = scene.instances.iter().map(|instance| scene.object_id(instance)).collect();
    assert_eq!(ids, [1, 2, 2, 2, 3, 3, 3]);
}

fn lamp(light: &rastrum_core::Light) -> DVec3 {
    let rastrum_core::LightKind::Spot { position, .. } = light.kind else { panic!("{light:?}") };
    position
}

#[test]
fn a_model_without_its_lights_moves_no_others() {
    let folder = Folder::new();
    folder.write("a.glb", puppet().glb());
    let bulb = "[[light]]\ntype = 'point'\nposition = [7, 8, 9]";
    let text = format!("version = 1\n[[model]]\nfile = 'a.glb'\nlights = false\n{bulb}");
    let mut scene = folder.load("a.toml", text).scene;
    let lights = scene.lights.clone();
    scene.set_time(None, 2.0).unwrap();
    assert_eq!((lights.len(), &scene.lights), (1, &lights));
}
