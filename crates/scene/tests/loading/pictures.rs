use rastrum_core::Texture;
use samples::Gltf;
use serde_json::json;

use super::environments::{RADIANCE, TEXELS, exr};
use super::gltf_materials::with_material;
use super::*;

/// 8 × 8 pixels in four plain quarters, as Basis Universal's own encoder stores them.
const KTX2: [&[u8]; 2] = [include_bytes!("etc1s.ktx2"), include_bytes!("uastc.ktx2")];
const QUARTERS: [[u8; 4]; 4] = [RED, [0, 255, 0, 255], [0, 0, 255, 128], [128, 128, 128, 255]];

/// The texture that a material gets from `file`, or else the warning.
fn texture(file: &[u8]) -> Result<Texture, String> {
    let mut gltf = Gltf::triangle();
    let info = gltf.texture(file);
    let file = with_material(gltf, json!({ "emissiveTexture": info }));
    let mut loaded = load_with("a.glb", file, &LoadOptions::default()).unwrap();
    loaded.scene.textures.pop().ok_or_else(|| loaded.warnings.join("\n"))
}

#[test]
fn floats_keep_their_range() {
    for file in [RADIANCE.to_vec(), exr(&TEXELS)] {
        let texture = texture(&file).unwrap();
        assert_eq!((texture.floats, texture.texels[0]), (TEXELS.into(), [255, 188, 138, 255]));
    }
    assert!(texture(&exr(&[[f32::NAN; 3]; 2])).unwrap_err().contains("not finite"));
}

#[test]
fn a_roughness_map_of_floats_stays_linear() {
    let folder = Folder::new();
    folder.write("rough.exr", exr(&[[0.2; 3], [0.6; 3]]));
    folder.write("a.mtl", "newmtl a\nmap_Pr rough.exr");
    let scene = folder.load("a.obj", "mtllib a.mtl\nusemtl a\nv 0 0 0\nf 1 1 1").scene;
    assert_eq!(scene.textures[0].texels, [[0, 51, 255, 255], [0, 153, 255, 255]]);
}

#[test]
fn both_codecs_of_basis_universal_are_read() {
    for file in KTX2 {
        let mut gltf = Gltf::triangle();
        let info = gltf.texture(file);
        gltf.json["textures"][0] =
            json!({ "extensions": { "KHR_texture_basisu": { "source": 0 } } });
        gltf.json["extensionsRequired"] = json!(["KHR_texture_basisu"]);
        let scene = load("a.glb", with_material(gltf, json!({ "emissiveTexture": info })));
        assert_eq!(scene.textures[0].texels.len(), 64);
        for (index, texel) in scene.textures[0].texels.iter().enumerate() {
            let expected = QUARTERS[index / 32 * 2 + index % 8 / 4];
            let is_near = texel.iter().zip(expected).all(|(a, b)| a.abs_diff(b) <= 8);
            assert!(is_near, "texel {index} is {texel:?}");
        }
    }
}

#[test]
fn a_damaged_picture_is_a_picture_or_a_warning() {
    let mut rng = fastrand::Rng::with_seed(1);
    for whole in [KTX2[0], KTX2[1], RADIANCE, &exr(&TEXELS)] {
        for round in 0..200 {
            let mut file = whole.to_vec();
            match round % 4 {
                0 => file.truncate(rng.usize(..whole.len())),
                _ => file[rng.usize(..whole.len())] = rng.u8(..),
            }
            if let Err(warning) = texture(&file) {
                assert!(warning.contains("image 0 is left out"), "{warning}");
            }
        }
    }
}
