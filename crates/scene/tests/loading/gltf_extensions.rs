use rastrum_core::{Material, Slot};
use samples::Gltf;
use serde_json::json;

use super::gltf_materials::with_material;
use super::*;

#[test]
fn each_factor_is_read() {
    let extensions = json!({
        "KHR_materials_ior": { "ior": 1.25 },
        "KHR_materials_specular": { "specularFactor": 0.5, "specularColorFactor": [2, 1, 0] },
        "KHR_materials_sheen": { "sheenColorFactor": [0, 0.5, 1], "sheenRoughnessFactor": 0.125 },
        "KHR_materials_clearcoat": { "clearcoatFactor": 0.75, "clearcoatRoughnessFactor": 0.25 },
        "KHR_materials_transmission": { "transmissionFactor": 0.375 },
        "KHR_materials_volume": { "thicknessFactor": 3, "attenuationDistance": 4, "attenuationColor": [1, 0, 0.5] },
        "KHR_materials_iridescence": {
            "iridescenceFactor": 0.625, "iridescenceIor": 2,
            "iridescenceThicknessMinimum": 50, "iridescenceThicknessMaximum": 900,
        },
        "KHR_materials_anisotropy": { "anisotropyStrength": 0.875, "anisotropyRotation": -1.5 },
    });
    let mut gltf = Gltf::triangle();
    let names = Vec::from_iter(extensions.as_object().unwrap().keys().cloned());
    gltf.json["extensionsRequired"] = json!(names);
    let it = &load("a.glb", with_material(gltf, json!({ "extensions": extensions }))).materials[0];
    assert_eq!((it.ior, it.specular, it.specular_color), (1.25, 0.5, [2.0, 1.0, 0.0]));
    assert_eq!((it.sheen_color, it.sheen_roughness), ([0.0, 0.5, 1.0], 0.125));
    assert_eq!((it.clearcoat, it.clearcoat_roughness, it.transmission), (0.75, 0.25, 0.375));
    assert_eq!((it.thickness, it.attenuation_distance), (3.0, 4.0));
    assert_eq!(it.attenuation_color, [1.0, 0.0, 0.5]);
    assert_eq!((it.iridescence, it.iridescence_ior), (0.625, 2.0));
    assert_eq!(it.iridescence_thickness, [50.0, 900.0]);
    assert_eq!((it.anisotropy, it.anisotropy_rotation), (0.875, -1.5));
    assert_eq!(Vec::from_iter(it.extensions()), names);
}

#[test]
fn each_texture_finds_its_slot_and_keeps_its_transform() {
    let keys = [
        ("specular", "specularTexture"),
        ("specular", "specularColorTexture"),
        ("sheen", "sheenColorTexture"),
        ("sheen", "sheenRoughnessTexture"),
        ("clearcoat", "clearcoatTexture"),
        ("clearcoat", "clearcoatRoughnessTexture"),
        ("clearcoat", "clearcoatNormalTexture"),
        ("transmission", "transmissionTexture"),
        ("volume", "thicknessTexture"),
        ("iridescence", "iridescenceTexture"),
        ("iridescence", "iridescenceThicknessTexture"),
        ("anisotropy", "anisotropyTexture"),
    ];
    let (mut gltf, mut material) = (Gltf::triangle(), json!({}));
    for ((extension, key), number) in keys.into_iter().zip(0..) {
        let mut info = gltf.texture(&picture(ImageFormat::Png, &[[number; 4]]));
        info["extensions"] = json!({ "KHR_texture_transform": { "offset": [number, 0] } });
        info["scale"] = json!(0.5);
        material["extensions"][format!("KHR_materials_{extension}")][key] = info;
    }
    let scene = load("a.glb", with_material(gltf, material));
    assert_eq!(scene.materials[0].clearcoat_normal_scale, 0.5);
    for (slot, number) in Slot::ALL[Slot::CORE_COUNT..].iter().zip(0..) {
        assert_eq!(slot.name().replace('_', ""), keys[usize::from(number)].1.to_lowercase());
        let used = scene.materials[0].textures()[*slot as usize].unwrap();
        assert_eq!(scene.textures[used.texture as usize].texels, [[number; 4]]);
        assert_eq!(used.transform.translation.x, f32::from(number));
    }
}

#[test]
fn a_faulty_extension_costs_only_itself() {
    let extensions = json!({
        "KHR_materials_ior": { "ior": 0.5 },
        "KHR_materials_sheen": { "sheenColorFactor": "blue" },
        "KHR_materials_clearcoat": { "clearcoatFactor": 7, "clearcoatTexture": { "index": 3 } },
        "KHR_materials_volume": { "attenuationDistance": "INF", "thicknessFactor": null },
    });
    let mut gltf = Gltf::triangle();
    gltf.primitive()["material"] =
        gltf.push("materials", json!({ "extensions": extensions })).into();
    let loaded = Folder::new().load("a.gltf", gltf.text().replace("\"INF\"", "Infinity"));
    let [sheen, coat] = &loaded.warnings[..] else { panic!("{:?}", loaded.warnings) };
    assert!(
        sheen.contains("KHR_materials_sheen is left out") && coat.contains("clearcoat_texture")
    );
    let Material { ior, clearcoat, attenuation_distance, .. } = loaded.scene.materials[0];
    assert_eq!((ior, clearcoat, attenuation_distance), (1.0, 1.0, f32::INFINITY));
}

#[test]
fn a_variant_is_chosen_by_name_or_index() {
    let mut gltf = Gltf::triangle();
    gltf.json["materials"] = json!([{}, {}, {}]);
    let names = ["red", "blue", "plain"];
    let variants = names.map(|name| json!({ "name": name }));
    gltf.json["extensions"] = json!({ "KHR_materials_variants": { "variants": variants } });
    let mappings = json!([{ "material": 2, "variants": [0] }, { "material": 1, "variants": [1] }]);
    gltf.primitive()["extensions"] = json!({ "KHR_materials_variants": { "mappings": mappings } });
    gltf.primitive()["material"] = json!(0);
    let material = |name: &str, file: &[u8], variant: Option<&str>| {
        let mut options = LoadOptions::default();
        options.variant = variant.map(Into::into);
        load_with(name, file, &options).map(|loaded| loaded.scene.primitives[0].material)
    };
    let chosen = [None, Some("red"), Some("1"), Some("plain")];
    assert_eq!(chosen.map(|name| material("a.glb", &gltf.glb(), name).unwrap()), [0, 2, 1, 0]);
    let fault = material("a.glb", &gltf.glb(), Some("green")).unwrap_err();
    assert!(names.iter().all(|name| fault.contains(name)), "{fault}");
    assert!(material("a.obj", b"v 0 0 0", Some("red")).unwrap_err().contains("has none"));

    let folder = Folder::new();
    assert_eq!(folder.load("a.glb", gltf.glb()).variants, names);
    let models = ["red", "blue"].map(|it| format!("[[model]]\nfile = 'a.glb'\nvariant = '{it}'\n"));
    let scene = folder.load("a.toml", format!("version = 1\n{}", models.concat())).scene;
    assert_eq!([0, 1].map(|index| scene.primitives[index].material), [2, 3 + 1]);
}
