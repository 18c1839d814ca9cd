use glam::{Vec2, Vec3};
use rastrum_core::{AlphaMode, Wrap};

use super::*;

const VERTICES: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\n";

fn with_library(library: &str, folder: &Folder) -> LoadedScene {
    folder.write("m.mtl", library);
    folder.load("m.obj", format!("mtllib m.mtl\nusemtl m\n{VERTICES}vt 0 0\nf 1/1 2/1 3/1\n"))
}

#[test]
fn encodings_and_line_ends_change_nothing() {
    let folder = Folder::new();
    folder.write("a.tga", picture(ImageFormat::Tga, &[RED]));
    folder.write("a.mtl", samples::MTL);
    let clean = folder.load("a.obj", samples::OBJ).scene;
    assert_eq!((clean.triangle_count(), clean.textures.len()), (4, 1));
    for (model, library) in resaved(samples::OBJ).iter().zip(resaved(samples::MTL).iter().rev()) {
        folder.write("a.mtl", library);
        assert_eq!(folder.load("a.OBJ", model).scene, clean);
    }
}

#[test]
fn spellings_of_one_triangle_agree() {
    for text in [
        "v\t0\t0\t0\n  v 1e0 +0 -0 1\nv 0, 1, 0 # top\nf\t1 2 3 # face",
        "v 0 0 \\\n 0\rv 1 0 0\rv 0 1,0 0\rf 1 \\\r\n2 \\\n3\n\0\0",
        "# C:\\models\\\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf -3 -2 -1\nv 5 5 5",
        "f 1// 2// 3//\nv 0 0 0\nv 1 0 0\nv 0 1 0",
    ] {
        assert_triangles(&load("a.obj", text), &TRIANGLE);
    }
}

#[test]
fn concave_polygons_are_covered_once_in_either_winding() {
    let arrow = "v 0 0 0\nv 2 0 0\nv 2 2 0\nv 1 0.5 0\nv 0 2 0\n";
    for (face, sign) in [("f 1 2 3 4 5", 1.0), ("f 3 4 5 1 2", 1.0), ("f 5 4 3 2 1", -1.0)] {
        let areas = areas(&load("a.obj", format!("{arrow}{face}")));
        assert!(areas.len() == 3 && areas.iter().all(|area| area * sign > 0.0), "{areas:?}");
        assert_eq!(areas.iter().sum::<f64>(), 2.5 * sign);
    }
}

#[test]
fn faces_keep_their_order_across_materials_and_lines() {
    let folder = Folder::new();
    folder.write("a.mtl", "newmtl a\nnewmtl b\n");
    let faces = "usemtl a\nf 1 2 3\nl 1 2 3\nusemtl b\nf 1 3 2\np 1\nusemtl a\nf 1 1 1\n";
    let scene = folder.load("a.obj", format!("mtllib a.mtl\n{VERTICES}{faces}")).scene;
    assert_eq!(areas(&scene), [0.5, -0.5, 0.0]);
    assert_eq!(
        scene.primitives.iter().map(|part| part.material).take(3).collect::<Vec<_>>(),
        [0, 1, 0]
    );
    assert_eq!([Topology::Lines, Topology::Points].map(|kind| corners(&scene, kind).len()), [4, 1]);
}

#[test]
fn attributes_that_only_some_faces_have_stay_aligned() {
    let text = format!("{VERTICES}vt 0.25 0.25\nvn 2 0 0\nf 1 2 3\nf 1/1/1 2/1/1 3/1/1\n");
    let part = &load("a.obj", text).primitives[0];
    let at = |corner: usize| part.indices[corner] as usize;
    assert_eq!((part.normals[at(0)], part.normals[at(3)]), (Vec3::Z, Vec3::X));
    assert_eq!(part.uvs[0][at(3)], Vec2::new(0.25, 0.75));
}

