//! A small file is refused before it costs much, and a large one costs no more than its size asks.

use std::f64::consts::TAU;

use glam::DVec2;
use samples::Gltf;
use serde_json::json;

use super::*;

#[test]
fn a_scene_files_models_are_added_up_before_any_is_made() {
    let field = |quads, height| {
        format!("[[model]]\nheight_field = {{ quads = {quads}, height = {height} }}\n")
    };
    let grid = "grid = { count = [4096, 1, 4096], step = [1, 1, 1] }\n";
    for (models, expected) in [
        ((0..140).map(|height| field(4000, height)).collect(), ["line 120", "decoded size"]),
        (field(4000, 1).repeat(34_400), ["line 68720", "number of triangles"]),
        (field(1, 1) + grid + &field(1, 1), ["line 5", "number of instances"]),
        (field(182, 1) + grid, ["line 2", "number of triangles"]),
    ] {
        assert_refused("a.toml", format!("version = 1\n{models}"), &expected);
    }
}

#[test]
fn gltf_counts_are_checked_before_memory_is_taken() {
    // Views that overlap do not make up for the data that an accessor lacks.
    let mut sparse = Gltf::triangle();
    let view = sparse.view(&[0; 600_000]);
    for _ in 0..4000 {
        sparse.push("bufferViews", sparse.json["bufferViews"][view].clone());
    }
    let parts = json!({
        "count": 1,
        "indices": { "bufferView": view, "componentType": 5121 },
        "values": { "bufferView": view },
    });
    sparse.json["accessors"][0] = json!({ "componentType": 5126, "type": "VEC3", "count": 2_400_000_000u64, "sparse": parts });
    assert_refused("a.glb", sparse.glb(), &["accessors[0]", "claims 2400000000 elements"]);

    let mut copied = Gltf::triangle();
    let zeros = json!({ "componentType": 5126, "type": "VEC3", "count": 65536 });
    let attributes = json!({ "TRANSLATION": copied.push("accessors", zeros) });
    let extensions = json!({ "EXT_mesh_gpu_instancing": { "attributes": attributes } });
    copied.json["nodes"] = vec![json!({ "mesh": 0, "extensions": extensions }); 300].into();
    copied.json["scenes"] = json!([]);
    assert_refused("a.glb", copied.glb(), &["number of instances is 19660800"]);
}

#[test]
fn a_picture_that_claims_more_than_its_bytes_hold_is_left_out() {
    let claiming = |format, at: usize, size: &[u8]| {
        let mut bytes = picture(format, &[RED]);
        bytes[at..at + size.len()].copy_from_slice(size);
        bytes
    };
    for bytes in [
        claiming(ImageFormat::Gif, 6, &[0, 64, 0, 64]),
        claiming(ImageFormat::Tga, 12, &[0, 64, 0, 64]),
        claiming(ImageFormat::Bmp, 18, &[0, 64, 0, 0, 0, 64, 0, 0]),
    ] {
        let mut gltf = Gltf::triangle();
        let material = json!({ "emissiveTexture": gltf.texture(&bytes) });
        gltf.primitive()["material"] = gltf.push("materials", material).into();
        let loaded = Folder::new().load("a.glb", gltf.glb());
        assert!(loaded.scene.textures.is_empty());
        assert!(loaded.warnings.concat().contains("claims 16384x16384"), "{:?}", loaded.warnings);
    }
}

#[test]
fn a_picture_that_is_named_many_times_is_stored_once() {
    let (folder, red) = (Folder::new(), picture(ImageFormat::Png, &[RED]));
    folder.write("maps/t.png", &red);
    let mut gltf = Gltf::triangle();
    let (view, primitive) = (gltf.view(&red), gltf.primitive().clone());
    let mut primitives = vec![primitive; 50];
    for (index, primitive) in primitives.iter_mut().enumerate() {
        let image = match index % 3 {
            0 => json!({ "uri": "maps/t.png" }),
            1 => json!({ "uri": "maps/../maps/T.PNG" }),
            _ => json!({ "bufferView": view }),
        };
        let texture = json!({ "source": gltf.push("images", image) });
        let material = json!({ "emissiveTexture": { "index": gltf.push("textures", texture) } });
        primitive["material"] = gltf.push("materials", material).into();
    }
    gltf.json["meshes"][0]["primitives"] = primitives.into();
    let scene = folder.load("a.glb", gltf.glb()).scene;
    assert!(scene.materials.iter().all(|material| material.emissive_texture.is_some()));
    assert_eq!(scene.textures.len(), 2, "the file and the view");

    let models = [1, 2, 3].map(|time| format!("[[model]]\nfile = 'a.glb'\ntime = {time}\n"));
    let scene = folder.load("a.toml", format!("version = 1\n{}", models.concat())).scene;
    assert_eq!((scene.materials.len(), scene.textures.len()), (150, 1));
}

fn face(outline: &[DVec2]) -> String {
    let vertices: String = outline.iter().map(|at| format!("v {} {} 0\n", at.x, at.y)).collect();
    let corners: String = (1..=outline.len()).map(|corner| format!(" {corner}")).collect();
    format!("{vertices}f{corners}\n")
}

/// Counter-clockwise, with a corner in the middle of each straight side of a tooth.
fn comb(teeth: usize) -> Vec<DVec2> {
    let tooth = [[1, 1], [1, 5], [1, 9], [0, 9], [0, 5], [0, 1]];
    let tooth = |at: usize| tooth.map(|[x, y]| DVec2::new((2 * at + x) as f64, y as f64));
    let back = [DVec2::ZERO, DVec2::new(2.0 * teeth as f64, 0.0)];
    back.into_iter().chain((0..teeth).rev().flat_map(tooth)).collect()
}

/// Each outline has too many corners for ear cutting to be allowed.
#[test]
fn large_concave_faces_are_covered_once() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut ring = |radius: f64, turn: f64| -> Vec<DVec2> {
        let corner = |i: i32| DVec2::from_angle(turn * f64::from(i) / 9000.0);
        let corners = (0..9000).map(|i| (corner(i) * radius * (1.0 + random.f64())).round());
        corners.collect()
    };
    let (outer, hole) = (ring(3e6, TAU), ring(1e6, -TAU));
    let keyhole = [&outer[..], &outer[..1], &hole, &hole[..1]].concat();
    let turned = |by: DVec2| comb(3000).into_iter().map(|at| by.rotate(at)).collect::<Vec<_>>();
    for outline in
        [keyhole, comb(3000), turned(DVec2::Y), turned(-DVec2::Y), turned([3.0, 4.0].into())]
    {
        let areas = areas(&load("a.obj", face(&outline)));
        let edges = outline.iter().zip(outline.iter().cycle().skip(1));
        let whole: f64 = edges.map(|(from, to)| from.perp_dot(*to) / 2.0).sum();
        assert!(areas.len() == outline.len() - 2 && areas.iter().all(|&area| area >= 0.0));
        assert_eq!(areas.iter().sum::<f64>(), whole);
    }
}

#[test]
fn a_large_face_that_crosses_itself_is_refused() {
    let mut random = fastrand::Rng::with_seed(2);
    let scribble: Vec<_> = (0..20_000).map(|_| DVec2::new(random.f64(), random.f64())).collect();
    assert_refused("a.obj", face(&scribble), &["vertex 1", "crosses or touches itself is 20000"]);
}
