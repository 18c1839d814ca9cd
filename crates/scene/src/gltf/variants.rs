//! `KHR_materials_variants`: other materials for the same meshes.

use super::schema::Document;
use crate::Parsed;
use crate::json::Whole;
use crate::text::choose;

pub fn names(document: &Document) -> Vec<String> {
    let variants = document.extensions.variants.value.variants.iter();
    variants.map(|variant| variant.name.clone()).collect()
}

/// Gives each primitive its material in the variant `wanted`, if it has one there.
pub fn select(document: &mut Document, wanted: &str) -> Parsed<()> {
    let variant = Whole(choose(wanted, names(document).iter().map(String::as_str), "variant")?);
    for primitive in document.meshes.iter_mut().flat_map(|mesh| &mut mesh.primitives) {
        let extension = &primitive.extensions.variants;
        if let Some(fault) = &extension.fault {
            return Err(format!("a primitive's KHR_materials_variants cannot be read: {fault}"));
        }
        let mut mappings = extension.value.mappings.iter();
        let mapping = mappings.find(|mapping| mapping.variants.contains(&variant));
        primitive.material = mapping.and_then(|mapping| mapping.material).or(primitive.material);
    }
    Ok(())
}
