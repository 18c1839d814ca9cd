//! The Stanford polygon format, PLY.

mod channels;
mod faces;
mod header;
mod table;
mod vertices;

use rastrum_core::{Primitive, Scene, TextureUse, Topology};

use crate::context::{Context, Source};
use crate::texture::{self, Textures};
use crate::{MissingKind, Parsed, mesh, text};
use table::Table;

pub fn load(bytes: &[u8], context: &mut Context) -> Parsed<Scene> {
    let file = text::decode(bytes);
    let header = header::parse(&file)?;
    let tables = table::read(&file, &header, &context.progress)?;
    let find = |name: &str| {
        tables.iter().find(|table| table.element.name == name && table.element.count > 0)
    };
    let (mut shared, origin) = find("vertex").map(vertices::read).transpose()?.unwrap_or_default();
    if let Some(table) = find("vertex") {
        shared.channels = channels::read(table, context)?;
    }
    let primitives = connect(
        shared,
        [find("face"), find("tristrips"), find("edge")],
        header.texture_files.len(),
    )?;
    let coloured = primitives.iter().any(|primitive| !primitive.colors.is_empty());
    let materials = vec![mesh::plain_material(coloured); header.texture_files.len().max(1)];
    let mut scene = mesh::scene_of(primitives, materials, origin);
    header.texture_files.iter().for_each(|name| context.mention(&context.path.clone(), name));
    if context.options.textures {
        attach_textures(&header.texture_files, &mut scene, context)?;
    }
    Ok(scene)
}

/// Edges are drawn only when there is no surface, and vertices only when there are no edges either.
fn connect(
    mut shared: Primitive,
    tables: [Option<&Table>; 3],
    texture_count: usize,
) -> Parsed<Vec<Primitive>> {
    let [polygons, strips, edges] = tables;
    let vertex_count = shared.positions.len();
    let mut primitives = Vec::new();
    match (polygons, strips) {
        (Some(polygons), None) => return faces::polygons(polygons, shared, texture_count),
        (_, Some(strips)) => {
            if let Some(polygons) = polygons {
                primitives = faces::polygons(polygons, shared.clone(), texture_count)?;
            }
            shared.indices = faces::strips(strips, vertex_count)?;
        }
        (None, None) => {
            let lines = edges.map(|edges| faces::edges(edges, vertex_count)).transpose()?;
            (shared.topology, shared.indices) = match lines.filter(|lines| !lines.is_empty()) {
                Some(lines) => (Topology::Lines, lines),
                None => (Topology::Points, (0..vertex_count as u32).collect()),
            };
        }
    }
    primitives.push(shared);
    Ok(primitives)
}

fn attach_textures(names: &[String], scene: &mut Scene, context: &mut Context) -> Parsed<()> {
    let sources = names.iter().enumerate().filter_map(|(index, name)| {
        let found = context.find(name).map_err(|fault| context.warn(format!("texture {fault}")));
        Some((index, Source::File(found.ok()?)))
    });
    let textures = Textures::decode(sources.collect(), |&index| names[index].clone(), context)?;
    for primitive in scene.primitives.iter().filter(|primitive| !primitive.uvs[0].is_empty()) {
        if let Some(texture) = textures.index_of(&(primitive.material as usize)) {
            let material = &mut scene.materials[primitive.material as usize];
            (material.base_color, material.base_color_texture) =
                ([1.0; 4], Some(TextureUse::new(texture)));
        } else if let Some(name) = names.get(primitive.material as usize) {
            context.miss(MissingKind::ColorTexture, name);
        }
    }
    texture::keep_used(textures, scene);
    mesh::prefer_textures_to_colors(scene);
    Ok(())
}
