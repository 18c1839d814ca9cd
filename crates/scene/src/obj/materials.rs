//! Turns MTL definitions into metallic-roughness materials.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use rastrum_core::{AlphaMode, Material, Scene};

use super::maps;
use super::mtl::{self, Definition};
use super::parse::Obj;
use crate::context::{Context, read_file};
use crate::load::impostor;
use crate::text::quoted;
use crate::{MissingKind, Parsed, mesh};

/// Definitions by name, each with the library that it is in.
type Library = HashMap<String, (Definition, PathBuf)>;

/// What exporters write after `usemtl` when they mean no material.
const NO_MATERIAL: [&str; 4] = ["", "(null)", "None", "default"];

/// Gives `scene` one material for each of the names that `obj` uses.
pub fn attach(obj: &Obj, scene: &mut Scene, context: &mut Context) -> Parsed<()> {
    let (library, unread) = read_libraries(obj, context);
    let folded: HashMap<_, _> = {
        let mut names: Vec<&String> = library.keys().collect();
        names.sort();
        names.into_iter().map(|name| (name.to_lowercase(), &library[name])).collect()
    };
    let coloured = scene.primitives.iter().any(|primitive| !primitive.colors.is_empty());
    let (mut definitions, mut lacks_library) = (Vec::new(), false);
    for name in &obj.material_names {
        // Scanners write a library of one material and no `usemtl`.
        let only = library.values().next().filter(|_| name.is_empty() && library.len() == 1);
        let found =
            library.get(name).or_else(|| folded.get(&name.to_lowercase()).copied()).or(only);
        let mut material = mesh::plain_material(coloured);
        if let Some((definition, _)) = found {
            set_factors(&mut material, definition, coloured);
            if material.base_color[3] == 0.0 {
                context.warn(format!("material {} is invisible, because its d is 0", quoted(name)));
            }
        } else if unread.is_empty() && !NO_MATERIAL.contains(&name.as_str()) {
            context.warn(format!("material {} is in no material library", quoted(name)));
        }
        lacks_library |= found.is_none() && (!name.is_empty() || library.is_empty());
        material.name.clone_from(name);
        scene.materials.push(material);
        definitions.push(found.filter(|_| context.options.textures));
    }
    for name in unread.iter().filter(|_| lacks_library) {
        context.miss(MissingKind::MaterialLibrary, name);
    }
    maps::attach(&definitions, scene, context)
}

/// Also gives the names of the libraries that could not be read.
fn read_libraries(obj: &Obj, context: &mut Context) -> (Library, Vec<String>) {
    let (mut library, mut unread, mut seen) = (Library::new(), Vec::new(), HashSet::new());
    let paths = obj.libraries.iter().flat_map(|names| find_libraries(names, context));
    let mut paths: Vec<_> = paths.collect();
    // A renamed model still names its old library.
    let namesake = context.path.with_extension("mtl");
    if paths.iter().all(|(_, path)| path.is_err())
        && obj.material_names.iter().any(|name| !name.is_empty())
        && let Some(name) = namesake.file_name()
    {
        let name = name.to_string_lossy();
        paths.extend(context.find(&name).ok().map(|path| (name.into(), Ok(path))));
    }
    for (name, path) in paths.into_iter().filter(|(_, path)| seen.insert(path.clone())) {
        match path.and_then(|path| Ok((read_library(&path, obj)?, path))) {
            Ok((bytes, path)) => {
                let (definitions, faults) = mtl::parse(&bytes);
                faults
                    .iter()
                    .for_each(|fault| context.warn(format!("{}: {fault}", path.display())));
                for definition in definitions {
                    definition.texture_names.iter().for_each(|name| context.mention(&path, name));
                    library.entry(definition.name.clone()).or_insert((definition, path.clone()));
                }
            }
            Err(fault) => {
                unread.push(name);
                context.warn(format!("material library {fault}"));
            }
        }
    }
    (library, unread)
}

/// What a failed download leaves counts as no library. An empty file will do if nothing is asked of it.
fn read_library(path: &Path, obj: &Obj) -> Parsed<Vec<u8>> {
    let bytes = read_file(path).map_err(|error| error.to_string())?;
    let is_needed = obj.material_names.iter().any(|name| !NO_MATERIAL.contains(&name.as_str()));
    match impostor(&bytes).filter(|_| is_needed || !bytes.is_empty()) {
        Some(what) => Err(format!("{} is {what}", quoted(path.as_os_str().as_encoded_bytes()))),
        None => Ok(bytes),
    }
}

/// A `mtllib` statement holds one name with spaces in it, or several names.
fn find_libraries(names: &str, context: &mut Context) -> Vec<(String, Parsed<PathBuf>)> {
    let whole = context.find(names);
    let ends: Vec<_> =
        names.to_ascii_lowercase().match_indices(".mtl").map(|(at, _)| at + 4).collect();
    if whole.is_ok() || ends.is_empty() {
        return vec![(names.into(), whole)];
    }
    let starts = std::iter::once(0).chain(ends.clone());
    let name = |(start, end)| names[start..end].trim_matches([' ', '\t', '"']);
    starts.zip(ends).map(name).map(|name| (name.into(), context.find(name))).collect()
}

fn set_factors(material: &mut Material, definition: &Definition, coloured: bool) {
    // Programs show vertex colours instead of Kd, which exporters leave at a default grey.
    if let Some(diffuse) = definition.diffuse.filter(|_| !coloured) {
        material.base_color[..3].copy_from_slice(&diffuse.map(|value| value.min(1.0)));
    }
    // Some exporters write opacity as Tr, and nobody means a material to be wholly invisible.
    let from_transparency = definition.transparency.filter(|&tr| tr < 1.0).map(|tr| 1.0 - tr);
    material.base_color[3] =
        definition.dissolve.or(from_transparency).unwrap_or(1.0).clamp(0.0, 1.0);
    if material.base_color[3] < 1.0 {
        material.alpha_mode = AlphaMode::Blend;
    }
    material.emissive =
        definition.emissive.filter(|_| definition.emissive_map.is_none()).unwrap_or_default();
    material.metallic = definition.metallic.unwrap_or(0.0).clamp(0.0, 1.0);
    // The microfacet lobe as wide as a Blinn-Phong lobe of this exponent.
    let from_shininess = definition.shininess.map(|ns| (2.0 / (ns.max(0.0) + 2.0)).powf(0.25));
    material.roughness =
        definition.roughness.or(from_shininess).unwrap_or(material.roughness).clamp(0.0, 1.0);
}