#[test]
fn smoothing_groups_share_normals() {
    let normal = |second_group: u32| {
        let text = format!("{VERTICES}v 0 0 1\ns 1\nf 1 2 3\ns {second_group}\nf 1 4 2\n");
        load("a.obj", text).primitives[0].normals[0]
    };
    assert!(normal(1).abs_diff_eq(Vec3::new(0.0, 1.0, 1.0).normalize(), 1e-6));
    assert_eq!(normal(2), Vec3::Z);
}

#[test]
fn vertex_colours_are_srgb_up_to_1_or_255() {
    for colour in ["1 0.50196 0", "255 128 0"] {
        let scene = load("a.obj", format!("v 0 0 0 {colour}\nv 1 0 0\nv 0 1 0\nf 1 2 3"));
        let colors = &scene.primitives[0].colors;
        assert!(Vec3::from_slice(&colors[0]).abs_diff_eq(Vec3::new(1.0, 0.21586, 0.0), 1e-4));
        assert_eq!(colors[1], [1.0; 4]);
    }
}

#[test]
fn a_few_outliers_do_not_decide_the_range_of_colours() {
    for (usual, odd) in [("1", "2"), ("1", "300"), ("255", "1"), ("255", "999"), ("65535", "9")] {
        let vertices = [usual, usual, usual, odd].map(|green| format!("v 0 0 0 0 {green} 0\n"));
        let scene =
            load("a.obj", format!("{}{}f 1 2 3\n", vertices.concat(), "v 0 0 0 0 0 0\n".repeat(9)));
        assert_eq!(scene.primitives[0].colors[0], [0.0, 1.0, 0.0, 1.0], "{usual} beside {odd}");
    }
}

#[test]
fn a_stray_texel_of_alpha_does_not_hide_a_grey_mask() {
    let (folder, mut texels) = (Folder::new(), [[0, 0, 0, 255]; 400]);
    texels[200..].fill([255; 4]);
    texels[399][3] = 254;
    folder.write("mask.png", picture(ImageFormat::Png, &texels));
    let scene = with_library("newmtl m\nmap_d mask.png", &folder).scene;
    assert_eq!([0, 200].map(|at| scene.textures[0].texels[at][3]), [0, 255]);
}

#[test]
fn a_corner_whose_normal_or_coordinates_do_not_exist_does_without() {
    for corner in ["3/1/2", "3/1/-2", "3/1/4294967297", "3/2/1", "3/-2/1"] {
        let text = format!("{VERTICES}vt 0.5 0.5\nvn 1 0 0\nf 1/1/1 2/1/1 {corner}\n");
        let loaded = Folder::new().load("a.obj", text);
        assert!(loaded.warnings.concat().starts_with("line 6: "), "{:?}", loaded.warnings);
        let part = &loaded.scene.primitives[0];
        let last =
            if corner.ends_with("/1") { (Vec3::X, Vec2::Y) } else { (Vec3::Z, Vec2::splat(0.5)) };
        assert_eq!((part.normals[0], part.uvs[0][0]), (Vec3::X, Vec2::splat(0.5)));
        assert_eq!((part.normals[2], part.uvs[0][2]), last, "{corner}");
    }
}

#[test]
fn names_are_read_as_windows_and_other_systems_save_them() {
    let (folder, name) = (Folder::new(), "Zoë’s œuvre – 5€.png");
    folder.write(name, picture(ImageFormat::Png, &[RED]));
    let text = format!("newmtl m\nmap_Kd {name}\n");
    for library in [
        b"newmtl m\nmap_Kd Zo\xeb\x92s \x9cuvre \x96 5\x80.png\n".to_vec(),
        [b"# \xa9 in another encoding\n", text.as_bytes()].concat(),
        text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ] {
        folder.write("m.mtl", library);
        let loaded = folder.load("m.obj", format!("mtllib m.mtl\nusemtl m\n{VERTICES}f 1 2 3\n"));
        assert_eq!(loaded.scene.textures.len(), 1, "{:?}", loaded.warnings);
    }
}

