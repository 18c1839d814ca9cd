use glam::{Vec2, Vec4};
use samples::Gltf;
use serde_json::{Value, json};

use super::*;

pub fn with_material(mut gltf: Gltf, material: Value) -> Vec<u8> {
    gltf.primitive()["material"] = gltf.push("materials", material).into();
    gltf.glb()
}

#[test]
fn a_picture_is_told_from_its_bytes() {
    use ImageFormat::{Bmp, Gif, Jpeg, Png, Tga, Tiff, WebP};
    for format in [Png, Jpeg, WebP, Tga, Bmp, Gif, Tiff] {
        let mut gltf = Gltf::triangle();
        let texture = gltf.texture(&picture(format, &[RED; 2]));
        gltf.json["images"][0]["mimeType"] = json!("image/png");
        let file = with_material(gltf, json!({ "emissiveTexture": texture }));
        let texel = load("a.glb", &file).textures[0].texels[1];
        assert!(texel.iter().zip(RED).all(|(found, red)| found.abs_diff(red) < 4), "{format:?}");
        let mut options = LoadOptions::default();
        options.textures = false;
        assert_eq!(load_with("a.glb", file, &options).unwrap().scene.textures, []);
    }
}

#[test]
fn a_picture_that_is_missing_or_too_large_is_a_warning() {
    let mut huge = picture(ImageFormat::Tga, &[RED]);
    huge[12..16].fill(255);
    let mut gltf = Gltf::triangle();
    let (first, second) = (gltf.texture(&huge), gltf.texture(b""));
    gltf.json["images"][1] = json!({ "uri": "gone.png" });
    let file = with_material(gltf, json!({ "normalTexture": first, "occlusionTexture": second }));
    let loaded = Folder::new().load("a.glb", file);
    assert!(
        loaded.warnings[0].contains("gone.png")
            && loaded.warnings[1].contains("65535, over the limit")
    );
    assert_triangles(&loaded.scene, &TRIANGLE);
}

#[test]
fn a_texture_keeps_its_transform_and_its_coordinates_of_any_set() {
    let mut gltf = Gltf::triangle();
    gltf.primitive()["attributes"]["TEXCOORD_3"] = gltf.floats("VEC2", &[0.5; 6]).into();
    let mut texture = gltf.texture(&picture(ImageFormat::Png, &[RED]));
    let transform = json!({ "offset": [0, 1], "rotation": std::f64::consts::FRAC_PI_2, "scale": [0.5, 1], "texCoord": 3 });
    texture["extensions"] = json!({ "KHR_texture_transform": transform });
    let extensions = json!({ "KHR_materials_unlit": {}, "KHR_materials_emissive_strength": { "emissiveStrength": 4 } });
    let material = json!({ "emissiveTexture": texture, "emissiveFactor": [1, 0.5, 0], "extensions": extensions });
    let scene = load("a.glb", with_material(gltf, material));
    let (material, used) = (&scene.materials[0], scene.materials[0].emissive_texture.unwrap());
    assert_eq!(scene.primitives[0].uvs[used.uv_set as usize], [Vec2::splat(0.5); 3]);
    assert!(used.transform.transform_point2(Vec2::X).abs_diff_eq(Vec2::new(0.0, 0.5), 1e-6));
    assert_eq!((material.unlit, material.emissive), (true, [4.0, 2.0, 0.0]));
}

#[test]
fn specular_glossiness_becomes_metallic_roughness() {
    let convert = |gltf, old: Value| {
        load(
            "a.glb",
            with_material(
                gltf,
                json!({ "extensions": { "KHR_materials_pbrSpecularGlossiness": old } }),
            ),
        )
    };
    let gold = json!({ "diffuseFactor": [0, 0, 0, 1], "specularFactor": [1, 0.75, 0.25], "glossinessFactor": 0.75 });
    let plastic = json!({ "diffuseFactor": [0.5, 0, 0, 0.5], "specularFactor": [0.04, 0.04, 0.04], "glossinessFactor": 0.75 });
    for (old, color, metallic) in
        [(gold, [1.0, 0.75, 0.25, 1.0], 1.0), (plastic, [0.5, 0.0, 0.0, 0.5], 0.0)]
    {
        let material = &convert(Gltf::triangle(), old).materials[0];
        assert!(Vec4::from(material.base_color).abs_diff_eq(color.into(), 1e-3), "{material:?}");
        assert!((material.metallic - metallic).abs() < 1e-3 && material.roughness == 0.25);
    }
    let mut gltf = Gltf::triangle();
    let diffuse = gltf.texture(&picture(ImageFormat::Png, &[[0, 0, 0, 255], RED]));
    let specular = gltf.texture(&picture(ImageFormat::Png, &[[255, 200, 0, 255], [56, 56, 56, 0]]));
    let scene =
        convert(gltf, json!({ "diffuseTexture": diffuse, "specularGlossinessTexture": specular }));
    assert_eq!(scene.textures[0].texels, [[255, 200, 0, 255], RED]);
    assert_eq!(scene.textures[1].texels, [[0, 0, 255, 255], [0, 255, 0, 255]]);
}
