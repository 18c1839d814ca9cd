//! What the loaders of plain meshes share.

mod origin;
mod polygon;
mod sweep;
mod weld;

use std::collections::BTreeMap;

use glam::{DAffine3, DVec3, Vec2, Vec3};
use rastrum_core::{Channel, Instance, Material, Primitive, Scene};

pub use origin::{local_origin, recentre};
pub use polygon::{Triangulator, area_vector};
pub use weld::Welder;

/// A scene of one instance at `origin`.
pub fn scene_of(mut primitives: Vec<Primitive>, materials: Vec<Material>, origin: DVec3) -> Scene {
    primitives.iter_mut().for_each(|primitive| primitive.origin = origin);
    let mut scene = Scene::default();
    scene
        .instances
        .push(Instance::new(0..primitives.len() as u32, DAffine3::from_translation(origin)));
    scene.primitives = primitives;
    scene.materials = materials;
    scene
}

/// The default material, made white if a texture or vertex colours are to show as they are.
pub fn plain_material(coloured: bool) -> Material {
    let mut material = Material::default();
    if coloured {
        material.base_color = [1.0; 4];
    }
    material
}

/// Scanners save the same colours in a texture and at the vertices, and they must not multiply.
pub fn prefer_textures_to_colors(scene: &mut Scene) {
    for primitive in &mut scene.primitives {
        let textured = scene.materials[primitive.material as usize].base_color_texture.is_some();
        if textured && !primitive.uvs[0].is_empty() {
            primitive.colors = Vec::new();
        }
    }
}

/// Converts texture coordinates whose origin is the picture's bottom-left corner.
pub fn uv_from_bottom(u: f64, v: f64) -> Vec2 {
    Vec2::new(u as f32, (1.0 - v) as f32)
}

/// A key that is the same for equal positions, 0 and -0 included.
#[inline]
pub fn position_bits(position: Vec3) -> [u32; 3] {
    (position + 0.0).to_array().map(f32::to_bits)
}

/// `values[index]` for each of `indices`, or nothing if there are no values.
pub fn gather<T: Copy>(values: &[T], indices: impl Iterator<Item = u32>) -> Vec<T> {
    if values.is_empty() { Vec::new() } else { indices.map(|at| values[at as usize]).collect() }
}

/// The same for each of the channels of `primitive`.
pub fn gather_channels(
    primitive: &Primitive,
    indices: impl Iterator<Item = u32> + Clone,
) -> BTreeMap<String, Channel> {
    let gathered = |(name, channel): (&String, &Channel)| {
        let values = indices.clone().flat_map(|at| channel.at(at)).copied().collect();
        (name.clone(), Channel::new(channel.width, values))
    };
    primitive.channels.iter().map(gathered).collect()
}