#[test]
fn survey_coordinates_keep_their_centimetres() {
    let text = "v 4500000.01 5400000.02 310\nv 4500100.03 5400000.02 310\nv 4500000.01 5400100.05 311\nf 1 2 3";
    let expected = [
        [4500000.01, 5400000.02, 310.0],
        [4500100.03, 5400000.02, 310.0],
        [4500000.01, 5400100.05, 311.0],
    ];
    assert_triangles(&load("a.obj", text), &expected);
}

#[test]
fn files_are_found_under_the_names_that_other_machines_gave_them() {
    let folder = Folder::new();
    folder.write("Maps/Bärk 1.png", picture(ImageFormat::Png, &[RED]));
    for name in [
        "Maps/Bärk 1.png",
        "-o 0 0 -bm 1 maps\\BÄRK 1.PNG",
        "\"C:\\Users\\me\\Maps\\Ba\u{308}rk 1.png\"",
        "/gone/Bärk 1.png",
        "C:\\\\art\\\\Maps\\\\Bärk 1.png",
        "C://art/Bärk 1.png",
        "/gone/Bärk 1.png -s 1 1 1 -clamp off",
    ] {
        folder.write("My Tree.MTL", format!("newmtl Material #1\nKd 0 0 0\nmap_Kd {name}\n"));
        let loaded = folder
            .load("a.obj", format!("mtllib .\\my tree.mtl\nusemtl Material #1\n{VERTICES}f 1 2 3"));
        assert_eq!(
            (loaded.warnings.len(), loaded.scene.materials[0].base_color),
            (0, [1.0; 4]),
            "{name}"
        );
        assert_eq!(loaded.scene.textures[0].texels, [RED]);
    }
}

#[test]
fn what_is_missing_is_named_and_the_mesh_still_comes() {
    let folder = Folder::new();
    folder.write("broken.png", b"\x89PNG\r\n\x1a\n");
    for (loaded, name) in [
        (folder.load("a.obj", format!("mtllib gone.mtl\n{VERTICES}f 1 2 3")), "gone.mtl"),
        (with_library("newmtl m\nmap_Kd gone.png", &folder), "gone.png"),
        (with_library("newmtl m\nmap_Kd broken.png", &folder), "broken.png"),
        (with_library("newmtl m\nd 0", &folder), "invisible"),
        (with_library("newmtl other", &folder), "material \"m\""),
    ] {
        assert!(
            matches!(&loaded.warnings[..], [warning] if warning.contains(name)),
            "{:?}",
            loaded.warnings
        );
        assert_triangles(&loaded.scene, &TRIANGLE);
    }
}

#[test]
fn d_and_tr_set_the_opacity() {
    for (lines, alpha) in [("d 0.25", 0.25), ("Tr 0.25", 0.75), ("d 1\nTr 0.5", 1.0), ("Tr 1", 1.0)]
    {
        let material =
            &with_library(&format!("newmtl m\n{lines}"), &Folder::new()).scene.materials[0];
        assert_eq!(
            (material.base_color[3], material.alpha_mode == AlphaMode::Blend),
            (alpha, alpha < 1.0)
        );
    }
}

#[test]
fn maps_of_opacity_and_normals_are_understood() {
    let folder = Folder::new();
    folder.write("red.bmp", picture(ImageFormat::Bmp, &[RED]));
    folder.write("grey.tif", picture(ImageFormat::Tiff, &[[0, 0, 0, 255], [255; 4]]));
    folder.write("blue.png", picture(ImageFormat::Png, &[[128, 128, 255, 255]]));
    let scene = with_library(
        "newmtl m\nmap_Kd -clamp on -s 2 2 red.bmp\nmap_d grey.tif\nbump grey.tif",
        &folder,
    )
    .scene;
    let (material, used) = (&scene.materials[0], scene.materials[0].base_color_texture.unwrap());
    assert_eq!(scene.textures[0].texels, [[255, 0, 0, 0], RED]);
    assert_eq!(
        (material.alpha_mode, material.normal_texture),
        (AlphaMode::Mask { cutoff: 0.5 }, None)
    );
    assert_eq!(
        (used.sampler.wrap, used.transform.transform_point2(Vec2::ONE)),
        ([Wrap::Clamp; 2], Vec2::new(2.0, 1.0))
    );
    assert!(
        with_library("newmtl m\nmap_Bump blue.png", &folder).scene.materials[0]
            .normal_texture
            .is_some()
    );
}

