//! The `KHR_materials_*` extensions that add inputs to a material.

use rastrum_core::{Material, Slot};

use super::material::color;
use super::schema::{self, TextureInfo};

/// The texture that `json` names for `slot`. Diffuse and specular-glossiness take the first two.
pub fn texture_info(json: &schema::Material, slot: Slot) -> Option<&TextureInfo> {
    let (pbr, more) = (&json.pbr_metallic_roughness, &json.extensions);
    let old = more.specular_glossiness.as_ref();
    match slot {
        Slot::BaseColor => old.map_or(&pbr.base_color_texture, |old| &old.diffuse_texture),
        Slot::MetallicRoughness => {
            old.map_or(&pbr.metallic_roughness_texture, |old| &old.specular_glossiness_texture)
        }
        Slot::Normal => &json.normal_texture,
        Slot::Occlusion => &json.occlusion_texture,
        Slot::Emissive => &json.emissive_texture,
        Slot::Specular => &more.specular.value.specular_texture,
        Slot::SpecularColor => &more.specular.value.specular_color_texture,
        Slot::SheenColor => &more.sheen.value.sheen_color_texture,
        Slot::SheenRoughness => &more.sheen.value.sheen_roughness_texture,
        Slot::Clearcoat => &more.clearcoat.value.clearcoat_texture,
        Slot::ClearcoatRoughness => &more.clearcoat.value.clearcoat_roughness_texture,
        Slot::ClearcoatNormal => &more.clearcoat.value.clearcoat_normal_texture,
        Slot::Transmission => &more.transmission.value.transmission_texture,
        Slot::Thickness => &more.volume.value.thickness_texture,
        Slot::Iridescence => &more.iridescence.value.iridescence_texture,
        Slot::IridescenceThickness => &more.iridescence.value.iridescence_thickness_texture,
        Slot::Anisotropy => &more.anisotropy.value.anisotropy_texture,
    }
    .as_ref()
}

/// The extensions that could not be read, each with its fault.
pub fn faults(json: &schema::MaterialExtensions) -> impl Iterator<Item = (&str, &String)> {
    let faults = [
        ("KHR_materials_ior", &json.ior.fault),
        ("KHR_materials_specular", &json.specular.fault),
        ("KHR_materials_sheen", &json.sheen.fault),
        ("KHR_materials_clearcoat", &json.clearcoat.fault),
        ("KHR_materials_transmission", &json.transmission.fault),
        ("KHR_materials_volume", &json.volume.fault),
        ("KHR_materials_iridescence", &json.iridescence.fault),
        ("KHR_materials_anisotropy", &json.anisotropy.fault),
    ];
    faults.into_iter().filter_map(|(name, fault)| Some((name, fault.as_ref()?)))
}

/// Sets the factors that `json` gives, each brought into its range.
pub fn set_factors(material: &mut Material, json: &schema::MaterialExtensions) {
    let (share, any) = ([0.0, 1.0], [f32::MIN, f32::MAX]);
    let (length, index) = ([0.0, f32::MAX], [1.0, f32::MAX]);
    let (specular, sheen, coat) = (&json.specular.value, &json.sheen.value, &json.clearcoat.value);
    let (volume, film) = (&json.volume.value, &json.iridescence.value);
    let (ior, anisotropy) = (json.ior.value.ior, &json.anisotropy.value);
    let coat_scale = coat.clearcoat_normal_texture.as_ref().and_then(|info| info.scale);
    let distance = volume.attenuation_distance.filter(|&distance| distance > 0.0);
    let [thinnest, thickest] = &mut material.iridescence_thickness;
    for (input, given, [least, most]) in [
        (&mut material.ior, ior, if ior == Some(0.0) { length } else { index }),
        (&mut material.specular, specular.specular_factor, share),
        (&mut material.sheen_roughness, sheen.sheen_roughness_factor, share),
        (&mut material.clearcoat, coat.clearcoat_factor, share),
        (&mut material.clearcoat_roughness, coat.clearcoat_roughness_factor, share),
        (&mut material.clearcoat_normal_scale, coat_scale, any),
        (&mut material.transmission, json.transmission.value.transmission_factor, share),
        (&mut material.thickness, volume.thickness_factor, length),
        (&mut material.attenuation_distance, distance, [f32::MIN_POSITIVE, f32::INFINITY]),
        (&mut material.iridescence, film.iridescence_factor, share),
        (&mut material.iridescence_ior, film.iridescence_ior, index),
        (thinnest, film.iridescence_thickness_minimum, length),
        (thickest, film.iridescence_thickness_maximum, length),
        (&mut material.anisotropy, anisotropy.anisotropy_strength, share),
        (&mut material.anisotropy_rotation, anisotropy.anisotropy_rotation, any),
    ] {
        *input = given.map_or(*input, |value| value.clamp(least, most));
    }
    material.specular_color = color(&specular.specular_color_factor, 1.0);
    material.sheen_color = color(&sheen.sheen_color_factor, 0.0).map(|value| value.min(1.0));
    material.attenuation_color = color(&volume.attenuation_color, 1.0).map(|value| value.min(1.0));
}
