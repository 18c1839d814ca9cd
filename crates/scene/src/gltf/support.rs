//! Which versions and extensions are read.

use super::schema::{Asset, Document};
use crate::Parsed;
use crate::context::Context;
use crate::text::{quoted, shortened};

const EXTENSIONS: &[&str] = &[
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_draco_mesh_compression",
    "KHR_lights_punctual",
    "KHR_materials_anisotropy",
    "KHR_materials_clearcoat",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_iridescence",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_sheen",
    "KHR_materials_specular",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_materials_variants",
    "KHR_materials_volume",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_node_visibility",
    "KHR_texture_basisu",
    "KHR_texture_transform",
];

pub fn check_version(asset: Option<&Asset>) -> Parsed<()> {
    let asset = asset.ok_or("this is not glTF: it has no \"asset\"")?;
    let version = asset.version.to_string();
    if !asset.version.is_null() && version.trim_matches('"').split('.').next() != Some("2") {
        return Err(format!(
            "this is glTF version {}, but only version 2 is read",
            shortened(&version)
        ));
    }
    match asset.min_version.as_deref() {
        None | Some("2" | "2.0") => Ok(()),
        Some(needed) => {
            Err(format!("it needs glTF version {}, but only 2.0 is read", quoted(needed)))
        }
    }
}

pub fn check_extensions(document: &Document, context: &mut Context) -> Parsed<()> {
    let unknown = |name: &&String| !EXTENSIONS.contains(&name.as_str());
    let mut required = document.extensions_required.iter().filter(unknown);
    if let Some(name) = required.find(|name| !name.starts_with("KHR_materials_")) {
        return Err(format!("it requires the extension {}, which is not supported", quoted(name)));
    }
    for name in document.extensions_used.iter().chain(&document.extensions_required).filter(unknown)
    {
        context.warn(format!("the extension {} is not supported, and is ignored", quoted(name)));
    }
    Ok(())
}