#[test]
fn a_confined_scene_reads_nothing_outside_its_folder() {
    let folder = Folder::new();
    let outside = folder.write("secret.png", picture(ImageFormat::Png, &[RED]));
    let model = folder.write("model/a.obj", format!("mtllib a.mtl\nusemtl m\n{VERTICES}f 1 2 3"));
    let mut names = vec!["../secret.png", outside.to_str().unwrap()];
    #[cfg(unix)]
    names.extend(
        std::os::unix::fs::symlink(&outside, model.with_file_name("link.png")).map(|()| "link.png"),
    );
    for (name, confine) in names.into_iter().flat_map(|name| [(name, false), (name, true)]) {
        folder.write("model/a.mtl", format!("newmtl m\nmap_Kd {name}"));
        let mut options = LoadOptions::default();
        options.confine = confine;
        let loaded = rastrum_scene::load(&model, &options).unwrap();
        assert_eq!(loaded.scene.textures.is_empty(), confine, "{name}");
        assert_eq!(loaded.warnings.concat().contains("outside the scene's folder"), confine);
    }
}

#[test]
fn faults_come_with_their_line() {
    assert_refused("a.obj", format!("{VERTICES}f 1 2 4\n"), &["line 4", "vertex 4 does not exist"]);
    assert_refused("a.obj", format!("{VERTICES}f 1 2 -4\n"), &["line 4", "vertex -4"]);
    assert_refused("a.obj", format!("{VERTICES}f 0 1 2\n"), &["line 4", "numbered from 1"]);
    assert_refused("a.obj", format!("{VERTICES}f 1 2 3\nf 1 2"), &["line 5", "cut off"]);
    assert_refused("a.obj", "v 0 0 0\nv 1 0", &["line 2", "a number is missing"]);
    assert_refused("a.obj", "v 0 x 0", &["line 1", "\"x\" is not a number"]);
    assert_refused("a.obj", "\x7fELF\x02\x01", &["this is not OBJ"]);
    assert_refused("a.obj", "version https://git-lfs.github.com/spec/v1\n", &["Git LFS"]);
    assert_refused("a.obj", "", &["empty"]);
    assert_refused("a.fbx", "Kaydara", &["unknown format"]);
}

#[test]
fn roughness_and_metalness_maps_take_their_factors_places() {
    let folder = Folder::new();
    folder.write("rough.png", picture(ImageFormat::Png, &[[10, 10, 10, 255], [20, 20, 20, 255]]));
    folder.write("metal.png", picture(ImageFormat::Png, &[[200, 200, 200, 255]]));
    for (maps, factors, texels) in [
        ("map_Pr rough.png\nmap_Pm metal.png", (1.0, 1.0), &[[10, 200], [20, 200]][..]),
        ("map_Pr rough.png", (1.0, 0.25), &[[10, 255], [20, 255]]),
        ("map_Pm metal.png", (0.5, 1.0), &[[255, 200]]),
    ] {
        folder.write("a.mtl", format!("newmtl a\nPr 0.5\nPm 0.25\n{maps}"));
        let scene = folder.load("a.obj", "mtllib a.mtl\nusemtl a\nv 0 0 0\nf 1 1 1").scene;
        let material = &scene.materials[0];
        assert_eq!((material.roughness, material.metallic), factors);
        let texture =
            &scene.textures[material.metallic_roughness_texture.unwrap().texture as usize];
        assert_eq!(Vec::from_iter(texture.texels.iter().map(|it| [it[1], it[2]])), texels);
    }
}
